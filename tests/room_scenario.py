"""Drive a `RoomPipeline` on a simulated clock. Methods that return the scenario can be chained."""

import json
from math import exp, inf
from random import Random

from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    MicrophoneState,
    Reading,
    Sensor,
    SoundEnded,
    SoundStarted,
)
from earshot_core.common.settings import Settings
from earshot_core.common.sounds import Sound
from earshot_core.detection.model import DetectionModel
from earshot_core.incidents.events import EventType
from earshot_core.pipeline import RoomPipeline
from earshot_core.storage import snapshot
from earshot_core.storage.journal import decode_journal, encode_journal
from model_tools.simulation.model_file import shifted

START = 1_800_000_000.0
SHIPPED_MODEL = DetectionModel.load()
# The classifier is never positive, so only the safety rules detect.
RULES_ONLY = shifted(SHIPPED_MODEL, 1000)
# The classifier is always positive, so only the minimum waits delay an alert.
ALWAYS_POSITIVE = shifted(SHIPPED_MODEL, -1000)


class RoomScenario:
    """`co2_rate` is the simulated emission in ppm a minute, and `wall_offset_s` a clock error."""

    def __init__(self, *, lux=None, co2=False, model=SHIPPED_MODEL, **settings):
        self.room = RoomPipeline(model, Settings(**settings))
        self.now, self.events, self._readings = START, [], {}
        self._booted_at, self.wall_offset_s = START, 0
        self.co2_rate, self._excess_ppm, self._has_co2, self._rng = 0, 0.0, co2, Random(0)
        if lux is not None:
            self.set_sensors(light=lux)
        self.wait(minutes=30)

    def submit(self, *observations):
        self._readings |= {(o.sensor, o.entity): o for o in observations if isinstance(o, Reading)}
        now = self.room.time(self.now - self._booted_at, self.now + self.wall_offset_s)
        self._clock_offset_s = self.now - now
        self.events += self.room.process(now, observations)
        return self

    def set_sensors(self, **values):
        return self.submit(*(Reading(Sensor(name), float(value)) for name, value in values.items()))

    def wait(self, seconds=0, minutes=0, hours=0):
        end_at = self.now + seconds + 60 * minutes + 3600 * hours
        self.submit()
        while self.now < end_at:
            reading_at = (self.now // 60 + 1) * 60 if self._has_co2 else inf
            evaluation_at = self.room.next_evaluation_at + self._clock_offset_s + 0.001
            previous_at, self.now = self.now, min(end_at, evaluation_at, reading_at)
            elapsed_minutes = (self.now - previous_at) / 60
            self._excess_ppm *= exp(-0.05 * elapsed_minutes)
            self._excess_ppm += self.co2_rate * elapsed_minutes
            if self.now == reading_at:
                self.set_sensors(co2=self._rng.gauss(600 + self._excess_ppm, 8))
            self.submit()
        return self

    def play_sounds(self, *sounds, duration_s=1, gap_s=3, score=0.9):
        for sound in map(Sound, sounds):
            self.submit(SoundStarted(sound, score)).wait(duration_s)
            self.submit(SoundEnded(sound)).wait(gap_s)
        return self

    def start_sound(self, sound):
        return self.submit(SoundStarted(Sound(sound)))

    def end_sound(self, sound):
        return self.submit(SoundEnded(Sound(sound)))

    def repeat_sounds(self, *sounds, interval_s, minutes):
        for _ in range(round(minutes * 60 / interval_s / len(sounds))):
            self.play_sounds(*sounds, gap_s=interval_s - 1)
        return self

    def enter_room(self, lux=None):
        self.co2_rate = 20
        if lux is not None:
            self.set_sensors(light=lux)
        return self.play_sounds("door", "footsteps", "handling").wait(40)

    def flush_and_wash(self):
        return self.play_sounds("toilet_flush", "tap", duration_s=7, gap_s=5)

    def leave_room(self, lux=None, sounds=("footsteps", "door")):
        self.play_sounds(*sounds)
        self.co2_rate = 0
        return self if lux is None else self.set_sensors(light=lux)

    def run_visits(self, visit_count, lux=None, extra_sounds=()):
        """Run ordinary visits, each followed by two hours with the room empty."""
        for _ in range(visit_count):
            self.enter_room(lux).play_sounds("handling", *extra_sounds).wait(45)
            self.flush_and_wash().leave_room(lux and 0).wait(hours=2)
        return self

    def restart(self, downtime_s=0):
        record = snapshot.restore(json.loads(json.dumps(self.room.snapshot())))
        journal = decode_journal(json.loads(json.dumps(encode_journal(self.room.journal))))
        self.room = RoomPipeline(self.room.model, self.room.settings)
        self.room.resume(record, journal)
        self.now = self._booted_at = self.now + downtime_s
        self.submit(MicrophoneState(Fault.CONNECTING), *self._readings.values())
        return self.wait(1 if downtime_s else 0).submit(MicrophoneState(None))

    @property
    def is_occupied(self):
        return self.room.view.occupied

    def get_events(self, event_type):
        event_type = EventType(event_type)
        return [event for event in self.events if event.type is event_type]

    def get_kinds(self, event_type="alert"):
        return [event.incident.kind for event in self.get_events(event_type)]

    def get_latest_incident(self, event_type="alert"):
        return self.get_events(event_type)[-1].incident

    def wait_for_alert(self, timeout_minutes=180):
        return self.wait_for_event("alert", timeout_minutes)

    def wait_for_event(self, event_type, timeout_minutes=180):
        """Return the minutes until the next event of `event_type`, or infinity on timeout."""
        started_at, event_count = self.now, len(self.get_events(event_type))
        while self.now - started_at < 60 * timeout_minutes:
            if len(self.wait(5).get_events(event_type)) > event_count:
                return (self.now - started_at) / 60
        return inf
