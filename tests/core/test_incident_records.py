"""The journal's records of incidents, visits and coverage."""

import pytest

from earshot_core.common.clock import HOUR
from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    Acknowledge,
    Answer,
    MicrophoneState,
    Mode,
    RaiseAlert,
    Reading,
    Resolve,
    Sensor,
    SetMode,
    StartDrill,
)
from earshot_core.routine.incident_record import Action
from tests.room_scenario import RULES_ONLY, RoomScenario

DISCONNECTED = MicrophoneState(Fault.UNREACHABLE)


def get_records(scenario):
    return scenario.room.journal.incidents


def test_record_names_responders_and_missed_arrivals():
    scenario = RoomScenario(contacts=("a",)).submit(RaiseAlert("Stuck"))
    raised_at = scenario.now
    scenario.submit(Acknowledge("Kim")).wait(minutes=21).submit(Acknowledge("Lee"))
    (record,) = get_records(scenario.wait(60).submit(Resolve("Sam")))
    assert (record.raised_at, record.stage, str(record.reason)) == (raised_at, "alert", "Stuck")
    assert (record.response.who, record.response.at) == ("Lee", scenario.now - 60)
    assert [entry.who for entry in record.get_entries(Action.ACKNOWLEDGED)] == ["Kim", "Lee"]
    assert (record.not_arrived_names, record.resolution.at) == (["Kim"], scenario.now)
    assert (str(record.outcome), record.verdict) == ("Sam marked it as resolved.", None)


def test_resolver_of_an_unacknowledged_alert_is_its_responder():
    scenario = RoomScenario().submit(RaiseAlert("Stuck")).wait(60).submit(Resolve("Sam"))
    (record,) = get_records(scenario)
    assert (record.response.who, record.response.at) == ("Sam", scenario.now)


def test_notice_that_becomes_an_alert_has_one_record():
    scenario = RoomScenario(model=RULES_ONLY).enter_room().submit(DISCONNECTED).wait(minutes=4)
    (record,) = get_records(scenario.submit(MicrophoneState(None)).wait(150))
    notice, alert = record.get_entries(Action.RAISED)
    assert (notice.stage, alert.stage, record.raised_at) == ("notice", "alert", alert.at)
    assert (str(record.outcome), record.response) == ("Earshot can hear again.", None)


def test_answered_check_in_leaves_no_record():
    scenario = (
        RoomScenario(speaker=True, model=RULES_ONLY).enter_room().play_sounds("fall").wait(50)
    )
    assert not get_records(
        scenario.submit(Answer(scenario.get_latest_incident("check_in").id, fine=True))
    )


def test_timeline_grows_until_resolution_and_a_drill_has_none():
    scenario = (
        RoomScenario(model=RULES_ONLY).enter_room().play_sounds("help", "help").submit(StartDrill())
    )
    assert [name for _, name in get_records(scenario)[0].timeline][-1] == "help"
    distress, drill = get_records(scenario.wait(30).play_sounds("knock").submit(Resolve("Sam")))
    assert (distress.timeline[-1][1], drill.timeline) == ("knock", ())


def test_missed_fall_keeps_both_reports_and_the_half_hour_after_it():
    scenario = RoomScenario(model=RULES_ONLY, expect_visits=False)
    fell_at = scenario.now
    scenario.wait(minutes=25).play_sounds("knock").wait(minutes=10).play_sounds("cough")
    scenario.room.journal_writer.report_missed_fall(scenario.now, fell_at, "Kim", "First.")
    scenario.wait(hours=50)  # the sounds have expired by the second report
    scenario.room.journal_writer.report_missed_fall(scenario.now, fell_at, "Lee", "Second.")
    (record,) = get_records(scenario)
    assert [entry.who for entry in record.get_entries(Action.REPORTED)] == ["Kim", "Lee"]
    assert list(map(str, record.notes)) == ["First.", "Second."]
    assert (record.verdict, record.raised_at) == ("real", fell_at)
    assert [name for _, name in record.timeline] == ["knock"]


def test_named_sounds_are_recorded_with_their_duration():
    scenario = RoomScenario().play_sounds("cough", "other", duration_s=4).end_sound("cough")
    (cough,) = scenario.room.journal.sounds
    assert (cough.sound, cough.ended_at - cough.started_at) == ("cough", 4)


def test_only_readings_that_are_events_are_recorded():
    scenario = (
        RoomScenario(lux=0)
        .set_sensors(light=120)
        .set_sensors(light=121)
        .set_sensors(temperature=20)
    )
    assert scenario.room.journal.sensed == [(scenario.now, "lamp_on")]


def test_ordinary_visit_ends_a_minute_after_its_last_activity():
    scenario = RoomScenario(model=RULES_ONLY).set_sensors(humidity=50).enter_room().wait(30)
    last_heard_at = scenario.set_sensors(humidity=56.54).now
    (visit,) = scenario.play_sounds("toilet_flush").wait(minutes=30).room.journal.visits
    assert scenario.get_events("visit_ended")[0].time > visit.ended_at == last_heard_at + 60
    assert visit.steam == 6.5


def test_excluded_visit_ends_when_the_exit_is_detected():
    scenario = (
        RoomScenario(model=RULES_ONLY).submit(SetMode(Mode.VISITORS, HOUR)).enter_room().wait(30)
    )
    (visit,) = scenario.play_sounds("toilet_flush").wait(minutes=30).room.journal.visits
    assert visit.ended_at == scenario.get_events("visit_ended")[0].time


def test_unconfirmed_visit_is_not_recorded():
    scenario = (
        RoomScenario(lux=0, model=RULES_ONLY)
        .set_sensors(light=120)
        .play_sounds("door")
        .wait(60)
        .set_sensors(light=0)
    )
    assert [event.visit for event in scenario.wait(minutes=20).get_events("visit_ended")] == [None]


@pytest.mark.parametrize(
    ("observations", "coverage"),
    [
        ([], "listening"),
        ([SetMode(Mode.PAUSE, HOUR)], "paused"),
        ([DISCONNECTED, SetMode(Mode.VISITORS, HOUR)], "deaf"),
        ([SetMode(Mode.VISITORS, HOUR), SetMode(Mode.AWAY, HOUR)], "visitors"),
        ([SetMode(Mode.AWAY, HOUR)], "away"),
        ([Reading(Sensor.PERSON, 0)], "away"),
    ],
)
def test_coverage_names_the_mode_or_outage(observations, coverage):
    assert RoomScenario().submit(*observations).room.journal.coverage[-1][1] == coverage
