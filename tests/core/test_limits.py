"""The adaptive stay limit, and the no-visit clock with its limit."""

import pytest

from earshot_core.common.clock import HOUR, MINUTE, NEVER
from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    MicrophoneState,
    Mode,
    Reading,
    Resolve,
    Sensor,
    SetMode,
)
from earshot_core.detection.config import DEFAULT_CONFIG
from earshot_core.detection.limits import compute_limit
from tests.room_scenario import RULES_ONLY, START, RoomScenario

STAY, GAP = DEFAULT_CONFIG.stay_limit, DEFAULT_CONFIG.no_visit_limit


@pytest.mark.parametrize(
    ("bounds", "examples", "limit"),
    [
        (STAY, [], 70),
        (STAY, [65, 65], 70),
        (STAY, [65, 68, 69], 78),
        (STAY, [5, 65, 68, 69], 78),
        (STAY, [100] * 3, 110),
        (STAY, [5] * 149, 70),
        (STAY, [5] * 150, 60),
        (STAY, [40] + [5] * 150, 64),
        (STAY, [50] + [5] * 150, 70),
        (GAP, [], 20 * 60),
        (GAP, [60] * 150, 12 * 60),
        (GAP, [23 * 60] * 3, 24 * 60),
    ],
)
def test_limit_adapts_to_examples_within_its_bounds(bounds, examples, limit):
    assert compute_limit(tuple(minutes * MINUTE for minutes in examples), bounds) == limit * MINUTE


def run_visit(scenario):
    return scenario.enter_room(lux=120).flush_and_wash().leave_room(lux=0).wait(minutes=5)


def get_unvisited_hours(scenario):
    scenario.room.next_evaluation_at = NEVER
    return scenario.submit().room.snapshot()["no_visit"]["elapsed_s"] / HOUR


@pytest.fixture
def scenario():
    return run_visit(RoomScenario(lux=0, model=RULES_ONLY))


def test_ordinary_stay_is_learned_one_visit_later_and_a_gap_at_once(scenario):
    stored = run_visit(scenario.wait(hours=2)).wait(minutes=20).room.snapshot()
    assert stored["stay_durations_s"] == [pytest.approx(80, abs=10)]
    assert stored["no_visit"]["gaps_s"] == [pytest.approx(2 * HOUR + 5 * MINUTE, abs=90)]


@pytest.mark.parametrize(
    "interrupt",
    [
        lambda scenario: scenario.set_sensors(person=0).wait(hours=1).set_sensors(person=1),
        lambda scenario: scenario.submit(MicrophoneState(Fault.STALLED)).wait(90).restart(),
        lambda scenario: scenario.submit(SetMode(Mode.VISITORS, 60)),
        lambda scenario: scenario.wait(hours=20),
    ],
)
def test_interrupted_or_alerted_gap_is_not_learned(scenario, interrupt):
    assert run_visit(interrupt(scenario).wait(hours=1)).room.snapshot()["no_visit"]["gaps_s"] == []


def test_clock_restarts_at_the_end_of_a_visit():
    scenario = RoomScenario(lux=0, model=RULES_ONLY).enter_room(lux=120)
    scenario.repeat_sounds("handling", interval_s=60, minutes=30).flush_and_wash().leave_room(
        lux=0
    ).wait(60)
    assert get_unvisited_hours(scenario) < 0.05


def test_resolving_no_visit_restarts_the_clock():
    scenario = RoomScenario().wait(hours=21).submit(Resolve("A carer"))
    assert scenario.wait(hours=19).get_kinds() == ["no_visit"]
    assert scenario.wait(hours=2).get_kinds() == ["no_visit", "no_visit"]


@pytest.mark.parametrize("mode", Mode)
def test_mode_restarts_the_clock(mode):
    assert get_unvisited_hours(RoomScenario().wait(hours=1).submit(SetMode(mode, 60))) == 0


def test_away_resolves_no_visit():
    scenario = RoomScenario().wait(hours=21).submit(SetMode(Mode.AWAY, HOUR))
    assert scenario.get_kinds("resolved") == ["no_visit"]


def test_restart_keeps_the_elapsed_time_and_adds_no_downtime():
    assert get_unvisited_hours(RoomScenario().restart(downtime_s=HOUR)) == pytest.approx(
        0.5, abs=0.01
    )


def test_leaving_home_after_a_visit_stops_the_clock():
    scenario = (
        RoomScenario(lux=0, model=RULES_ONLY)
        .set_sensors(person=1)
        .enter_room(lux=120)
        .flush_and_wash()
    )
    scenario.set_sensors(person=0).leave_room(lux=0).wait(hours=3)
    assert get_unvisited_hours(scenario) == 0


def test_time_before_leaving_home_counts():
    scenario = RoomScenario().set_sensors(person=1)
    scenario.now += 6 * MINUTE
    assert get_unvisited_hours(scenario.set_sensors(person=0)) == pytest.approx(0.6)


def test_unavailable_person_entity_lets_the_clock_run():
    scenario = (
        RoomScenario()
        .set_sensors(person=0)
        .wait(hours=2)
        .submit(Reading(Sensor.PERSON, None))
        .wait(hours=1)
    )
    assert get_unvisited_hours(scenario) == pytest.approx(1.5)
    assert get_unvisited_hours(scenario.set_sensors(person=0).wait(hours=1)) == pytest.approx(1.5)


def test_overruled_person_entity_stays_overruled_after_a_dropout(scenario):
    run_visit(scenario.set_sensors(person=0).wait(hours=1)).submit(Reading(Sensor.PERSON, None))
    assert get_unvisited_hours(scenario.set_sensors(person=0).wait(hours=2)) > 2


def test_open_collapse_alert_does_not_suppress_no_visit():
    assert RoomScenario(model=RULES_ONLY).play_sounds("help", "help").wait(
        hours=22
    ).get_kinds() == ["distress", "no_visit"]


def test_repeated_out_state_keeps_the_clock_stopped():
    scenario = (
        RoomScenario().set_sensors(person=0).wait(hours=1).set_sensors(person=0).wait(hours=1)
    )
    assert get_unvisited_hours(scenario) == pytest.approx(0.5)


def test_no_visit_in_a_new_room_dates_from_setup():
    assert RoomScenario().wait(hours=20).get_latest_incident().since == START


def test_visit_that_is_confirmed_at_its_end_restarts_the_clock():
    scenario = (
        RoomScenario(lux=0, model=RULES_ONLY).set_sensors(light=120).play_sounds("door").wait(60)
    )
    scenario.play_sounds("toilet_flush", gap_s=0).set_sensors(light=0).wait(minutes=5)
    assert get_unvisited_hours(scenario) < 0.1


def test_pet_visit_does_not_restart_the_clock():
    scenario = (
        RoomScenario(lux=0, model=RULES_ONLY)
        .set_sensors(light=120)
        .play_sounds("handling")
        .wait(60)
        .set_sensors(light=0)
    )
    assert scenario.wait(minutes=20).get_events("visit_ended")
    assert get_unvisited_hours(scenario) > 0.8


def test_resolving_another_incident_does_not_restart_the_clock():
    scenario = RoomScenario().set_sensors(temperature=15).wait(hours=1).submit(Resolve("A carer"))
    assert get_unvisited_hours(scenario) == pytest.approx(1.5)
