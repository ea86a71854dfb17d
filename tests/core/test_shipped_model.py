"""The shipped detection model, on scenarios that it was not fitted to."""

import pytest

from earshot_core.common.observations import Answer, Mode, Reading, Resolve, Sensor, SetMode
from tests.room_scenario import RULES_ONLY, SHIPPED_MODEL, RoomScenario

SENSOR_SETS = ["light", "light co2", "light presence motion_elsewhere", "light motion door"]


class InstrumentedRoom(RoomScenario):
    """A room with error-free sensors, after `visit_count` ordinary visits."""

    def __init__(self, sensors, visit_count=7, **settings):
        self._sensors = sensors.split()
        super().__init__(lux=0 if "light" in sensors else None, co2="co2" in sensors, **settings)
        self.set_installed_sensors(presence=0, motion=0, motion_elsewhere=0, door=1).wait(
            60
        ).run_visits(visit_count)

    def set_installed_sensors(self, **values):
        return self.set_sensors(
            **{name: value for name, value in values.items() if name in self._sensors}
        )

    def enter_room(self, lux=None):
        self.set_installed_sensors(motion_elsewhere=1).wait(5).set_installed_sensors(
            light=120, presence=1, motion=1, door=0
        )
        return (
            super()
            .enter_room()
            .set_installed_sensors(motion_elsewhere=0, motion=0)
            .play_sounds("handling")
        )

    def leave_room(self, lux=None, sounds=("footsteps", "door")):
        self.set_installed_sensors(motion=1).play_sounds(*sounds).set_installed_sensors(
            door=1, light=0, motion_elsewhere=1
        ).co2_rate = 0
        return self.wait(30).set_installed_sensors(presence=0, motion=0, motion_elsewhere=0)


@pytest.mark.parametrize("sensors", [*SENSOR_SETS, ""])
@pytest.mark.parametrize("visit_count", [0, 7])
def test_fall_without_recovery_alerts_once_with_its_reason(sensors, visit_count):
    scenario = InstrumentedRoom(sensors, visit_count).enter_room().play_sounds("fall")
    assert scenario.wait_for_alert() < 5
    assert scenario.wait(hours=3).get_kinds() == ["fall"]
    assert "A fall was heard" in str(scenario.get_events("alert")[0].incident.reason)


@pytest.mark.parametrize("sensors", [*SENSOR_SETS, ""])
@pytest.mark.parametrize("visit_count", [0, 7])
def test_silent_collapse_alerts_once_and_stays_open(sensors, visit_count):
    scenario = InstrumentedRoom(sensors, visit_count).enter_room()
    assert 3 < scenario.wait_for_alert() < 15
    assert (scenario.wait(hours=3).get_kinds(), scenario.get_kinds("resolved")) == (
        ["no_movement"],
        [],
    )


@pytest.mark.parametrize(
    ("sensors", "expected_reason"),
    [
        ("light presence", "the radar shows"),
        ("light door", "the door is still closed"),
        ("light co2", "CO2 shows"),
        ("light", "the light is still on"),
        ("", "nothing shows that they have left"),
    ],
)
def test_reason_names_the_presence_sensor(sensors, expected_reason):
    scenario = (
        InstrumentedRoom(sensors, model=RULES_ONLY if "co2" in sensors else SHIPPED_MODEL)
        .enter_room()
        .wait(minutes=31)
    )
    assert expected_reason in str(scenario.get_events("alert")[0].incident.reason)


@pytest.mark.parametrize("sensors", SENSOR_SETS)
@pytest.mark.parametrize("sounds", [("knock", "speech"), ("distress",), ("knock",)])
def test_repeated_vocalization_raises_distress(sensors, sounds):
    scenario = (
        InstrumentedRoom(sensors).enter_room().repeat_sounds(*sounds, interval_s=15, minutes=4.5)
    )
    assert scenario.get_kinds() == ["distress"]
    assert "keeps being heard" in str(scenario.get_events("alert")[0].incident.reason)


@pytest.mark.parametrize("sensors", SENSOR_SETS)
def test_impact_followed_by_an_ordinary_visit_raises_no_alert(sensors):
    scenario = (
        InstrumentedRoom(sensors)
        .enter_room()
        .play_sounds("fall")
        .wait(45)
        .flush_and_wash()
        .leave_room()
        .wait(hours=1)
    )
    assert not scenario.get_kinds()


@pytest.mark.parametrize("sensors", SENSOR_SETS)
def test_twelve_minute_shower_raises_no_alert(sensors):
    scenario = (
        InstrumentedRoom(sensors)
        .enter_room()
        .start_sound("shower")
        .repeat_sounds("splash", interval_s=90, minutes=12)
    )
    scenario.end_sound("shower").repeat_sounds(
        "handling", interval_s=40, minutes=4
    ).leave_room().wait(hours=1)
    assert not scenario.get_kinds()


@pytest.mark.parametrize("seconds", [60, 180, 300])
@pytest.mark.parametrize("sensors", ["light presence", "light co2"])
def test_lamp_timeout_does_not_hide_a_collapse(sensors, seconds):
    scenario = InstrumentedRoom(sensors, 0).enter_room().wait(seconds).set_sensors(light=0)
    assert scenario.wait(minutes=18).get_kinds() == ["no_movement"]


def test_co2_alone_detects_an_unheard_entry():
    scenario = InstrumentedRoom("light co2")
    scenario.co2_rate = 20
    assert scenario.wait_for_alert() < 40


