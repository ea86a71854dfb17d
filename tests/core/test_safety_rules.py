"""Examples for each row of `SAFETY_RULES`, with the classifier disabled."""

import pytest

from earshot_core.common.clock import HOUR
from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    MicrophoneState,
    Mode,
    Resolve,
    SetMode,
    SoundEnded,
    SoundStarted,
)
from earshot_core.common.signals import Signal, Signalled
from earshot_core.common.sounds import Sound
from tests.room_scenario import RULES_ONLY, RoomScenario


def create_room(**settings):
    return RoomScenario(model=RULES_ONLY, **settings)


def start_visit(**settings):
    return create_room(lux=0, **settings).enter_room(lux=120)


def start_radar_visit(**settings):
    scenario = create_room(**settings).set_sensors(presence=0, motion=0).wait(60)
    return scenario.set_sensors(presence=1).enter_room().play_sounds("handling")


def get_delay_s(scenario, event_type="alert"):
    event = scenario.get_events(event_type)[0]
    return event.time - event.incident.since


class TestSensedFallInPause:
    def test_alerts_at_once_without_a_check_in(self):
        scenario = create_room(speaker=True).submit(SetMode(Mode.PAUSE, HOUR))
        assert scenario.submit(Signalled(Signal.FALL, "radar", "on")).get_kinds() == ["fall"]
        assert scenario.wait(minutes=75).get_kinds() == ["fall"]
        assert not scenario.get_events("check_in")


class TestFallThenCall:
    def test_alerts_at_once_without_a_check_in(self):
        scenario = start_visit(speaker=True).play_sounds("fall", "help", gap_s=0)
        assert (scenario.get_kinds(), scenario.get_kinds("check_in")) == (["fall"], [])


class TestRepeatedCalls:
    @pytest.mark.parametrize(
        ("gap_s", "expected"), [(0.2, []), (1, ["distress"]), (175, ["distress"]), (185, [])]
    )
    def test_needs_two_separate_calls_within_three_minutes(self, gap_s, expected):
        scenario = create_room().play_sounds("help", gap_s=gap_s).play_sounds("help")
        assert scenario.get_kinds() == expected

    def test_incident_dates_from_the_first_call(self):
        scenario = create_room()
        called_at = scenario.now
        assert scenario.play_sounds("help", "help").get_latest_incident().since == called_at

    def test_call_counts_by_its_peak_score(self):
        scenario = create_room()
        for peak_score in 0.45, 0.9, 0.9:
            assert not scenario.get_kinds()
            scenario.submit(SoundStarted(Sound.HELP, 0.4)).wait(1)
            scenario.submit(SoundEnded(Sound.HELP, peak_score)).wait(9)
        assert scenario.get_kinds() == ["distress"]

    @pytest.mark.parametrize(
        ("create", "background", "call_count"),
        [(start_visit, "music", 2), (start_visit, "speech", 3), (create_room, "speech", 4)],
    )
    def test_sustained_speech_raises_the_call_count(self, create, background, call_count):
        scenario = create().start_sound(background).wait(60)
        assert not scenario.play_sounds(*["help"] * (call_count - 1)).get_kinds()
        assert scenario.play_sounds("help").get_kinds() == ["distress"]

    def test_background_calls_raise_the_call_count_only_in_an_empty_room(self):
        scenario = create_room(lux=0).run_visits(1, lux=120)
        for _ in range(5):
            scenario.repeat_sounds("help", interval_s=1200, minutes=60).run_visits(1, lux=120)
        assert not scenario.play_sounds("help", "help").wait(minutes=15).get_kinds()
        scenario.enter_room(lux=120).play_sounds("help", "help")
        assert scenario.get_kinds() == ["distress"]

    def test_one_footstep_in_the_check_in_does_not_remove_calls_outside_a_visit(self):
        scenario = create_room(speaker=True).play_sounds("help", "help").wait(15)
        scenario.play_sounds("footsteps").wait(20).play_sounds("help", "help")
        assert scenario.wait(minutes=10).get_kinds() == ["distress"]


