"""Accumulate observations, and return them as `Features`."""

from collections.abc import Iterable, Set
from math import exp
from typing import Protocol

from ..common import observations as obs
from ..common.clock import HOUR, MINUTE, NEVER
from ..common.faults import Fault
from ..common.observations import Mode, Sensor
from ..common.signature import Signature
from ..common.sounds import Sound
from .co2 import Co2
from .counters import Counters, DecayingCounter, FeatureEvent, RuleEvent
from .environment import get_environment_features
from .lamplight import LamplightEstimator
from .light import Light
from .outage import SETTLING_S, AudioOutage
from .runs import Runs
from .sensors import SensorRegistry
from .snapshot import Features, PendingEvent
from .sounds import EventCounter, OngoingSound
from .trend import Trend

# The events of each binary sensor's rising and falling edge.
_EDGE_EVENTS = {
    Sensor.DOOR: (FeatureEvent.DOOR_OPENED, FeatureEvent.DOOR_SHUT),
    Sensor.MOTION: (FeatureEvent.MOTION, FeatureEvent.MOTION_ENDED),
    Sensor.PRESENCE: (FeatureEvent.RADAR_ON, FeatureEvent.RADAR_OFF),
    Sensor.MOTION_ELSEWHERE: (FeatureEvent.ELSEWHERE, None),
    Sensor.PERSON: (None, None),
}
_FAMILIAR_EVENTS = {
    Sound.FALL: FeatureEvent.FAMILIAR_IMPACT,
    Sound.OTHER: FeatureEvent.FAMILIAR_ACTIVITY,
    **dict.fromkeys((Sound.HELP, Sound.DISTRESS, Sound.KNOCK), FeatureEvent.FAMILIAR_VOCALIZATION),
}
# For this long after a check-in starts, each of these sounds may be the speaker's.
_OWN_VOICE_S = {Sound.SPEECH: 45, Sound.MUSIC: 45, Sound.HELP: 10, Sound.DISTRESS: 10}
_RADAR_SMOOTHING_S = _MAX_RADAR_DROPOUT_S = 5 * MINUTE
_MAX_RADAR_ON_S = 4 * HOUR
_CO2_WINDOW_S, _CO2_RISE_MINUTES = 8 * MINUTE, 3.5
_MAX_LAMP_DELAY_S = 30
_SENSOR_STARTUP_S = 90


class LearnedParameters(Protocol):
    """What the extractor reads of the home's profile."""

    @property
    def co2_gain(self) -> float: ...
    @property
    def has_manual_lamp(self) -> bool: ...
    def get_trust(self, name: str) -> float: ...
    def assess_novelty(self, sound: Sound, signature: Signature) -> tuple[float, bool]: ...


