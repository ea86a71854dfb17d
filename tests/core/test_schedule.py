"""When a room is evaluated, and how often the classifier runs."""

from dataclasses import replace

import pytest

from earshot_core.common import observations as obs
from earshot_core.common.faults import Fault
from earshot_core.common.observations import Mode, Reading, Sensor, SoundEnded, SoundStarted
from earshot_core.common.sounds import Sound
from tests.room_scenario import RULES_ONLY, SHIPPED_MODEL, RoomScenario


class ConstantClassifier:
    def __init__(self, log_odds):
        self._log_odds, self.call_count = log_odds, 0

    def get_log_odds(self, _):
        self.call_count += 1
        return self._log_odds


def create_scenario(classifier, **settings):
    return RoomScenario(model=replace(SHIPPED_MODEL, classifier=classifier), **settings)


def get_interval_s(scenario):
    return scenario.room.next_evaluation_at - scenario.now


def is_evaluated_at_once(scenario, observation):
    """An evaluation would move the next one, which is a fixed interval ahead."""
    scenario.wait(get_interval_s(scenario) + 0.01)
    scheduled_at = scenario.room.next_evaluation_at
    scenario.room.process(scenario.now, [observation])
    return scenario.room.next_evaluation_at != scheduled_at


@pytest.mark.parametrize(
    ("settings", "observation", "expected_s"),
    [
        ({}, Reading(Sensor.PERSON, 1), 1800),
        ({}, obs.SetMode(Mode.AWAY, 77), 77),
        ({}, obs.SetTrial(77), 77),
        ({}, obs.RaiseAlert("Stuck"), 600),
        ({"contacts": ("a",)}, obs.RaiseAlert("Stuck"), 60),
        ({"speaker": True}, obs.StartDrill(), 45),
        ({}, SoundStarted(Sound.FALL), 30),
        ({}, obs.MicrophoneState(Fault.STALLED), 5),
        ({}, SoundStarted(Sound.ALARM), 5),
    ],
)
def test_next_evaluation_is_at_the_earliest_deadline(settings, observation, expected_s):
    scenario = RoomScenario(model=RULES_ONLY, **settings).submit(observation)
    assert get_interval_s(scenario) == expected_s


def test_evaluations_slow_down_after_a_visit_unless_water_runs():
    scenario = RoomScenario(lux=0, model=RULES_ONLY).enter_room(lux=120)
    assert get_interval_s(scenario.wait(minutes=1)) <= 30
    scenario.flush_and_wash().leave_room(lux=0).wait(minutes=45)
    assert get_interval_s(scenario) > 600
    assert get_interval_s(scenario.start_sound("tap").wait(minutes=45)) <= 30


@pytest.mark.parametrize(
    ("observation", "in_empty_room", "in_visit"),
    [
        (SoundStarted(Sound.HELP), True, True),
        (SoundStarted(Sound.KNOCK), True, True),
        (SoundStarted(Sound.HANDLING), True, False),
        (SoundStarted(Sound.DRIP), False, False),
        (SoundEnded(Sound.COUGH), False, False),
        (obs.AlarmCadence(), True, True),
        (Reading(Sensor.PERSON, 0), True, True),
        (Reading(Sensor.TEMPERATURE, 20), False, False),
        (Reading(Sensor.DOOR, 1), True, True),
        (Reading(Sensor.MOTION, 1), True, False),
        (Reading(Sensor.MOTION_ELSEWHERE, 1), False, True),
    ],
)
def test_only_an_urgent_observation_is_evaluated_at_once(observation, in_empty_room, in_visit):
    empty, occupied = (
        create_scenario(ConstantClassifier(-8)).set_sensors(door=0, motion=0, motion_elsewhere=0)
        for _ in range(2)
    )
    occupied.set_sensors(presence=1).enter_room().wait(minutes=3).play_sounds("knock", gap_s=0)
    assert is_evaluated_at_once(empty, observation) is in_empty_room
    assert is_evaluated_at_once(occupied, observation) is in_visit


@pytest.mark.parametrize(
    ("log_odds", "interval_s"), [(1.5, 60), (0.5, 15), (-1.5, 15), (-3, 30), (-6, 60), (-8, 180)]
)
def test_classifier_runs_most_often_near_its_threshold(log_odds, interval_s):
    classifier = ConstantClassifier(log_odds)
    scenario = create_scenario(classifier, fall_wait_s=600).play_sounds("fall")
    classifier.call_count = 0
    scenario.wait(minutes=6)
    assert classifier.call_count == 360 // interval_s


def test_classifier_stops_forty_minutes_after_the_last_hint_of_a_person():
    classifier = ConstantClassifier(-3)
    scenario = create_scenario(classifier)
    assert classifier.call_count == 0
    scenario.play_sounds("fall").wait(minutes=41)
    call_count = classifier.call_count
    scenario.wait(hours=2)
    assert 78 <= call_count == classifier.call_count


@pytest.mark.parametrize(("log_odds", "expected"), [(-0.1, []), (0.1, ["fall"])])
def test_positive_log_odds_alert_and_start_a_visit(log_odds, expected):
    scenario = create_scenario(ConstantClassifier(log_odds)).play_sounds("fall")
    assert (scenario.get_kinds(), scenario.is_occupied) == (expected, bool(expected))


def test_safety_rule_in_an_empty_room_starts_no_visit():
    scenario = RoomScenario(model=RULES_ONLY).play_sounds("help", "help")
    assert (scenario.get_kinds(), scenario.is_occupied) == (["distress"], False)
