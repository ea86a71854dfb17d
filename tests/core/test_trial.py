"""A trial publishes inferred alerts as notices, and suppresses nothing else."""

import pytest

from earshot_core.common.clock import DAY, HOUR
from earshot_core.common.observations import AlarmCadence, Answer, Resolve, SetTrial
from earshot_core.common.signals import Signal, Signalled
from tests.room_scenario import RULES_ONLY, RoomScenario


def start_trial(seconds=14 * DAY, **settings):
    return RoomScenario(contacts=("son",), **settings).submit(SetTrial(seconds))


def raise_suppressed_fall(**settings):
    return start_trial(**settings).enter_room().play_sounds("fall").wait(minutes=11)


def test_fall_is_a_notice_without_calls_even_after_a_restart():
    scenario = raise_suppressed_fall().restart(downtime_s=30).wait(minutes=40)
    assert (scenario.get_kinds("notice"), scenario.get_kinds(), scenario.get_events("call")) == (
        ["fall"],
        [],
        [],
    )
    assert not scenario.room.view.alerting
    assert [record.stage for record in scenario.room.journal.incidents] == ["trial"]


def test_only_vocalization_after_the_fall_releases_it():
    scenario = (
        start_trial(fall_wait_s=15)
        .enter_room()
        .play_sounds(*["speech"] * 3)
        .play_sounds("handling", "fall")
    )
    assert (scenario.wait(60).get_kinds("notice"), scenario.get_kinds()) == (["fall"], [])
    assert scenario.repeat_sounds("knock", "speech", interval_s=10, minutes=8).get_events("call")


def test_no_visit_is_a_notice():
    scenario = start_trial().wait(hours=21)
    assert (scenario.get_kinds("notice"), scenario.get_events("call")) == (["no_visit"], [])


@pytest.mark.parametrize("calls", [1, 2])
@pytest.mark.parametrize("model", [{}, {"model": RULES_ONLY}])
def test_call_for_help_releases_a_suppressed_fall(calls, model):
    scenario = raise_suppressed_fall(**model).play_sounds(*["help"] * calls).wait(minutes=10)
    assert scenario.get_kinds()
    assert scenario.get_events("call")


@pytest.mark.parametrize("signal", [Signal.CALL, Signal.FALL])
def test_cord_or_sensed_fall_alerts(signal):
    assert (
        raise_suppressed_fall()
        .submit(Signalled(signal, "device", "on"))
        .wait(minutes=10)
        .get_events("call")
    )


def test_smoke_alarm_alerts():
    scenario = start_trial().start_sound("alarm").submit(AlarmCadence()).wait(20)
    assert scenario.get_kinds() == ["alarm_sounding"]


def test_negative_answer_alerts_and_no_answer_does_not():
    scenario = start_trial(speaker=True).enter_room().play_sounds("fall")
    while not scenario.get_events("check_in"):
        scenario.wait(5)
    assert scenario.submit(
        Answer(scenario.get_events("check_in")[0].incident.id, False)
    ).get_kinds() == ["fall"]
    assert not raise_suppressed_fall(speaker=True).get_kinds()


def test_expiry_notice_gives_counts_and_advice():
    scenario = raise_suppressed_fall(expect_visits=False).submit(Resolve("Kim", false_alarm=True))
    scenario.submit(SetTrial(14 * DAY)).wait(hours=14 * 24)
    ended = scenario.get_events("notice")[-1].incident
    assert ended.kind == "trial_over"
    assert "Alerts: 1. False: 1." in str(ended.reason)
    assert "only a noise" in str(ended.reason)
    assert "help most: a light sensor" in str(ended.reason)
    assert scenario.enter_room().play_sounds("fall").wait_for_alert() < 10


def test_expiry_releases_an_open_fall():
    scenario = raise_suppressed_fall(seconds=HOUR / 2)
    assert not scenario.get_events("call")
    assert scenario.wait(minutes=20).get_events("call")


def test_duration_is_limited_to_fourteen_days():
    scenario = start_trial(20 * DAY)
    started_at = scenario.now
    assert scenario.room.view.trial.ends_at == started_at + 14 * DAY
    assert (
        scenario.wait(HOUR).submit(SetTrial(HOUR)).room.view.trial.ends_at == started_at + 2 * HOUR
    )
    assert scenario.submit(SetTrial(14 * DAY)).room.view.trial.ends_at == started_at + 14 * DAY


def test_ending_an_inactive_trial_does_nothing():
    assert not RoomScenario().submit(SetTrial(0)).wait(60).events


def test_each_expiry_notice_supersedes_the_last():
    scenario = start_trial(60).wait(minutes=30).submit(SetTrial(60)).wait(minutes=30)
    assert [event.type for event in scenario.events] == ["notice", "resolved", "notice"]


def test_expiry_does_not_repeat_a_published_alert():
    assert start_trial(60).play_sounds("help", "help").wait(minutes=2).get_kinds() == ["distress"]


def test_expiry_does_not_release_a_fall_with_recovery_evidence():
    scenario = raise_suppressed_fall(seconds=15 * 60, model=RULES_ONLY).play_sounds(
        "footsteps", "toilet_flush", "door"
    )
    assert not scenario.repeat_sounds("handling", interval_s=30, minutes=5).get_kinds()
    assert scenario.get_kinds("notice") == ["fall", "trial_over"]


def test_notice_is_not_recorded_as_suppressed():
    scenario = start_trial(model=RULES_ONLY).start_sound("tap").wait(minutes=25)
    assert [record.stage for record in scenario.room.journal.incidents] == ["notice"]


def test_expiry_releases_a_rule_alert():
    scenario = raise_suppressed_fall(seconds=12 * 60, model=RULES_ONLY).wait(minutes=3)
    assert scenario.get_kinds() == ["fall"]


def test_suppressed_fall_does_not_cover_an_earlier_call_for_help():
    scenario = start_trial(model=RULES_ONLY).enter_room().play_sounds("help", "fall")
    assert scenario.wait(minutes=10).get_events("call")