@pytest.mark.parametrize("error_ppm", [-250, 300, 3000])
def test_co2_outlier_does_not_change_the_alert_time(error_ppm):
    scenario, reference = (InstrumentedRoom("light co2").enter_room().wait(210) for _ in range(2))
    scenario.submit(Reading(Sensor.CO2, 670.0 + error_ppm))
    assert scenario.wait_for_alert() == pytest.approx(reference.wait_for_alert(), abs=1)


def test_running_shower_is_not_activity():
    scenario = InstrumentedRoom("light co2").enter_room()
    for _ in range(28):  # the sound model drops the label, and reports splashes
        scenario.start_sound("shower").wait(30).play_sounds("splash").wait(25).end_sound(
            "shower"
        ).wait(3)
    assert scenario.get_kinds() == ["no_movement"]
    assert "shower" in str(scenario.get_events("alert")[0].incident.reason)


@pytest.mark.parametrize("radio", [("speech",), ("speech", "speech", "music")])
def test_radio_is_not_activity(radio):
    assert (
        InstrumentedRoom("light co2")
        .enter_room()
        .repeat_sounds(*radio, interval_s=8, minutes=20)
        .get_kinds()
    )


def test_long_stay_alerts_despite_activity():
    scenario = InstrumentedRoom("light").enter_room()
    scenario.repeat_sounds("handling", "footsteps", "tooth_brushing", interval_s=30, minutes=72)
    assert scenario.get_kinds() == ["long_stay"]


@pytest.mark.parametrize("sensors", SENSOR_SETS)
def test_alert_ends_only_after_the_exit(sensors):
    scenario = InstrumentedRoom(sensors).enter_room().play_sounds("fall").wait(minutes=30)
    assert not scenario.enter_room().play_sounds("speech").wait(10).get_events("resolved")
    assert scenario.leave_room().wait(minutes=5).get_kinds("resolved") == ["fall"]


@pytest.mark.parametrize("mode", [Mode.AWAY, Mode.VISITORS])
def test_away_and_visitors_do_not_suppress_a_fall(mode):
    assert (
        RoomScenario()
        .submit(SetMode(mode, 86400))
        .enter_room()
        .play_sounds("fall")
        .wait_for_alert()
        < 5
    )


def test_dismissed_alert_in_an_empty_room_stays_closed():
    scenario = (
        InstrumentedRoom("light")
        .enter_room()
        .wait(minutes=15)
        .submit(Resolve("A carer", false_alarm=True))
    )
    assert scenario.wait(hours=3).get_kinds() == ["no_movement"]


def test_detection_continues_after_a_false_alarm_while_the_radar_is_on():
    scenario = (
        InstrumentedRoom("light presence")
        .enter_room()
        .wait(minutes=15)
        .submit(Resolve("A", false_alarm=True))
    )
    assert 3 < scenario.wait_for_alert() <= 30.5


def test_dismissal_does_not_cancel_a_later_fall():
    scenario = (
        InstrumentedRoom("light")
        .enter_room()
        .wait(minutes=15)
        .play_sounds("handling", "footsteps", "fall")
        .wait(9)
    )
    scenario.submit(Resolve("First", scenario.get_events("alert")[0].incident.id, false_alarm=True))
    assert scenario.wait(minutes=10).get_kinds() == ["no_movement", "fall"]


class TestWithASpeaker:
    @pytest.fixture
    def scenario(self):
        scenario = InstrumentedRoom("light", speaker=True).enter_room().play_sounds("fall").wait(50)
        assert scenario.get_kinds("check_in") == ["fall"]
        return scenario

    def answer(self, scenario, fine):
        return scenario.submit(Answer(scenario.get_events("check_in")[-1].incident.id, fine))

    def test_unanswered_check_in_alerts_within_two_minutes(self, scenario):
        assert scenario.wait_for_alert() < 1

    def test_negative_answer_alerts_at_once(self, scenario):
        assert self.answer(scenario, fine=False).get_kinds() == ["fall"]

    def test_fine_answer_cancels_the_fall_but_not_later_stillness(self, scenario):
        assert not self.answer(scenario, fine=True).wait(minutes=3).get_kinds()
        assert scenario.wait(minutes=15).get_kinds("check_in") == ["fall", "no_movement"]

    def test_late_answer_does_not_end_the_alert(self, scenario):
        assert not self.answer(scenario.wait(minutes=1), fine=True).get_events("resolved")

    def test_call_during_the_check_in_alerts_at_once(self, scenario):
        assert "fall" in scenario.wait(10).play_sounds("help").get_kinds()

    def test_recovery_cancels_the_check_in(self, scenario):
        assert (
            not scenario.play_sounds("footsteps")
            .wait(20)
            .flush_and_wash()
            .leave_room()
            .wait(hours=1)
            .get_kinds()
        )

    def test_one_footstep_only_postpones_the_alert(self, scenario):
        assert not scenario.play_sounds("footsteps").wait(minutes=2).get_kinds()
        assert scenario.wait_for_alert() < 7.5

    def test_speaker_output_is_not_activity(self, scenario):
        before = scenario.room.view.last_activity_at
        assert scenario.play_sounds("speech", "speech").room.view.last_activity_at == before
        assert scenario.wait_for_alert() < 1

    def test_check_in_does_not_delay_a_stillness_alert(self):
        asked, unasked = (
            InstrumentedRoom("light", speaker=has_speaker).enter_room().wait_for_alert()
            for has_speaker in (True, False)
        )
        assert asked <= unasked + 0.5
