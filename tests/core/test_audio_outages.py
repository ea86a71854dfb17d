"""When an audio outage becomes a notice or an alert, and when it ends."""

import pytest

from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    Acknowledge,
    AlarmCadence,
    MicrophoneState,
    Mode,
    Resolve,
    SetMode,
)
from earshot_core.features.outage import AudioOutage
from tests.room_scenario import RULES_ONLY, START, RoomScenario

DISCONNECTED, CONNECTED = MicrophoneState(Fault.UNREACHABLE), MicrophoneState(None)


@pytest.mark.parametrize(("outage_s", "settling_s"), [(5, 5), (600, 30)])
def test_settling_time_follows_an_outage(outage_s, settling_s):
    outage = AudioOutage().set_fault(START, Fault.STALLED).set_fault(START + outage_s, None)
    assert outage.settled_at == START + outage_s + settling_s


def test_notice_ends_after_two_minutes_without_a_fault():
    scenario = (
        RoomScenario().submit(DISCONNECTED).wait(90).submit(CONNECTED).wait(60).submit(CONNECTED)
    )
    assert scenario.wait_for_event("resolved") == pytest.approx(1, abs=0.1)
    assert not scenario.submit(CONNECTED).wait(60).room.view.incidents


def test_changed_fault_continues_the_outage():
    scenario = (
        RoomScenario().submit(DISCONNECTED).wait(50).submit(MicrophoneState(Fault.STALLED)).wait(15)
    )
    assert scenario.get_latest_incident("notice").since == scenario.now - 65


def test_separate_dropouts_do_not_add_up():
    scenario = RoomScenario()
    for _ in range(3):
        scenario.submit(DISCONNECTED).wait(40).submit(CONNECTED).wait(minutes=3)
    assert not scenario.events


def test_reason_names_the_fault_and_the_open_visit():
    empty, occupied = (
        scenario.submit(DISCONNECTED).wait(66)
        for scenario in (RoomScenario(), RoomScenario().enter_room())
    )
    assert str(empty.get_latest_incident("notice").reason).endswith(
        f" seconds. {DISCONNECTED.fault.explanation}"
    )
    assert "and someone was inside" in str(occupied.get_latest_incident("notice").reason)
    assert "3 minutes" in str(occupied.wait(minutes=3).get_latest_incident().reason)


def test_visit_just_after_an_outage_raises_no_alert():
    scenario = (
        RoomScenario(lux=0)
        .submit(DISCONNECTED)
        .wait(minutes=10)
        .submit(CONNECTED)
        .enter_room(lux=120)
    )
    assert not scenario.wait(minutes=2).get_kinds()


def test_visit_alerts_during_a_dismissed_outage():
    scenario = (
        RoomScenario(lux=0)
        .submit(DISCONNECTED)
        .wait(minutes=61)
        .submit(Resolve("A carer"))
        .wait(minutes=5)
    )
    assert scenario.set_sensors(light=120).wait(60).get_kinds() == ["cannot_hear"] * 2


def test_dismissed_notice_stays_dismissed():
    scenario = (
        RoomScenario().submit(DISCONNECTED).wait(90).submit(Resolve("A carer")).wait(minutes=10)
    )
    assert scenario.get_kinds("notice") == ["cannot_hear"]


@pytest.mark.parametrize(("minutes", "alerts"), [(5, 1), (25, 2)])
def test_visit_after_the_arrival_timeout_raises_an_acknowledged_outage_again(minutes, alerts):
    scenario = (
        RoomScenario(lux=0, contacts=("a",))
        .submit(DISCONNECTED)
        .wait(minutes=61)
        .submit(Acknowledge("A carer"))
    )
    scenario.wait(minutes=minutes).set_sensors(light=120).wait(60)
    assert (scenario.get_kinds(), scenario.get_kinds("resolved")) == (["cannot_hear"] * alerts, [])


def test_outage_alert_has_no_arrival_timeout():
    scenario = (
        RoomScenario(contacts=("a",))
        .submit(DISCONNECTED)
        .wait(minutes=60.5)
        .submit(Acknowledge("A carer"))
    )
    assert len(scenario.wait(minutes=25).get_events("call")) == 1


def test_outage_does_not_resolve_an_alarm():
    scenario = (
        RoomScenario()
        .start_sound("alarm")
        .submit(AlarmCadence())
        .wait(20)
        .submit(DISCONNECTED)
        .wait(minutes=5)
    )
    assert not scenario.get_events("resolved")
    assert "alarm_sounding" in scenario.submit(CONNECTED).wait(minutes=3).get_kinds("resolved")


def test_pause_ends_an_outage():
    scenario = (
        RoomScenario()
        .submit(DISCONNECTED)
        .wait(30)
        .submit(SetMode(Mode.PAUSE, 3600))
        .wait(minutes=61)
    )
    assert not scenario.events


def test_visit_with_an_outage_is_not_ordinary():
    scenario = (
        RoomScenario(lux=0, model=RULES_ONLY)
        .enter_room(lux=120)
        .submit(DISCONNECTED)
        .wait(5)
        .submit(CONNECTED)
    )
    scenario.wait(20).flush_and_wash().leave_room(lux=0).wait(minutes=5)
    assert [visit.ordinary for visit in scenario.room.journal.visits] == [False]


def test_healthy_state_does_not_end_ongoing_sounds():
    assert RoomScenario().start_sound("shower").submit(CONNECTED).room.view.sounds == ("shower",)
