"""Cords, buttons, automations and other devices' fall signals."""

from datetime import time

import pytest

from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    Acknowledge,
    CouldNotAsk,
    MicrophoneState,
    Mode,
    RaiseAlert,
    SetMode,
)
from earshot_core.common.settings import Settings
from earshot_core.common.signals import Signal, Signalled
from tests.room_scenario import RULES_ONLY, START, RoomScenario

INTERRUPTIONS = [(), (SetMode(Mode.PAUSE, 3600),), (MicrophoneState(Fault.UNREACHABLE),)]


def press_signal(scenario, signal):
    return scenario.submit(Signalled(signal, "a", "on")).wait(1).submit(Signalled(signal, "a", ""))


@pytest.mark.parametrize("interruption", INTERRUPTIONS)
def test_cord_and_sensed_fall_alert_despite_an_interruption(interruption):
    scenario = press_signal(
        RoomScenario(contacts=("a",), speaker=True).submit(*interruption), Signal.CALL
    )
    assert (scenario.get_kinds(), scenario.get_kinds("call")) == (["call"], ["call"])
    scenario = press_signal(RoomScenario(model=RULES_ONLY).submit(*interruption), Signal.FALL).wait(
        minutes=10
    )
    (fall,) = (
        event.incident for event in scenario.get_events("alert") if event.incident.kind == "fall"
    )
    assert "Another device sensed a fall" in str(fall.reason)


def test_recovery_cancels_a_sensed_fall():
    scenario = press_signal(RoomScenario(model=RULES_ONLY).enter_room(), Signal.FALL).wait(20)
    assert (
        not scenario.play_sounds("footsteps")
        .wait(15)
        .flush_and_wash()
        .leave_room()
        .wait(minutes=20)
        .get_kinds()
    )


def test_cord_is_separate_from_a_check_in_or_another_alert():
    scenario = (
        RoomScenario(speaker=True, model=RULES_ONLY).enter_room().play_sounds("fall").wait(50)
    )
    assert scenario.get_kinds("check_in") == ["fall"]
    assert press_signal(scenario, Signal.CALL).wait(minutes=15).get_kinds() == ["fall", "call"]
    scenario = RoomScenario(model=RULES_ONLY).enter_room().play_sounds("help", "help")
    assert press_signal(scenario, Signal.CALL).get_kinds() == ["distress", "call"]


def test_repeated_pull_alerts_again_only_after_ten_minutes():
    scenario = (
        press_signal(RoomScenario(), Signal.CALL).submit(Acknowledge("A carer")).wait(minutes=2)
    )
    assert press_signal(scenario, Signal.CALL).get_kinds() == ["call"]
    assert press_signal(scenario.wait(minutes=9), Signal.CALL).get_kinds() == ["call", "call"]


def test_immediate_exit_does_not_end_a_cord_alert():
    scenario = (
        press_signal(RoomScenario(lux=0).enter_room(lux=120), Signal.CALL)
        .wait(10)
        .flush_and_wash()
        .leave_room(lux=0)
    )
    assert not scenario.wait(minutes=15).get_events("resolved")


def test_held_cord_is_one_request_across_a_restart():
    scenario = (
        RoomScenario()
        .submit(pulled := Signalled(Signal.CALL, "a", "on"))
        .wait(minutes=30)
        .restart()
    )
    assert scenario.submit(pulled).get_kinds() == ["call"]


def test_reason_is_not_read_as_a_template():
    (alert,) = RoomScenario().submit(RaiseAlert("{n} is stuck")).get_events("alert")
    assert str(alert.incident.reason) == "{n} is stuck"


@pytest.mark.parametrize(
    ("state", "press"),
    [
        ("ON", "on"),
        ("off", ""),
        ("2020-01-01T00:00:00+00:00", ""),
        ("unavailable", None),
        ("7", None),
    ],
)
def test_state_is_converted_to_a_press(state, press):
    signalled = Signalled.of_state(Signal.CALL, "a", state, START)
    assert (signalled and signalled.press) == press


def test_roster_includes_everyone_if_nobody_is_on_call():
    hours = dict.fromkeys("ab", (time(1), time(2)))
    assert Settings(contacts=("a", "b"), hours=hours).roster(START) == ("a", "b")


def test_three_open_alerts_stay_within_the_daily_push_quota():
    scenario = (
        RoomScenario(contacts=("a",), expect_visits=False)
        .submit(RaiseAlert("Stuck"))
        .wait(hours=24)
    )
    assert 3 * len(scenario.get_events("call")) < 500


def test_acknowledgement_does_not_end_a_cord_alert():
    scenario = (
        press_signal(RoomScenario(lux=0).enter_room(lux=120), Signal.CALL)
        .wait(10)
        .flush_and_wash()
        .leave_room(lux=0)
    )
    assert not scenario.submit(Acknowledge("A carer")).wait(minutes=60).get_events("resolved")
    assert scenario.run_visits(1, lux=120).get_kinds("resolved") == ["call"]


def test_cord_covers_no_later_fall_and_footsteps_are_not_arrival():
    scenario = press_signal(
        RoomScenario(contacts=("a",), model=RULES_ONLY).enter_room(), Signal.CALL
    )
    scenario.submit(Acknowledge("A carer")).wait(20).play_sounds("footsteps").wait(minutes=4)
    assert scenario.play_sounds("fall").wait(minutes=18).get_kinds() == ["call", "fall", "call"]
    assert scenario.room.view.incidents["call"].never_came == ("A carer",)


def test_different_reason_alerts_again():
    scenario = RoomScenario().submit(RaiseAlert("A test")).submit(Acknowledge("A carer")).wait(60)
    scenario.submit(RaiseAlert("Not breathing"))
    assert str(scenario.get_latest_incident().reason) == "Not breathing"


@pytest.mark.parametrize(("calls", "is_immediate"), [(["help"], False), (["help", "help"], True)])
def test_speaker_failure_neither_shortens_a_timeout_nor_loses_the_alert(calls, is_immediate):
    scenario = RoomScenario(speaker=True, model=RULES_ONLY).enter_room().play_sounds(*calls)
    while not scenario.get_events("check_in"):
        scenario.wait(5)
    scenario.submit(CouldNotAsk(scenario.get_events("check_in")[0].incident.id))
    assert bool(scenario.wait(minutes=2).get_kinds()) is is_immediate
    assert scenario.wait(minutes=8).get_kinds() == ["distress"]
