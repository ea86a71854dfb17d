"""The effects of answers, resolutions and modes."""

import pytest

from earshot_core.common.clock import DAY, HOUR
from earshot_core.common.observations import (
    Acknowledge,
    AlarmCadence,
    Answer,
    CouldNotAsk,
    Mode,
    RaiseAlert,
    Resolve,
    SetMode,
    SetTrial,
    StartDrill,
)
from earshot_core.common.signals import Signal, Signalled
from tests.room_scenario import ALWAYS_POSITIVE, RULES_ONLY, RoomScenario


def start_check_in(*sounds, **settings):
    scenario = (
        RoomScenario(speaker=True, model=RULES_ONLY, **settings).enter_room().play_sounds(*sounds)
    )
    scenario.wait_for_event("check_in")
    return scenario


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [
        ({}, "Kim marked it as resolved."),
        ({"note": "She is well."}, "Kim marked it as resolved. She is well."),
        ({"false_alarm": True}, "Kim called it a false alarm."),
        ({"only_a_noise": True}, "Kim said that it was only a noise."),
    ],
)
def test_outcome_names_the_person_and_the_verdict(verdict, outcome):
    (ended,) = (
        RoomScenario()
        .submit(RaiseAlert("Stuck"))
        .submit(Resolve("Kim", **verdict))
        .get_events("resolved")
    )
    assert (str(ended.outcome), ended.needless) == (outcome, "resolved" not in outcome)


@pytest.mark.parametrize(
    ("action", "event_type"), [(Acknowledge, "acknowledged"), (Resolve, "resolved")]
)
@pytest.mark.parametrize("kind", ["alarm_sounding", "distress", "call"])
def test_action_with_an_id_applies_only_to_that_incident(action, event_type, kind):
    scenario = RoomScenario(model=RULES_ONLY).start_sound("alarm").submit(AlarmCadence()).wait(20)
    scenario.play_sounds("help", "help").submit(RaiseAlert("Stuck"))
    scenario.submit(action("Kim", scenario.room.view.incidents[kind].id))
    assert scenario.get_kinds(event_type) == [kind]


@pytest.mark.parametrize("fine", [Resolve("Kim"), Signalled(Signal.FINE, "button", "on")])
def test_carer_or_button_ends_a_check_in(fine):
    scenario = start_check_in("fall").submit(fine).wait(minutes=12)
    assert (scenario.get_kinds("resolved"), scenario.get_kinds()) == (["fall"], [])


def test_drill_answer_does_not_cancel_a_fall():
    scenario = (
        RoomScenario(speaker=True, model=RULES_ONLY)
        .enter_room()
        .play_sounds("fall")
        .submit(StartDrill())
    )
    scenario.submit(Answer(scenario.get_latest_incident("check_in").id, fine=True))
    assert scenario.wait(minutes=2).get_kinds() == ["fall"]


def test_cord_does_not_end_a_drill_check_in():
    scenario = RoomScenario(speaker=True).submit(StartDrill()).submit(RaiseAlert("Stuck"))
    assert not scenario.get_events("resolved")


def test_call_during_a_check_in_alerts_even_in_a_trial():
    scenario = (
        RoomScenario(speaker=True, model=RULES_ONLY)
        .submit(SetTrial(DAY))
        .enter_room()
        .play_sounds("fall")
    )
    scenario.wait_for_event("check_in")
    assert scenario.wait(12).play_sounds("help", score=0.5).get_kinds() == ["fall"]


def test_opening_the_door_ends_a_check_in():
    scenario = start_check_in("fall").set_sensors(door=0).wait(5).set_sensors(door=1).wait(5)
    assert str(scenario.get_events("resolved")[0].outcome) == "They walked, or opened the door."


def test_call_during_the_question_is_ignored_as_speaker_output():
    assert not start_check_in("fall").wait(2).play_sounds("help").get_kinds()


class TestWhenTheSpeakerFails:
    def fail_speaker(self, scenario):
        return scenario.submit(CouldNotAsk(scenario.get_latest_incident("check_in").id))

    def test_fall_alerts_at_its_timeout_and_names_the_failure(self):
        scenario = self.fail_speaker(start_check_in("fall"))
        assert scenario.wait_for_alert() == pytest.approx(3.5, abs=0.5)
        assert str(scenario.get_latest_incident().reason).endswith(
            "could not ask whether they are all right."
        )

    def test_calls_are_no_longer_ignored_as_speaker_output(self):
        assert self.fail_speaker(start_check_in("fall")).play_sounds(
            "help", "help"
        ).get_kinds() == ["fall"]

    def test_drill_alerts_at_once(self):
        assert self.fail_speaker(RoomScenario(speaker=True).submit(StartDrill())).get_kinds() == [
            "drill"
        ]

    def test_repeated_calls_alert_at_once(self):
        scenario = self.fail_speaker(
            RoomScenario(speaker=True, model=RULES_ONLY).play_sounds("help", "help")
        )
        assert "speaker failed" in str(scenario.get_latest_incident().reason)

    def test_check_in_closes_and_knocking_alerts_at_once(self):
        scenario = (
            RoomScenario(speaker=True, model=ALWAYS_POSITIVE).set_sensors(presence=1).enter_room()
        )
        scenario.play_sounds("knock", "knock", "knock")
        assert [event.type for event in self.fail_speaker(scenario).events[1:]] == [
            "check_in",
            "resolved",
            "alert",
        ]

    def test_pause_keeps_the_fall(self):
        scenario = start_check_in("fall").submit(SetMode(Mode.PAUSE, HOUR))
        assert self.fail_speaker(scenario).wait(minutes=4).get_kinds() == ["fall"]

    def test_reason_omits_the_failure_without_a_speaker(self):
        scenario = RoomScenario().play_sounds("help", "help")
        assert "speaker" not in str(scenario.get_latest_incident().reason)

    def test_reason_of_another_kind_omits_the_failure(self):
        scenario = (
            self.fail_speaker(start_check_in("fall"))
            .start_sound("alarm")
            .submit(AlarmCadence())
            .wait(20)
        )
        assert "speaker" not in str(scenario.get_latest_incident().reason)

    @pytest.mark.parametrize(("minutes", "check_in_count"), [(10, 1), (16, 2)])
    def test_speaker_is_retried_after_fifteen_minutes(self, minutes, check_in_count):
        scenario = self.fail_speaker(start_check_in("fall")).play_sounds(
            "footsteps", "toilet_flush", "door", gap_s=12
        )
        scenario.repeat_sounds("handling", interval_s=60, minutes=minutes).play_sounds("fall").wait(
            60
        )
        assert len(scenario.get_events("check_in")) == check_in_count


