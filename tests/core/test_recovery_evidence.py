"""Examples of `get_recovery_evidence`: three observations, of which one is upright."""

import pytest

from earshot_core.common.observations import (
    Acknowledge,
    Mode,
    RaiseAlert,
    Reading,
    Sensor,
    SetMode,
    SoundConfirmed,
    SoundStarted,
    VisitElsewhere,
)
from earshot_core.common.sounds import Sound
from tests.room_scenario import RULES_ONLY, RoomScenario

OBSERVATIONS = {
    "door_opened": Reading(Sensor.DOOR, 1.0),
    "lamp_off": Reading(Sensor.LIGHT, 0.0),
    "radar_on": Reading(Sensor.PRESENCE, 1.0),
    "radar_off": Reading(Sensor.PRESENCE, 0.0),
    "radar_unavailable": Reading(Sensor.PRESENCE, None),
    "elsewhere": VisitElsewhere(),
    "visitors": SetMode(Mode.VISITORS, 3600),
}


def start_visit(**settings):
    scenario = RoomScenario(lux=0, model=RULES_ONLY, **settings)
    return scenario.enter_room(lux=120).set_sensors(door=0)


def raise_distress_alert():
    return start_visit().play_sounds("help", "help").wait(minutes=3)


def observe(scenario, names):
    """`names` holds sounds and keys of `OBSERVATIONS`, separated by spaces."""
    for name in names.split():
        if name in OBSERVATIONS:
            scenario.submit(OBSERVATIONS[name]).wait(4)
        else:
            scenario.play_sounds(name)
    return scenario


@pytest.mark.parametrize(
    ("names", "is_sufficient"),
    [
        ("footsteps toilet_flush door", True),
        ("tap footsteps door_opened", True),
        ("footsteps lamp_off elsewhere", False),  # the lamp of a new room may be on a timer
        ("footsteps door lamp_off", True),
        ("radar_on footsteps radar_off elsewhere", True),
        ("radar_on footsteps toilet_flush door", True),
        ("footsteps toilet_flush", False),
        ("footsteps footsteps footsteps", False),
        ("footsteps door door_opened", False),
        ("footsteps toilet_flush tooth_brushing", False),
        ("footsteps toilet_flush tap", False),  # the cistern refills
        ("radar_on radar_off elsewhere lamp_off", False),
        ("footsteps door footsteps", True),
        ("footsteps shower footsteps", False),
        ("radar_on footsteps radar_off radar_unavailable door", False),
        ("visitors footsteps door elsewhere", False),
    ],
)
def test_one_definition_cancels_a_fall_and_counts_as_arrival(names, is_sufficient):
    pending = observe(start_visit().play_sounds("fall", gap_s=20), names)
    assert ("fall" not in pending.wait(minutes=10).get_kinds()) is is_sufficient
    acknowledged = observe(raise_distress_alert().submit(Acknowledge("Kim")).wait(20), names)
    assert bool(acknowledged.wait(minutes=21).get_events("arrived")) is is_sufficient
    assert bool(acknowledged.get_events("not_arrived")) is not is_sufficient


def test_label_within_the_settling_time_of_a_fall_does_not_count():
    scenario = start_visit().play_sounds("fall", "footsteps", gap_s=1).wait(30)
    assert observe(scenario, "toilet_flush door").wait_for_alert() < 10


def test_simultaneous_labels_count_once():
    scenario = start_visit().play_sounds("fall", gap_s=20)
    scenario.play_sounds("footsteps", "door", "toilet_flush", duration_s=0.5, gap_s=0)
    assert scenario.wait_for_alert() < 10


def test_falling_co2_does_not_count():
    scenario = observe(start_visit(co2=True).play_sounds("fall", gap_s=20), "footsteps door")
    scenario.co2_rate = 0
    assert scenario.wait_for_alert() < 10


def test_lamp_on_a_timer_does_not_count():
    scenario = RoomScenario(lux=0, model=RULES_ONLY)
    for _ in range(4):
        scenario.enter_room(lux=120).flush_and_wash().leave_room().wait(minutes=3)
        scenario.set_sensors(light=0).wait(hours=1)
    scenario.enter_room(lux=120).play_sounds("fall").wait(minutes=3)
    assert observe(scenario, "footsteps door lamp_off").wait_for_alert() < 7