class TestEarlyCheckIn:
    @pytest.mark.parametrize(
        ("sound", "fall_wait_s", "expected_s"),
        [("fall", None, 45), ("help", None, 45), ("fall", 60, 15), ("fall", 20, 0)],
    )
    def test_check_in_fits_within_the_wait(self, sound, fall_wait_s, expected_s):
        scenario = start_visit(speaker=True, fall_wait_s=fall_wait_s).play_sounds(sound)
        assert get_delay_s(scenario.wait(120), "check_in") == pytest.approx(expected_s, abs=1)
        assert get_delay_s(scenario) == pytest.approx(expected_s + 45, abs=1)

    @pytest.mark.parametrize("sound", ["fall", "help"])
    def test_upright_sound_postpones_the_check_in_until_before_the_timeout(self, sound):
        scenario = start_visit(speaker=True).play_sounds(sound, "footsteps", gap_s=10)
        assert get_delay_s(scenario.wait(minutes=10), "check_in") == pytest.approx(510, abs=1)


class TestFallAndCall:
    @pytest.mark.parametrize(
        ("sounds", "expected_kind", "expected_s"),
        [
            (["fall"], "fall", 255),
            (["fall", "cough", "cough"], "fall", 255),
            (["fall", "handling", "handling"], "fall", 555),
            (["help"], "distress", 555),
        ],
    )
    def test_timeout_is_shorter_for_a_fall_then_stillness(self, sounds, expected_kind, expected_s):
        scenario = start_visit().play_sounds(*sounds, gap_s=9).wait(minutes=10)
        assert scenario.get_kinds() == [expected_kind]
        assert get_delay_s(scenario) == pytest.approx(expected_s, abs=1)

    @pytest.mark.parametrize("fall_wait_s", [20, 600])
    def test_configured_wait_replaces_both_timeouts(self, fall_wait_s):
        for sounds in ["fall"], ["fall", "footsteps"]:
            scenario = start_visit(fall_wait_s=fall_wait_s).play_sounds(*sounds, gap_s=6)
            assert get_delay_s(scenario.wait(minutes=11)) == pytest.approx(fall_wait_s, abs=1)

    def test_repeated_impacts_do_not_postpone_the_first(self):
        scenario = start_visit().repeat_sounds("fall", interval_s=5, minutes=4.6)
        assert scenario.get_kinds() == ["fall"]
        assert len(scenario.room.snapshot()["pending"]) <= 20

    @pytest.mark.parametrize(
        ("observation", "expected"),
        [
            (SoundEnded(Sound.FALL, 0.5), False),
            (SoundEnded(Sound.FALL, 0.9), True),
            (MicrophoneState(Fault.STALLED), True),
        ],
    )
    def test_fall_counts_unless_its_peak_is_known_to_be_low(self, observation, expected):
        scenario = start_visit().submit(SoundStarted(Sound.FALL, 0.4)).wait(1).submit(observation)
        assert ("fall" in scenario.restart().wait(minutes=10).get_kinds()) is expected

    @pytest.mark.parametrize(("lead_s", "expected"), [(20, ["fall"]), (120, [])])
    def test_impact_before_a_visit_counts_only_within_the_entry_window(self, lead_s, expected):
        scenario = create_room(lux=0).play_sounds("fall", gap_s=lead_s).set_sensors(light=120)
        assert scenario.play_sounds("handling", "handling").wait(minutes=10).get_kinds() == expected

    @pytest.mark.parametrize(("delay_s", "expected"), [(15, ["fall"]), (180, [])])
    def test_impact_after_an_exit_counts_only_within_the_exit_margin(self, delay_s, expected):
        scenario = start_visit().flush_and_wash().leave_room(lux=0).wait(delay_s)
        assert scenario.play_sounds("fall").wait(minutes=11).get_kinds() == expected

    def test_call_after_an_alert_survives_its_dismissal(self):
        scenario = start_visit().play_sounds("fall").wait(minutes=5).play_sounds("help")
        scenario.submit(Resolve("Kim", false_alarm=True))
        assert scenario.wait(minutes=10).get_kinds() == ["fall", "distress"]

    def test_fall_just_after_a_resolution_alerts(self):
        scenario = start_visit().play_sounds("fall").wait(minutes=15).submit(Resolve("Kim"))
        assert scenario.wait(5).play_sounds("toilet_flush", "fall").wait_for_alert() < 10

    def test_dismissing_a_long_stay_does_not_cancel_an_unreported_fall(self):
        scenario = start_radar_visit().repeat_sounds("handling", interval_s=60, minutes=68)
        scenario.play_sounds("fall").wait(minutes=2)
        assert scenario.get_kinds()[0] == "long_stay"
        scenario.submit(Resolve("Kim", scenario.get_events("alert")[0].incident.id, True))
        assert "fall" in scenario.wait(minutes=8).get_kinds()


