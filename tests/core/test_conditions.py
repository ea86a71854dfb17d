"""Incidents other than a collapse: outages, alarms, running water, air quality and no visit."""

import pytest

from earshot_core.common.clock import in_words
from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    AlarmCadence,
    MicrophoneState,
    Mode,
    Reading,
    Resolve,
    Sensor,
    SetMode,
)
from tests.room_scenario import RULES_ONLY, RoomScenario

DISCONNECTED, CONNECTED = MicrophoneState(Fault.UNREACHABLE), MicrophoneState(None)


def test_outage_is_a_notice_and_then_an_alert():
    scenario = RoomScenario().submit(DISCONNECTED).wait(66)
    assert scenario.get_kinds("notice") == ["cannot_hear"]
    assert scenario.wait_for_alert() == pytest.approx(59, abs=1)
    assert scenario.submit(CONNECTED).wait(minutes=4).get_kinds("resolved") == ["cannot_hear"]


def test_outage_in_a_visit_alerts_without_inferring_stillness():
    scenario = RoomScenario().enter_room().submit(DISCONNECTED)
    assert scenario.wait_for_alert() <= 3.1
    assert scenario.wait(minutes=30).get_kinds() == ["cannot_hear"]


def test_brief_dropouts_do_not_hide_stillness():
    scenario = RoomScenario().enter_room()
    for _ in range(23):
        scenario.submit(DISCONNECTED).wait(2).submit(CONNECTED).wait(23)
    assert scenario.get_kinds() == ["no_movement"]


def test_beep_before_a_restart_raises_no_alarm():
    assert (
        not RoomScenario()
        .start_sound("alarm")
        .wait(1)
        .restart(downtime_s=150)
        .wait(minutes=5)
        .get_kinds()
    )


def test_dismissing_the_notice_does_not_dismiss_the_alert():
    scenario = RoomScenario().enter_room().submit(DISCONNECTED).wait(70).submit(Resolve("A carer"))
    assert scenario.wait_for_alert() < 2


def test_outage_stops_the_no_visit_clock():
    assert RoomScenario().submit(DISCONNECTED).wait(hours=22).submit(CONNECTED).wait(
        hours=1
    ).get_kinds() == ["cannot_hear"]


@pytest.mark.parametrize("mode", [Mode.PAUSE, Mode.VISITORS])
def test_mode_does_not_resolve_no_visit(mode):
    assert (
        not RoomScenario()
        .wait(hours=21)
        .submit(SetMode(mode, 60))
        .wait(minutes=5)
        .get_events("resolved")
    )


def test_flapping_connection_raises_one_notice():
    scenario = RoomScenario()
    for _ in range(30):
        scenario.submit(DISCONNECTED).wait(40).submit(CONNECTED).wait(20)
    assert [event.type for event in scenario.events] == ["notice"]


def test_outage_ends_ongoing_sounds():
    assert not RoomScenario().start_sound("shower").submit(DISCONNECTED).room.view.sounds


def test_running_water_is_a_notice_and_then_an_alert():
    scenario = (
        RoomScenario(lux=0)
        .enter_room(lux=100)
        .start_sound("tap")
        .wait(30)
        .leave_room(lux=0)
        .wait(minutes=7)
    )
    assert (scenario.get_kinds("notice"), scenario.get_kinds()) == (["water_running"], [])
    assert scenario.wait(minutes=25).get_kinds() == ["water_running"]
    assert scenario.end_sound("tap").wait(minutes=2).get_kinds("resolved") == ["water_running"]


def test_alarm_without_the_smoke_cadence_has_a_longer_timeout():
    assert not RoomScenario().play_sounds("alarm", duration_s=900).wait(minutes=5).events
    assert RoomScenario().start_sound("alarm").submit(AlarmCadence()).wait_for_alert() < 0.5
    assert RoomScenario().start_sound("alarm").wait_for_alert() < 21


@pytest.mark.parametrize(
    ("sensor", "bad", "marginal", "good", "kind"),
    [
        ("temperature", 15, 18.5, 20, "cold_room"),
        ("co2", 1800, 1400, 800, "stale_air"),
        ("humidity", 90, 70, 55, "damp"),
    ],
)
def test_comfort_notice_is_raised_once_a_day(sensor, bad, marginal, good, kind):
    scenario = RoomScenario().set_sensors(**{sensor: bad}).wait(minutes=20)
    assert not scenario.events
    assert (
        not scenario.wait(hours=3)
        .set_sensors(**{sensor: marginal})
        .wait(minutes=5)
        .get_events("resolved")
    )
    scenario.set_sensors(**{sensor: good}).wait(minutes=50).set_sensors(**{sensor: bad}).wait(
        hours=4
    )
    assert (scenario.get_kinds("notice"), scenario.get_kinds("resolved"), scenario.get_kinds()) == (
        [kind],
        [kind],
        [],
    )


def test_visit_resolves_no_visit():
    scenario = RoomScenario().wait(hours=21)
    assert scenario.get_kinds() == ["no_visit"]
    assert scenario.enter_room().flush_and_wash().get_kinds("resolved") == ["no_visit"]


def test_no_visit_excludes_time_out_away_or_shut_down():
    assert (
        not RoomScenario()
        .set_sensors(person=0)
        .wait(hours=30)
        .set_sensors(person=1)
        .wait(hours=5)
        .get_kinds()
    )
    assert not RoomScenario().submit(SetMode(Mode.AWAY, 30 * 3600)).wait(hours=35).get_kinds()
    assert not RoomScenario().restart(downtime_s=30 * 3600).wait(hours=1).get_kinds()
    assert not RoomScenario(expect_visits=False).wait(hours=30).get_kinds()