class FeatureExtractor:
    def __init__(self) -> None:
        self.events, self.sensors = EventCounter(), SensorRegistry()
        self.light, self.co2, self.outage = Light(), Co2(), AudioOutage()
        self.updated_at = self.check_in_at = NEVER
        self._lamplight, self._humidity = LamplightEstimator(), Trend()
        self._switches: dict[Sensor, bool] = {}
        self._modes: Set[Mode] = frozenset()
        self._radar_duty_cycle = NEVER, 0.0
        self._alarm_cadence_at = self._audio_lost_at = self._audio_restored_at = NEVER
        self._bridged_at: float | None = None
        """While there is no audio, the time up to which the continuous sounds are known."""
        self._sensors_ready_at: float | None = NEVER

    def get_features(self, now: float) -> Features:
        events = self.events
        return Features(
            Counters(events.counters),
            events.event_count,
            Runs(events.runs),
            tuple(events.ongoing),
            self._alarm_cadence_at,
            self._switches.copy(),
            self._get_radar_duty_cycle(now),
            self.light,
            self.co2,
            self._humidity,
            get_environment_features(self._lamplight, self.co2.trend, self._humidity, now),
            self._modes,
            self.outage,
            self._bridged_at is None,
            self._audio_lost_at,
            self._audio_restored_at,
            self._are_sensors_ready(now),
        )

    def advance(self, now: float) -> None:
        """Account for the time since the last call. Call it before `update`."""
        self.updated_at = now
        if self.events.ongoing:
            self.events.extend_sounds(now)
        if self._sensors_ready_at is None:
            self._sensors_ready_at = now + _SENSOR_STARTUP_S
        elif self._bridged_at is not None:
            is_settled = not self.outage.fault and now >= self.outage.settled_at
            if is_settled and Mode.PAUSE not in self._modes:
                self._bridged_at, self._audio_restored_at = None, now

    def update(
        self, now: float, observation: obs.Observation, learned: LearnedParameters
    ) -> FeatureEvent | PendingEvent | None:
        """Return the sensor event or the pending event that `observation` is, if any."""
        match observation:
            case obs.Reading(sensor):
                is_rising_edge = self.sensors.update(now, observation)
                return self._read_sensor(now, sensor, learned, is_rising_edge=is_rising_edge)
            case obs.SoundStarted():
                return self._start_sound(now, observation, learned)
            case obs.SoundEnded():
                return self._end_sound(observation, learned)
            case obs.SoundConfirmed(sound):
                self.events.confirm_sound(now, sound)
            case obs.AlarmCadence():
                self._alarm_cadence_at = now
            case obs.VisitElsewhere() if Mode.VISITORS not in self._modes:
                self.events.record(now, FeatureEvent.ELSEWHERE)
            case obs.MicrophoneState(fault):
                self.set_fault(now, fault)
        return None

    def accepts_sound(self, now: float, sound: Sound) -> bool:
        is_own_voice = now - self.check_in_at < _OWN_VOICE_S.get(sound, 0)
        return not is_own_voice and Mode.PAUSE not in self._modes

    def record_sensed_fall(self, now: float) -> PendingEvent:
        self.events.record(now, Sound.FALL)
        self.events.add_weight(now, RuleEvent.FALL_SENSED)
        return PendingEvent(now, Sound.FALL, 1.0, is_final=True, is_sensed=True, in_visit=True)

    def set_fault(self, now: float, fault: Fault | None) -> None:
        if not fault:
            self._bridge_outage(now)
        self.outage = self.outage.set_fault(now, fault)
        if fault and fault is not Fault.DROWNED:  # stillness is still judged under a loud noise
            self._lose_audio(now)

    def set_modes(self, now: float, modes: Set[Mode]) -> None:
        if Mode.PAUSE in modes:
            self.set_fault(now, None)
            self._lose_audio(now)
        elif Mode.PAUSE in self._modes:
            self._bridge_outage(now)
            self.outage = self.outage._replace(settled_at=now + SETTLING_S)
        self._modes = modes

    def mark_restart(self) -> None:
        """Nothing was observed after `updated_at`, and the sensors have yet to report."""
        self._sensors_ready_at = None
        self._lose_audio(self.updated_at)

    def reset_counters(self, names: Iterable[str], until_at: float) -> None:
        for name in names:
            if self.events.counters[name].at <= until_at:
                self.events.counters[name] = DecayingCounter()

    def disable_stuck_radars(self, now: float) -> None:
        """After an outage, a radar first gets the time that it needs to raise an alert."""
        if self._bridged_at is None and now - self._audio_restored_at > HOUR:
            self.disable_radars(now, _MAX_RADAR_ON_S)

    def disable_radars(self, now: float, min_on_s: float) -> None:
        is_on = self._switches.get(Sensor.PRESENCE)
        if is_on and self.sensors.disable_stuck_radars(now - min_on_s):
            self._read_switch(now, Sensor.PRESENCE, self.sensors.combine_entities(Sensor.PRESENCE))

    def count_visit(self, now: float, learned: LearnedParameters) -> list[Sensor]:
        """Return the sensor types that are now stuck."""
        for sensor in (stuck := self.sensors.count_visit(now)):
            self._read_sensor(now, sensor, learned)
        return stuck

    def _are_sensors_ready(self, now: float) -> bool:
        return self._sensors_ready_at is not None and now >= self._sensors_ready_at

    def _lose_audio(self, now: float) -> None:
        if self._bridged_at is None:
            self._bridged_at = self._audio_lost_at = now
        self.events.ongoing.clear()

    def _bridge_outage(self, now: float) -> None:
        if self._bridged_at is not None:
            self.events.runs.bridge_outage(self._bridged_at, now)
            self._bridged_at = now

    def _start_sound(
        self, now: float, started: obs.SoundStarted, learned: LearnedParameters
    ) -> PendingEvent | None:
        sound, events = started.sound, self.events
        overlaps, after_outage = sound in events.ongoing, self._bridged_at is not None
        if after_outage:
            self._bridge_outage(now)
        ongoing = OngoingSound(now, started.score, started.taught)
        events.start_sound(sound, ongoing, learned.get_trust(sound), after_outage=after_outage)
        self._check_manual_lamp(now, learned)
        if sound is not Sound.FALL and sound is not Sound.HELP:
            return None
        during_speech = events.runs.is_speech_sustained(now)
        return PendingEvent(now, sound, started.score, overlaps, during_speech)

    def _end_sound(self, ended: obs.SoundEnded, learned: LearnedParameters) -> PendingEvent | None:
        sound = ended.sound
        if not (ongoing := self.events.end_sound(sound, ended.score)):
            return None
        at, score, is_familiar = ongoing.started_at, max(ongoing.score, ended.score), False
        if sound in _FAMILIAR_EVENTS and (signature := ended.signature):
            novelty, is_familiar = learned.assess_novelty(sound, signature)
            if novelty < 1:
                name = _FAMILIAR_EVENTS[sound]  # sounds that share a counter may overlap
                counted_at = max(at, self.events.counters[name].at)
                self.events.add_weight(counted_at, name, score * (1 - novelty))
        if sound is not Sound.FALL and sound is not Sound.HELP:
            return None
        # No safety rule may discount a call for being familiar.
        is_familiar_impact = is_familiar and sound is Sound.FALL
        during_speech = self.events.runs.is_speech_sustained(at)
        return PendingEvent(at, sound, score, True, during_speech, is_familiar_impact)

    def _read_sensor(
        self, now: float, sensor: Sensor, learned: LearnedParameters, is_rising_edge: bool = False
    ) -> FeatureEvent | None:
        value, event = self.sensors.combine_entities(sensor), None
        if sensor is Sensor.CO2:
            return None if value is None else self._read_co2(now, value, learned.co2_gain)
        if sensor is Sensor.LIGHT:
            self._lamplight.update(now, value)
            self.light, is_switched = self.light.add(now, value)
            if is_switched:
                event = FeatureEvent.LAMP_ON if self.light.is_lamp_on else FeatureEvent.LAMP_OFF
        elif sensor in _EDGE_EVENTS:
            event = self._read_switch(now, sensor, value, is_rising_edge)
        elif sensor is Sensor.HUMIDITY and value is not None:
            self._humidity = self._humidity.add(now, value)
        if event:
            self.events.record(now, event)
            if event is FeatureEvent.DOOR_OPENED:
                self.events.add_weight(now, RuleEvent.DOOR_MOVED)
            is_manual_off = event is FeatureEvent.LAMP_OFF and learned.has_manual_lamp
            is_outage = self._bridged_at is not None or not self._are_sensors_ready(now)
            if is_outage and (is_manual_off or event is FeatureEvent.RADAR_OFF):
                self.events.add_weight(now, RuleEvent.EMPTIED_IN_OUTAGE)
            self._check_manual_lamp(now, learned)
        return event

    def _read_co2(self, now: float, ppm: float, gain: float) -> FeatureEvent | None:
        co2 = self.co2 = self.co2.add(now, ppm)
        min_rise = max(_CO2_RISE_MINUTES * gain, 3 * co2.noise_ppm)
        if co2.trend.get_rise(now - _CO2_WINDOW_S) <= min_rise:
            return None
        self.events.record(now, FeatureEvent.CO2_RISE, co2.interval_s / MINUTE)
        return FeatureEvent.CO2_RISE

    def _read_switch(
        self, now: float, sensor: Sensor, value: float | None, is_rising_edge: bool = False
    ) -> FeatureEvent | None:
        if sensor is Sensor.PRESENCE:
            self._radar_duty_cycle = now, self._get_radar_duty_cycle(now)
        was_on = self._switches.pop(sensor, None)
        if value is None or (sensor is Sensor.MOTION_ELSEWHERE and Mode.VISITORS in self._modes):
            return None
        self._switches[sensor] = bool(value)
        if sensor is Sensor.PRESENCE:
            counters = self.events.counters
            off_at = counters[FeatureEvent.RADAR_OFF].at
            if was_on is None:  # it may have changed while it was unavailable
                was_on = counters[FeatureEvent.RADAR_ON].at > off_at
                is_rising_edge = bool(value) and not was_on
            if is_rising_edge and not was_on and now - off_at > _MAX_RADAR_DROPOUT_S:
                self.events.add_weight(now, RuleEvent.PRESENCE_STARTED)
        on_event, off_event = _EDGE_EVENTS[sensor]
        if is_rising_edge:
            return on_event
        return off_event if was_on and not value else None

    def _check_manual_lamp(self, now: float, learned: LearnedParameters) -> None:
        """A lamp is switched by hand only close in time to another upright activity."""
        switched_at = max(self.light.on_at, self.light.off_at)
        if now - switched_at <= _MAX_LAMP_DELAY_S and learned.has_manual_lamp:
            upright_at = self.events.counters.get_latest(
                *(FeatureEvent.WALKED, FeatureEvent.FLUSHED),
                *(RuleEvent.DOOR_MOVED, RuleEvent.WATER_TURNED_ON),
            )
            if abs(switched_at - upright_at) <= _MAX_LAMP_DELAY_S:
                self.events.add_weight(switched_at, RuleEvent.LAMP_SWITCHED_BY_HAND)

    def _get_radar_duty_cycle(self, now: float) -> float:
        at, duty_cycle = self._radar_duty_cycle
        target = 1.0 if self._switches.get(Sensor.PRESENCE) else 0.0
        return target + (duty_cycle - target) * exp((at - now) / _RADAR_SMOOTHING_S)