@pytest.mark.parametrize(("is_confirmed", "expected"), [(False, ["fall"]), (True, [])])
def test_enrolled_sound_counts_only_if_the_model_confirms_it(is_confirmed, expected):
    scenario = observe(start_visit().play_sounds("fall", gap_s=20), "footsteps door")
    scenario.submit(SoundStarted(Sound.TOILET_FLUSH, taught=True)).wait(2)
    if is_confirmed:
        scenario.submit(SoundConfirmed(Sound.TOILET_FLUSH))
    assert scenario.end_sound("toilet_flush").wait(minutes=10).get_kinds() == expected


def test_observations_that_are_far_apart_do_not_add_up():
    scenario = raise_distress_alert().play_sounds("footsteps", "toilet_flush", "door", gap_s=400)
    assert not scenario.wait(hours=2).get_events("resolved")


def test_evidence_before_a_second_fall_does_not_end_the_alert():
    scenario = observe(
        raise_distress_alert(), "radar_on footsteps toilet_flush door fall radar_off"
    )
    assert not scenario.wait(hours=2).get_events("resolved")


@pytest.mark.parametrize(("radar_minutes", "expected"), [(5, ["distress"]), (25, [])])
def test_exit_ends_an_alert_only_if_the_radar_soon_agrees(radar_minutes, expected):
    scenario = raise_distress_alert().set_sensors(presence=1).leave_room(lux=0)
    assert not scenario.wait(minutes=radar_minutes).get_events("resolved")
    assert scenario.set_sensors(presence=0).wait(minutes=30).get_kinds("resolved") == expected
    assert scenario.get_kinds() == ["distress"]


def test_later_visit_ends_an_alert():
    scenario = RoomScenario(model=RULES_ONLY).play_sounds("help", "help").wait(hours=3)
    assert scenario.run_visits(1).get_kinds("resolved") == ["distress"]


def test_alert_holds_its_visit_open_for_an_hour():
    scenario = raise_distress_alert().set_sensors(light=0)
    assert scenario.wait(minutes=55).is_occupied
    assert not scenario.wait(minutes=4).is_occupied
    assert not scenario.get_events("resolved")


@pytest.mark.parametrize(
    ("acknowledge_minutes", "exit_minutes", "expected"), [(0, 8, []), (0, 11, ["call"]), (5, 8, [])]
)
def test_exit_ends_a_cord_alert_ten_minutes_after_its_acknowledgement(
    acknowledge_minutes, exit_minutes, expected
):
    scenario = start_visit().submit(RaiseAlert("Stuck")).wait(minutes=acknowledge_minutes)
    scenario.submit(Acknowledge("Kim")).wait(minutes=exit_minutes).leave_room(lux=0)
    assert scenario.wait(minutes=5).get_kinds("resolved") == expected


@pytest.mark.parametrize(("minutes", "expected"), [(2, []), (3.5, ["call"])])
def test_activity_just_after_a_cord_is_acknowledged_is_not_arrival(minutes, expected):
    scenario = start_visit().submit(RaiseAlert("Stuck")).submit(Acknowledge("Kim"))
    observe(scenario.wait(minutes=minutes), "footsteps toilet_flush door")
    assert scenario.wait(minutes=5).get_kinds("arrived") == expected


def test_radar_contradicts_motion_elsewhere_for_a_fall_but_not_for_an_arrival():
    names = "radar_on elsewhere door footsteps"
    fallen = observe(start_visit().play_sounds("fall").wait(10), names)
    assert fallen.wait(minutes=10).get_kinds() == ["fall"]
    acknowledged = raise_distress_alert().submit(Acknowledge("Kim")).wait(60)
    assert observe(acknowledged, names).wait(minutes=1).get_events("arrived")


def test_lamp_counts_beside_one_upright_kind_once_it_is_known_to_be_manual():
    scenario = RoomScenario(lux=0, model=RULES_ONLY).run_visits(2, lux=120).enter_room(lux=120)
    observe(scenario.play_sounds("fall").wait(10), "footsteps lamp_off elsewhere")
    assert not scenario.wait(minutes=10).get_kinds()