class TestStillness:
    @pytest.mark.parametrize(
        ("act", "expected_minutes"),
        [
            (
                lambda s: (
                    s.set_sensors(motion=1).set_sensors(motion=0).wait(5).set_sensors(motion=1)
                ),
                30,
            ),
            (lambda s: s.set_sensors(presence=0).wait(5).set_sensors(presence=1), 30),
            (lambda s: s.play_sounds("cough", "cough"), 30),
            (lambda s: s.play_sounds("handling"), 30),
            (lambda s: s.start_sound("shower"), 30),
            (lambda s: s.play_sounds("handling", "handling"), 40),
            (lambda s: s.play_sounds("toilet_flush"), 40),
            (lambda s: s.play_sounds("tap", duration_s=45), 40.7),
        ],
        ids=["motion", "dropout", "coughs", "one_sound", "shower", "activity", "flush", "tap_off"],
    )
    def test_only_ordinary_activity_restarts_the_timeout(self, act, expected_minutes):
        scenario = start_radar_visit()
        started_at = scenario.now
        act(scenario.wait(minutes=10)).wait(minutes=32)
        (alert,) = scenario.get_events("alert")
        assert (alert.time - started_at) / 60 == pytest.approx(expected_minutes, abs=0.5)

    def test_timeout_starts_when_the_radar_turns_on_in_an_empty_room(self):
        scenario = create_room().set_sensors(presence=0).wait(hours=1).set_sensors(presence=1)
        assert scenario.wait_for_alert() == pytest.approx(30, abs=0.2)

    @pytest.mark.parametrize(
        "sounds", [("tap", "footsteps", "toilet_flush"), ("toilet_flush", "footsteps", "door")]
    )
    def test_activity_before_a_silent_collapse_does_not_overrule_the_radar(self, sounds):
        scenario = start_radar_visit().wait(60).play_sounds(*sounds, gap_s=5)
        assert scenario.wait_for_alert(timeout_minutes=80) < 31

    def test_dismissed_radar_raises_two_alerts_at_most(self):
        scenario = start_radar_visit()
        for _ in range(6):
            scenario.wait(minutes=35).submit(Resolve("Kim", false_alarm=True))
        assert scenario.get_kinds() == ["no_movement"] * 2

    @pytest.mark.parametrize(("is_inside", "expected"), [(True, ["no_movement"]), (False, [])])
    def test_closed_door_counts_only_with_activity_behind_it(self, is_inside, expected):
        scenario = create_room(lux=0).set_sensors(door=1).wait(60).set_sensors(door=0)
        scenario.enter_room(lux=120).flush_and_wash()
        if not is_inside:
            scenario.set_sensors(door=1).leave_room(lux=0).set_sensors(door=0).wait(40)
        assert scenario.play_sounds("handling").wait(hours=1).get_kinds() == expected

    @pytest.mark.parametrize(("empty_minutes", "expected"), [(15, ["no_movement"]), (41, [])])
    def test_co2_rise_counts_only_soon_after_a_visit(self, empty_minutes, expected):
        scenario = create_room(co2=True).enter_room().play_sounds("handling")
        scenario.co2_rate = 0
        scenario.wait(minutes=empty_minutes).co2_rate = 60
        assert scenario.wait(minutes=25).get_kinds() == expected


class TestLongStay:
    def test_alerts_at_the_limit_and_again_twenty_minutes_after_a_resolution(self):
        scenario = start_visit().repeat_sounds("handling", interval_s=60, minutes=70)
        assert str(scenario.get_latest_incident().reason).startswith("Someone came in 70 minutes")
        scenario.submit(Resolve("Kim")).repeat_sounds("handling", interval_s=60, minutes=18)
        assert scenario.get_kinds() == ["long_stay"]
        scenario.repeat_sounds("handling", interval_s=60, minutes=4)
        assert scenario.get_kinds() == ["long_stay"] * 2

    def test_open_alert_covers_the_long_stay_of_its_visit(self):
        scenario = start_visit().play_sounds("help", "help")
        scenario.repeat_sounds("handling", interval_s=60, minutes=74)
        assert scenario.get_kinds() == ["distress"]
