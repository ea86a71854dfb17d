"""Scenarios with one correct outcome, run through `earshot replay`."""

import csv
import json
from datetime import UTC, datetime
from math import exp
from random import Random

import pytest

from earshot_core.common.clock import HOUR, MINUTE

_START_AT = datetime(2026, 3, 9, tzinfo=UTC).timestamp()
_ORDINARY_VISIT_COUNT = 9
_AMBIENT_CO2_PPM = 540
_OCCUPIED_CO2_EXCESS_PPM = 420
_CO2_TIME_CONSTANT_S = 18 * MINUTE


class Recording:
    """Builds a sensor history and a sound log: a day of ordinary visits, and then a scenario.

    Times are in seconds from `_START_AT`. `seed` varies the timings and the scores.
    """

    def __init__(self, seed, sensors, lamp_timeout_s=None, faint_impacts=False, co2_interval_s=60):
        self.random = Random(seed)
        self.sensors = sensors.split()
        self.now = 0.0
        self.co2_errors_ppm = {}
        self._lamp_timeout_s, self._co2_interval_s = lamp_timeout_s, co2_interval_s
        self._states, self._sounds, self._breathing_changes = [], [], []
        for sensor in ("presence", "motion", "motion_elsewhere", "door"):
            self.set_state(sensor, "off")
        self.set_state("light", 0)
        self.set_state("person", "home")
        self.wait(HOUR)
        for index in range(_ORDINARY_VISIT_COUNT):
            self.enter()
            if faint_impacts and index % 2:
                self.add_sound("fall", score=0.48)
            self.flush_and_wash()
            self.leave()
            self.wait(3 * HOUR)

    def wait(self, mean_duration_s):
        self.now += mean_duration_s * self.random.uniform(0.85, 1.15)

    def set_state(self, sensor, state, delay_s=0):
        self._states.append((self.now + delay_s, sensor, state))

    def add_pulse(self, sensor, duration_s=20):
        self.set_state(sensor, "on")
        self.set_state(sensor, "off", duration_s)

    def add_sound(self, label, duration_s=1, score=None):
        score = score or round(self.random.uniform(0.65, 0.95), 2)
        end = self.now + duration_s
        self._sounds.append({"label": label, "start": self.now, "end": end, "score": score})
        self.now = end + 1

    def repeat_sounds(self, labels, interval_s, duration_s, sound_duration_s=1):
        for index in range(int(duration_s // interval_s)):
            self.wait(interval_s - sound_duration_s - 1)
            self.add_sound(labels[index % len(labels)], sound_duration_s)

    def set_breathing(self, is_breathing):
        self._breathing_changes.append((self.now, is_breathing))

    def start_lamp_timer(self):
        self.set_state("light", 0, self._lamp_timeout_s)

    def enter(self, activity_count=3):
        self.add_pulse("motion_elsewhere", 6)
        self.wait(3)
        self.add_pulse("door", 5)
        self.add_pulse("motion")
        self.set_state("light", 210)
        self.set_state("presence", "on")
        self.set_breathing(True)
        self.add_sound("footsteps", 3)
        if activity_count:
            self.add_sound("door")
        for _ in range(activity_count):
            self.wait(28)
            self.add_pulse("motion")
            self.add_sound("handling")
            self.wait(18)

    def flush_and_wash(self):
        self.add_sound("toilet_flush", 6)
        self.wait(9)
        self.add_pulse("motion")
        self.add_sound("tap", 11)
        self.wait(12)

    def leave(self, *, is_audible=True, leaves_lamp_on=False):
        if is_audible:
            self.add_sound("footsteps", 3)
            self.add_sound("door")
        self.add_pulse("door", 5)
        self.add_pulse("motion_elsewhere", 8)
        self.set_state("presence", "off", 12)
        self.set_breathing(False)
        if self._lamp_timeout_s:
            self.start_lamp_timer()
        elif not leaves_lamp_on:
            self.set_state("light", 0)

    def fall(self, score=None):
        """Add an impact, and return its time."""
        onset_s = self.now
        self.add_sound("fall", score=score)
        return onset_s

    def replay(self, earshot, directory, end_s):
        """Return the lines of `earshot replay` up to `end_s`, with `time` in seconds."""
        history_path, sounds_path = directory / "history.csv", directory / "sounds.jsonl"
        states = sorted([*self._states, *self._generate_co2_states(end_s)], key=lambda row: row[0])
        with history_path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["entity_id", "state", "last_changed"])
            writer.writerows(
                [f"sensor.{sensor}", state, format_time(time_s)]
                for time_s, sensor, state in states
                if sensor in self.sensors
            )
        sounds_path.write_text("".join(f"{json.dumps(sound)}\n" for sound in self._sounds))
        options = [f"--{sensor.replace('_', '-')}=sensor.{sensor}" for sensor in self.sensors]
        options += [f"--start={format_time(0)}", f"--end={format_time(end_s)}", "--time-zone=UTC"]
        return [
            line | {"time": datetime.fromisoformat(line["time"]).timestamp() - _START_AT}
            for line in earshot("replay", history_path, "--sounds", sounds_path, *options)
        ]

    def _generate_co2_states(self, end_s):
        if "co2" not in self.sensors:
            return
        changes, errors = list(self._breathing_changes), sorted(self.co2_errors_ppm.items())
        decay = exp(-self._co2_interval_s / _CO2_TIME_CONSTANT_S)
        excess_ppm, is_breathing = 0.0, False
        for time_s in range(0, int(end_s), self._co2_interval_s):
            breathing_s, sample_start_s = 0.0, time_s - self._co2_interval_s
            while changes and changes[0][0] <= time_s:
                changed_s, next_is_breathing = changes.pop(0)
                breathing_s += changed_s - sample_start_s if is_breathing else 0
                sample_start_s, is_breathing = changed_s, next_is_breathing
            breathing_s += time_s - sample_start_s if is_breathing else 0
            target_ppm = _OCCUPIED_CO2_EXCESS_PPM * breathing_s / self._co2_interval_s
            excess_ppm = target_ppm + (excess_ppm - target_ppm) * decay
            error_ppm = errors.pop(0)[1] if errors and errors[0][0] <= time_s else 0
            ppm = _AMBIENT_CO2_PPM + excess_ppm + error_ppm + self.random.gauss(0, 5)
            yield time_s, "co2", round(ppm)


def format_time(time_s):
    return datetime.fromtimestamp(_START_AT + time_s, UTC).isoformat(timespec="milliseconds")


@pytest.fixture(params=[1, 2], ids="seed{}".format)
def seed(request):
    return request.param


@pytest.fixture
def assert_alert(earshot, tmp_path):
    """Assert that the first alert comes within `timeout_s` of `onset_s`, and stays open."""

    def check(recording, onset_s, timeout_s):
        lines = recording.replay(earshot, tmp_path, onset_s + timeout_s + HOUR)
        alerts = [line for line in lines if line["event"] == "alert"]
        assert alerts, "No alert was raised."
        assert 0 <= alerts[0]["time"] - round(onset_s) <= timeout_s, alerts[0]
        assert not [
            line
            for line in lines
            if line["event"] == "resolved" and line["kind"] == alerts[0]["kind"]
        ]

    return check


@pytest.fixture
def assert_no_alert(earshot, tmp_path):
    def check(recording):
        lines = recording.replay(earshot, tmp_path, recording.now + 3 * HOUR)
        assert sum(line["event"] == "visit_started" for line in lines) >= _ORDINARY_VISIT_COUNT
        assert not [line for line in lines if line["event"] == "alert"]

    return check


def test_fall_alerts_under_an_intermittently_detected_shower(seed, assert_alert):
    recording = Recording(seed, "light co2", co2_interval_s=120)
    recording.enter()
    recording.add_sound("shower", 70)
    onset_s = recording.fall()
    recording.repeat_sounds(["shower"] * 3 + ["footsteps", "shower"], 35, 80 * MINUTE, 4)
    assert_alert(recording, onset_s, 10 * MINUTE)


def test_fall_on_entry_alerts_after_an_earlier_impact_in_the_empty_room(seed, assert_alert):
    recording = Recording(seed, "light co2", co2_interval_s=120)
    recording.fall()
    recording.wait(75 * MINUTE)
    recording.enter(activity_count=0)
    assert_alert(recording, recording.fall(), 10 * MINUTE)


@pytest.mark.parametrize("delay_s", [1, 13 * MINUTE], ids=["by_the_fall", "during_the_alert"])
def test_opened_door_does_not_remove_a_fall_alert(seed, assert_alert, delay_s):
    recording = Recording(seed, "light door presence")
    recording.enter()
    onset_s = recording.fall()
    recording.wait(delay_s)
    recording.set_state("door", "on")
    recording.add_sound("door")
    assert_alert(recording, onset_s, 10 * MINUTE)


def test_one_footstep_and_a_lamp_timer_do_not_cancel_a_fall(seed, assert_alert):
    recording = Recording(seed, "light presence", lamp_timeout_s=130)
    recording.enter()
    onset_s = recording.fall()
    recording.start_lamp_timer()
    recording.wait(45)
    recording.add_sound("footsteps", 2)
    assert_alert(recording, onset_s, 10 * MINUTE)


@pytest.mark.parametrize("delay_s", [50, 14 * MINUTE], ids=["pending", "during_the_alert"])
def test_radar_loss_and_hall_pulse_do_not_remove_a_fall_alert(seed, assert_alert, delay_s):
    recording = Recording(seed, "light presence motion_elsewhere")
    recording.enter()
    onset_s = recording.fall()
    recording.wait(delay_s)
    recording.set_state("presence", "off")
    recording.wait(15)
    recording.add_pulse("motion_elsewhere")
    assert_alert(recording, onset_s, 10 * MINUTE)


def test_fall_with_floor_sounds_alerts_in_a_room_with_faint_impacts(seed, assert_alert):
    recording = Recording(seed, "light presence motion_elsewhere", faint_impacts=True)
    recording.enter()
    onset_s = recording.fall(score=0.72)
    recording.repeat_sounds(["handling", "cough"], 40, 80 * MINUTE)
    assert_alert(recording, onset_s, 10 * MINUTE)


def test_persistent_knocking_and_speech_alert_without_a_detected_fall(seed, assert_alert):
    recording = Recording(seed, "light motion co2", co2_interval_s=120)
    recording.enter()
    onset_s = recording.now
    while recording.now < onset_s + 70 * MINUTE:
        recording.add_pulse("motion", 10)
        recording.add_sound("speech", 2)
        recording.add_sound("knock", 2)
        recording.wait(17)
    assert_alert(recording, onset_s, 5 * MINUTE)


def test_silent_collapse_alerts_after_the_lamp_timer_expires(seed, assert_alert):
    recording = Recording(seed, "light presence", lamp_timeout_s=110)
    recording.enter()
    recording.add_sound("footsteps", 2)
    recording.start_lamp_timer()
    assert_alert(recording, recording.now, 15 * MINUTE)


def test_silent_collapse_alerts_despite_one_wrong_co2_reading(seed, assert_alert):
    recording = Recording(seed, "light co2")
    recording.enter()
    recording.co2_errors_ppm[recording.now + recording.random.uniform(60, 240)] = 350
    assert_alert(recording, recording.now, 15 * MINUTE)


def test_silent_collapse_alerts_behind_a_closed_door_when_co2_falls(seed, assert_alert):
    recording = Recording(seed, "light co2 door", co2_interval_s=120)
    recording.enter()
    recording.set_breathing(False)
    assert_alert(recording, recording.now, 15 * MINUTE)


def test_silent_collapse_alerts_while_a_cat_triggers_the_motion_sensor(seed, assert_alert):
    recording = Recording(seed, "light motion co2", co2_interval_s=120)
    recording.enter()
    onset_s = recording.now
    for _ in range(12):
        recording.wait(7 * MINUTE)
        recording.add_pulse("motion")
    assert_alert(recording, onset_s, 20 * MINUTE)


def test_stairwell_sounds_do_not_hide_no_visit(seed, assert_alert):
    recording = Recording(seed, "light")
    onset_s = recording.now
    for _ in range(6):
        recording.add_sound("door")
        recording.add_sound("footsteps", 4)
        recording.wait(4 * HOUR)
    assert_alert(recording, onset_s, 22 * HOUR)


def test_brief_absences_of_her_phone_do_not_hide_no_visit(seed, assert_alert):
    recording = Recording(seed, "light person")
    onset_s = recording.now
    for _ in range(8):
        recording.set_state("person", "not_home")
        recording.set_state("person", "home", 80)
        recording.wait(3 * HOUR)
    assert_alert(recording, onset_s, 22 * HOUR)


def test_unheard_exit_with_a_lamp_timer_raises_no_alert(seed, assert_no_alert):
    recording = Recording(seed, "light presence", lamp_timeout_s=120)
    recording.enter()
    recording.flush_and_wash()
    recording.leave(is_audible=False)
    assert_no_alert(recording)


def test_unheard_exit_with_the_lamp_on_and_slow_co2_raises_no_alert(seed, assert_no_alert):
    recording = Recording(seed, "light co2", co2_interval_s=600)
    recording.enter()
    recording.flush_and_wash()
    recording.leave(is_audible=False, leaves_lamp_on=True)
    assert_no_alert(recording)


def test_flush_in_an_adjacent_room_raises_no_alert(seed, assert_no_alert):
    recording = Recording(seed, "light presence motion")
    recording.add_sound("toilet_flush", 8)
    recording.add_sound("tap", 25)
    assert_no_alert(recording)


def test_crying_in_an_adjacent_room_raises_no_alert(seed, assert_no_alert):
    recording = Recording(seed, "light co2", co2_interval_s=120)
    recording.repeat_sounds(["distress"], 9, 150, 3)
    assert_no_alert(recording)
