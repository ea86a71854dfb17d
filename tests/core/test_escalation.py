"""The order and timing of calls to contacts."""

from dataclasses import replace
from itertools import pairwise

import pytest

from earshot_core.common.observations import Acknowledge, Delivery, Resolve, StartDrill
from tests.room_scenario import RULES_ONLY, RoomScenario


@pytest.fixture
def scenario():
    return (
        RoomScenario(contacts=("first", "second", "third"), model=RULES_ONLY)
        .enter_room()
        .play_sounds("help", "help", gap_s=1)
    )


def get_called_contacts(scenario):
    return [event.contact for event in scenario.get_events("call")]


def get_alert_id(scenario):
    return scenario.get_events("alert")[-1].incident.id


def test_calls_cycle_through_contacts_until_acknowledged(scenario):
    scenario.wait(minutes=6.5)
    assert get_called_contacts(scenario) == [
        "first",
        "first",
        "second",
        "second",
        "third",
        "third",
        "first",
    ]
    scenario.submit(Acknowledge("Third", get_alert_id(scenario), "third")).wait(minutes=15)
    assert len(get_called_contacts(scenario)) == 7


def test_arrival_timeout_restarts_the_calls_with_the_responder(scenario):
    scenario.submit(Acknowledge("Second", get_alert_id(scenario), "second")).wait(minutes=22.5)
    assert get_called_contacts(scenario)[1:] == ["second", "second", "third"]
    assert scenario.get_events("call")[-1].incident.overdue
    assert [event.type for event in scenario.events if event.incident][3:6] == [
        "not_arrived",
        "alert",
        "call",
    ]


def test_arrival_stops_the_calls(scenario):
    scenario.submit(Acknowledge("First")).wait(minutes=5)
    scenario.play_sounds("door", "footsteps", "tap")
    assert get_called_contacts(scenario.repeat_sounds("handling", interval_s=60, minutes=30)) == [
        "first"
    ]


def test_failed_delivery_skips_a_contact_but_not_the_round_interval(scenario):
    for contact in ("first", "second", "third"):
        scenario.submit(Delivery(get_alert_id(scenario), contact, handed_over=False))
    assert get_called_contacts(scenario) == ["first", "second", "third"]
    assert get_called_contacts(scenario.wait(minutes=1.1))[3:] == ["first"]


def test_action_with_a_stale_id_does_nothing(scenario):
    scenario.submit(Acknowledge("First", "123-1"), Resolve("First", "123-1")).wait(minutes=1)
    assert not scenario.get_events("acknowledged") + scenario.get_events("resolved")


def test_restart_preserves_the_attempt_index_and_the_acknowledgement(scenario):
    scenario.wait(minutes=2.5).restart(downtime_s=90).wait(5)
    assert get_called_contacts(scenario) == ["first", "first", "second", "second"]
    scenario.submit(Acknowledge("First")).restart().wait(minutes=10)
    assert len(get_called_contacts(scenario)) == 4


def test_restart_preserves_the_fall_timeout():
    scenario = (
        RoomScenario(fall_wait_s=270)
        .enter_room()
        .play_sounds("fall")
        .wait(minutes=1)
        .restart(downtime_s=180)
    )
    assert scenario.wait_for_alert() < 1


def test_drill_is_independent_of_an_open_alert(scenario):
    scenario.submit(StartDrill())
    scenario.submit(Acknowledge("First", get_alert_id(scenario)))
    assert scenario.get_kinds("call") == ["distress", "drill"]
    assert (scenario.get_kinds("resolved"), scenario.get_kinds("acknowledged")) == (["drill"], [])


def test_unanswered_drill_expires():
    scenario = RoomScenario(contacts=("first",)).submit(StartDrill()).wait(hours=1)
    assert str(scenario.get_events("resolved")[0].outcome) == "Nobody acknowledged the drill."


def test_evidence_before_the_acknowledgement_is_not_arrival(scenario):
    scenario.wait(5).play_sounds("door", "footsteps", "tap").submit(Acknowledge("First"))
    scenario.repeat_sounds("handling", interval_s=30, minutes=20.5)
    assert get_called_contacts(scenario) == ["first", "first"]


def test_call_interval_grows_after_five_and_seventeen_rounds():
    scenario = (
        RoomScenario(contacts=("only",), model=RULES_ONLY)
        .play_sounds("help", "help")
        .wait(hours=3.1)
    )
    times = [event.time for event in scenario.get_events("call")]
    minutes = [round((later - earlier) / 60) for earlier, later in pairwise(times)]
    assert minutes == [1] * 10 + [5] * 24 + [15] * 3


def test_late_delivery_failure_skips_no_other_contact(scenario):
    scenario.wait(minutes=2.5).submit(Delivery(get_alert_id(scenario), "first", handed_over=False))
    assert get_called_contacts(scenario) == ["first", "first", "second"]
    assert get_called_contacts(scenario.wait(minutes=1))[3:] == ["second"]


def test_failed_second_call_advances_to_the_next_contact(scenario):
    scenario.wait(minutes=1.5).submit(Delivery(get_alert_id(scenario), "first", handed_over=False))
    assert get_called_contacts(scenario.wait(minutes=2.5)) == [
        "first",
        "first",
        "second",
        "second",
        "third",
    ]


def test_contact_is_reached_after_any_delivery(scenario):
    def get_delivery_status():
        incident = scenario.room.view.incidents["distress"]
        return incident.reached, incident.unreached

    assert get_delivery_status() == ([], [])
    scenario.submit(Delivery(get_alert_id(scenario), "first", handed_over=True)).wait(70)
    assert (get_delivery_status(), get_called_contacts(scenario)) == (
        (["first"], []),
        ["first", "first"],
    )
    for contact in "first", "second":
        scenario.submit(Delivery(get_alert_id(scenario), contact, handed_over=False))
    assert get_delivery_status() == (["first"], ["second"])


def test_delivery_is_ignored_without_its_incident_or_contacts(scenario):
    scenario.submit(Delivery("123-1", "first", handed_over=False))
    scenario.room.settings = replace(scenario.room.settings, contacts=())
    scenario.restart()
    assert get_called_contacts(
        scenario.submit(Delivery(get_alert_id(scenario), "first", handed_over=False))
    ) == ["first"]


def test_unknown_responder_is_named_once_and_calls_restart_with_the_first_contact(scenario):
    for _ in range(2):
        scenario.submit(Acknowledge("A neighbour")).wait(minutes=20.5)
    assert get_called_contacts(scenario) == ["first"] * 3
    assert scenario.get_latest_incident("call").never_came == ("A neighbour",)
    assert scenario.get_latest_incident("call").acknowledged_by is None


@pytest.mark.parametrize("delay_s", [5, 30])
def test_prompt_arrival_does_not_raise_the_alert_again(delay_s):
    scenario = RoomScenario(contacts=("first",)).enter_room().play_sounds("help", "help")
    scenario.submit(Acknowledge("First")).wait(delay_s)
    scenario.play_sounds("door", "footsteps", "tap", "handling", gap_s=4).wait(minutes=2)
    assert (scenario.get_kinds(), scenario.get_kinds("arrived")) == (["distress"], ["distress"])
