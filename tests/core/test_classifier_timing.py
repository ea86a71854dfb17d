"""The minimum waits that apply even when the classifier is positive."""

import pytest

from earshot_core.common.observations import Answer
from tests.room_scenario import ALWAYS_POSITIVE, RoomScenario


def approximate_minutes(minutes):
    return pytest.approx(minutes + 0.5, abs=0.6)


def test_stillness_needs_five_minutes_whatever_the_fall_wait():
    scenario = (
        RoomScenario(model=ALWAYS_POSITIVE, fall_wait_s=600).enter_room().play_sounds("handling")
    )
    assert scenario.wait_for_alert() == approximate_minutes(5)


@pytest.mark.parametrize(
    ("sounds", "minutes"), [(["fall"], 3), (["fall", "help"], 0), (["help"], 0)]
)
def test_fall_wait_applies_only_to_a_fall_without_a_call(sounds, minutes):
    scenario = RoomScenario(model=ALWAYS_POSITIVE, fall_wait_s=180).enter_room()
    started_at = scenario.now
    scenario.play_sounds(*sounds).wait(minutes=5)
    assert (scenario.get_events("alert")[0].time - started_at) / 60 == approximate_minutes(minutes)


def end_check_in_by_walking():
    scenario = (
        RoomScenario(model=ALWAYS_POSITIVE, speaker=True).enter_room().play_sounds("fall").wait(10)
    )
    assert scenario.play_sounds("footsteps").wait(5).get_kinds("resolved") == ["fall"]
    return scenario


def test_footstep_postpones_the_next_check_in_by_six_minutes():
    assert end_check_in_by_walking().wait_for_event("check_in") == pytest.approx(6.5, abs=0.6)


def test_new_fall_after_an_answer_starts_a_check_in_at_once():
    assert end_check_in_by_walking().play_sounds("fall").get_kinds("check_in") == ["fall", "fall"]


def test_knocking_after_a_fine_answer_waits_six_minutes():
    scenario = RoomScenario(model=ALWAYS_POSITIVE, speaker=True).enter_room().play_sounds("fall")
    scenario.submit(Answer(scenario.get_latest_incident("check_in").id, fine=True)).play_sounds(
        "handling", "handling"
    )
    assert (
        len(scenario.repeat_sounds("knock", interval_s=20, minutes=4.7).get_events("check_in")) == 1
    )
    assert scenario.repeat_sounds("knock", interval_s=20, minutes=2).get_kinds("check_in")[1:] == [
        "distress"
    ]


@pytest.mark.parametrize(
    ("speaker", "running", "seconds"), [(False, False, 300), (True, False, 255), (True, True, 300)]
)
def test_check_in_starts_early_unless_a_sound_is_ongoing(speaker, running, seconds):
    scenario = RoomScenario(model=ALWAYS_POSITIVE, speaker=speaker)
    started_at = scenario.now
    scenario.set_sensors(presence=0).set_sensors(presence=1).play_sounds("toilet_flush", gap_s=0)
    if running:
        scenario.start_sound("machine")
    scenario.wait(14).play_sounds("knock", gap_s=0).wait(minutes=6)
    assert seconds <= scenario.events[1].time - started_at < seconds + 60