@pytest.mark.parametrize(("quiet_s", "occupied"), [(100, True), (140, False)])
def test_resolution_ends_the_visit_unless_activity_is_recent(quiet_s, occupied):
    scenario = (
        RoomScenario(model=RULES_ONLY)
        .enter_room()
        .play_sounds("help", "help", "handling")
        .wait(quiet_s)
    )
    assert scenario.submit(Resolve("Kim")).wait(60).is_occupied is occupied
    assert len(scenario.get_events("visit_started")) == 1


@pytest.mark.parametrize(("false_alarm", "ordinary"), [(False, False), (True, True)])
def test_only_a_false_alarm_leaves_the_visit_ordinary(false_alarm, ordinary):
    scenario = (
        RoomScenario(lux=0, model=RULES_ONLY)
        .enter_room(lux=120)
        .play_sounds("help", "help", "handling")
    )
    scenario.submit(Resolve("Kim", false_alarm=false_alarm)).wait(20).flush_and_wash().leave_room(
        lux=0
    ).wait(300)
    assert [visit.ordinary for visit in scenario.room.journal.visits] == [ordinary]


@pytest.mark.parametrize(
    ("observations", "ordinary"),
    [([RaiseAlert("Stuck")], False), ([StartDrill(), Acknowledge("Kim")], True)],
)
def test_help_request_excludes_the_visit_and_a_drill_does_not(observations, ordinary):
    scenario = RoomScenario(lux=0, model=RULES_ONLY).enter_room(lux=120)
    for observation in observations:
        scenario.submit(observation)
    scenario.submit(Resolve("Kim", false_alarm=True)).flush_and_wash().leave_room(lux=0).wait(300)
    assert [visit.ordinary for visit in scenario.room.journal.visits] == [ordinary]


def test_resolving_all_alerts_cancels_their_pending_calls():
    scenario = (
        RoomScenario(model=RULES_ONLY)
        .enter_room()
        .submit(RaiseAlert("Stuck"))
        .submit(Acknowledge("Kim"))
    )
    scenario.wait(minutes=3).play_sounds("help", "help").submit(Resolve("Kim"))
    assert scenario.wait(minutes=11).get_kinds() == ["call", "distress"]


def test_mode_can_be_ended_early():
    scenario = (
        RoomScenario().submit(SetMode(Mode.PAUSE, HOUR)).wait(60).submit(SetMode(Mode.PAUSE, 0))
    )
    assert not scenario.room.view.modes
    assert scenario.play_sounds("help", "help").get_kinds() == ["distress"]


@pytest.mark.parametrize("mode", [Mode.AWAY, Mode.VISITORS])
def test_away_and_visitors_keep_the_visit(mode):
    assert RoomScenario().enter_room().submit(SetMode(mode, HOUR)).is_occupied


def test_visit_ends_away_despite_visitors():
    scenario = (
        RoomScenario(lux=0)
        .submit(SetMode(Mode.AWAY, DAY))
        .wait(60)
        .set_sensors(light=120)
        .play_sounds("door")
    )
    scenario.submit(SetMode(Mode.VISITORS, HOUR)).play_sounds("handling").flush_and_wash().wait(30)
    assert list(scenario.room.view.modes) == [Mode.VISITORS]


def test_room_sensors_count_in_visitors_mode():
    assert (
        RoomScenario(lux=0)
        .submit(SetMode(Mode.VISITORS, HOUR))
        .set_sensors(presence=1, light=120)
        .is_occupied
    )


def test_answer_to_a_closed_check_in_does_nothing():
    assert not RoomScenario().submit(Answer("123-1", fine=False), CouldNotAsk("123-1")).events


def test_fine_answer_ends_a_check_in_outside_a_visit():
    scenario = RoomScenario(speaker=True, model=RULES_ONLY).play_sounds("help", "help")
    scenario.submit(Answer(scenario.get_latest_incident("check_in").id, fine=True))
    assert (scenario.wait(minutes=5).get_kinds("resolved"), scenario.get_kinds()) == (
        ["distress"],
        [],
    )


def test_resolving_an_alarm_keeps_a_pending_fall():
    scenario = (
        RoomScenario(model=RULES_ONLY)
        .enter_room()
        .play_sounds("fall")
        .start_sound("alarm")
        .submit(AlarmCadence())
    )
    scenario.wait(minutes=3).submit(Resolve("Kim"))
    assert scenario.wait(minutes=2).get_kinds() == ["alarm_sounding", "fall"]


def test_resolution_keeps_the_counter_of_a_later_call():
    scenario = RoomScenario(model=RULES_ONLY).enter_room().play_sounds("fall").wait(minutes=5)
    called_at = scenario.now
    counters = scenario.play_sounds("help").submit(Resolve("Kim")).room.snapshot()["counters"]
    assert (counters["help"]["at"], "fall" in counters) == (called_at, False)