def test_modes_expire_and_a_visit_ends_away():
    scenario = (
        RoomScenario()
        .submit(SetMode(Mode.VISITORS, 600), SetMode(Mode.AWAY, 86400))
        .wait(minutes=11)
    )
    assert list(scenario.room.view.modes) == [Mode.AWAY]
    assert not scenario.enter_room().flush_and_wash().room.view.modes


def test_dismissed_condition_returns_after_twelve_hours():
    scenario = (
        RoomScenario(expect_visits=False)
        .submit(DISCONNECTED)
        .wait(hours=2)
        .submit(Resolve("A carer"))
    )
    assert len(scenario.wait(hours=11).get_kinds()) == 1
    assert len(scenario.wait(hours=2).get_kinds()) == 2


@pytest.mark.parametrize("mode", Mode)
def test_ending_an_inactive_mode_does_not_restart_the_no_visit_clock(mode):
    scenario = (
        RoomScenario()
        .wait(hours=12)
        .submit(SetMode(mode, 0))
        .wait(hours=9)
        .submit(SetMode(mode, 0))
    )
    assert (scenario.wait(60).get_kinds(), scenario.get_kinds("resolved")) == (["no_visit"], [])


def test_time_out_of_the_home_does_not_reset_the_no_visit_clock():
    scenario = RoomScenario().set_sensors(person=1)
    for _ in range(21):
        scenario.wait(minutes=59).set_sensors(person=0).wait(60).set_sensors(person=1)
    assert scenario.get_kinds() == ["no_visit"]


def test_visit_overrules_a_person_entity_that_is_stuck_away():
    scenario = RoomScenario(lux=0).set_sensors(person=0).wait(hours=1).run_visits(2, lux=120)
    assert scenario.restart(downtime_s=60).wait(hours=19).get_kinds() == ["no_visit"]


@pytest.mark.parametrize(
    ("sensor", "threshold", "recovered", "step", "minutes"),
    [("temperature", 18, 19, -0.1, 30), ("co2", 1500, 1200, 10, 30), ("humidity", 75, 65, 1, 180)],
)
def test_comfort_limit_has_a_threshold_a_duration_and_hysteresis(
    sensor, threshold, recovered, step, minutes
):
    scenario = RoomScenario().set_sensors(**{sensor: threshold + step}).wait(minutes=5)
    assert not scenario.set_sensors(**{sensor: threshold - step}).wait(hours=4).events
    scenario.set_sensors(**{sensor: threshold + step}).wait(minutes=minutes - 5)
    assert not scenario.set_sensors(**{sensor: threshold + 2 * step}).events
    assert str(in_words(60 * minutes)) in str(
        scenario.wait(minutes=6).get_latest_incident("notice").reason
    )
    assert not scenario.set_sensors(**{sensor: recovered + step}).wait(60).get_events("resolved")
    assert scenario.set_sensors(**{sensor: recovered - step}).wait(60).get_events("resolved")


def test_unavailable_thermometer_ends_its_notice():
    scenario = (
        RoomScenario()
        .set_sensors(temperature=15)
        .wait(minutes=31)
        .submit(Reading(Sensor.TEMPERATURE, None))
    )
    assert scenario.wait(60).get_kinds("resolved") == ["cold_room"]


def test_smoke_alarm_has_its_own_reason_and_ends_with_the_sound():
    scenario = RoomScenario().start_sound("alarm").submit(AlarmCadence())
    assert not scenario.wait(10).get_kinds()
    assert str(scenario.wait(6).get_latest_incident().reason).startswith("A smoke or CO alarm")
    assert scenario.end_sound("alarm").wait(40).get_kinds("resolved") == ["alarm_sounding"]
    assert scenario.start_sound("alarm").wait_for_alert() == pytest.approx(20, abs=0.2)
    assert str(scenario.get_latest_incident().reason).startswith("An alarm")


def test_water_timeout_starts_at_the_exit():
    scenario = (
        RoomScenario(lux=0, model=RULES_ONLY)
        .enter_room(lux=100)
        .start_sound("tap")
        .wait(minutes=10)
    )
    assert not scenario.get_events("notice")
    assert not scenario.leave_room(lux=0).wait(60).is_occupied
    assert not scenario.wait(minutes=3.5).get_events("notice")
    assert scenario.wait(minutes=4).get_kinds("notice") == ["water_running"]
    assert scenario.wait_for_alert() == pytest.approx(23, abs=1.7)
    assert not scenario.end_sound("tap").wait(55).get_events("resolved")
    assert scenario.wait(40).get_kinds("resolved") == ["water_running"]


def test_stuck_co2_sensor_ends_its_notice_without_a_new_reading():
    scenario = RoomScenario(lux=0, model=RULES_ONLY).set_sensors(co2=1900).run_visits(5, lux=120)
    assert scenario.get_kinds("resolved") == ["stale_air"]


def test_pause_resolves_no_alert_and_raises_none():
    scenario = RoomScenario().enter_room().play_sounds("help", "help")
    scenario.submit(SetMode(Mode.PAUSE, 7200)).wait(hours=3)
    assert (scenario.get_kinds(), scenario.get_kinds("resolved")) == (["distress"], [])
