"""When visits start and end."""

import pytest

from earshot_core.common.observations import Mode, Reading, Sensor, SetMode
from earshot_core.common.sounds import Sound
from tests.room_scenario import RULES_ONLY, RoomScenario


def test_ordinary_visit_starts_and_ends_by_sound_alone():
    scenario = RoomScenario().enter_room()
    assert scenario.is_occupied
    scenario.flush_and_wash().leave_room().wait(30)
    assert not scenario.is_occupied
    assert [event.type for event in scenario.wait(hours=3).events] == [
        "visit_started",
        "visit_ended",
    ]


@pytest.mark.parametrize("sound", Sound)
def test_one_sound_starts_no_visit(sound):
    assert not RoomScenario(lux=0, co2=True).play_sounds(sound).wait(hours=1).events


def test_television_is_neither_a_visit_nor_activity():
    scenario = RoomScenario().repeat_sounds("speech", "speech", "music", interval_s=10, minutes=60)
    assert not scenario.events
    assert not scenario.room.view.last_activity_at


def test_flush_that_sensors_contradict_starts_no_visit():
    scenario = (
        RoomScenario(lux=0)
        .set_sensors(presence=0)
        .play_sounds("toilet_flush", duration_s=7)
        .play_sounds("tap", duration_s=30)
    )
    assert not scenario.wait(hours=1).events


def test_silence_alone_ends_a_visit_late():
    assert RoomScenario(model=RULES_ONLY).enter_room().wait(minutes=13).is_occupied


def test_entry_sounds_are_not_an_exit():
    assert RoomScenario().play_sounds("door", "footsteps", "door").wait(minutes=2).is_occupied


def test_lamp_off_ends_a_visit():
    scenario = RoomScenario(lux=0).enter_room(lux=45).flush_and_wash().leave_room(lux=0, sounds=())
    assert not scenario.wait(30).is_occupied


def test_lamp_is_detected_in_daylight():
    scenario = RoomScenario(lux=200).enter_room(lux=350).flush_and_wash()
    assert scenario.room.view.evidence["light_on"]
    assert not scenario.leave_room(lux=205, sounds=()).wait(minutes=2).is_occupied


def test_sunrise_and_clouds_start_no_visit():
    scenario = RoomScenario(lux=0)
    for lux in (1, 4, 12, 30, 80, 200, 600, 150, 900, 300, 1700):
        scenario.set_sensors(light=lux).wait(minutes=10)
    assert not scenario.events


def test_cloud_does_not_end_a_visit():
    assert RoomScenario(lux=900).enter_room().set_sensors(light=200).wait(minutes=5).is_occupied


def test_lamp_left_on_raises_no_alert():
    scenario = RoomScenario(lux=0).enter_room(lux=120).flush_and_wash().leave_room().wait(hours=3)
    assert not scenario.is_occupied
    assert not scenario.get_kinds()


@pytest.mark.parametrize("lux", [0, 120], ids=["in the dark", "light left on"])
def test_co2_detects_an_unheard_exit(lux):
    scenario = RoomScenario(lux=0, co2=True)
    for _ in range(3):
        scenario.enter_room(lux=120).wait(minutes=3).flush_and_wash().leave_room(lux=0).wait(
            hours=2
        )
    scenario.enter_room(lux=lux).wait(minutes=2).flush_and_wash().leave_room(sounds=()).wait(
        hours=2
    )
    assert not scenario.is_occupied
    assert not scenario.get_kinds()


def test_hall_sounds_raise_no_alert_and_record_no_visit():
    scenario = RoomScenario(lux=0, co2=True)
    for _ in range(3):
        scenario.enter_room(lux=120).wait(minutes=3).flush_and_wash().leave_room(lux=0).wait(
            hours=2
        )
    for _ in range(10):
        scenario.play_sounds("door", "footsteps").wait(minutes=4).play_sounds("handling").wait(
            minutes=50
        )
    assert not scenario.get_kinds()
    assert len(scenario.room.journal.visits) == 3


def test_cistern_refill_starts_no_visit():
    scenario = (
        RoomScenario()
        .enter_room()
        .play_sounds("toilet_flush", duration_s=6)
        .leave_room()
        .play_sounds("tap", duration_s=70)
    )
    assert not scenario.wait(hours=2).is_occupied
    assert len(scenario.get_events("visit_started")) == 1


def test_closed_door_outweighs_exit_sounds():
    scenario = (
        RoomScenario()
        .set_sensors(door=1)
        .wait(minutes=5)
        .set_sensors(door=0)
        .enter_room()
        .flush_and_wash()
    )
    assert scenario.play_sounds("footsteps", "door").wait(minutes=3).is_occupied
    assert not scenario.set_sensors(door=1).wait(minutes=2).is_occupied


def test_motion_elsewhere_ends_a_visit_unless_there_are_visitors():
    def stays_occupied(scenario):
        scenario.set_sensors(motion_elsewhere=0).enter_room().flush_and_wash().wait(20)
        return scenario.set_sensors(motion_elsewhere=1).is_occupied

    assert not stays_occupied(RoomScenario())
    assert stays_occupied(RoomScenario().submit(SetMode(Mode.VISITORS, 3600)))


def test_humidity_and_temperature_start_no_visit():
    scenario = RoomScenario().set_sensors(humidity=50, temperature=20).wait(minutes=2)
    assert not scenario.set_sensors(humidity=60, temperature=21).wait(5).is_occupied


@pytest.mark.parametrize(
    ("sensor", "state", "value"),
    [
        ("light", "12.5", 12.5),
        ("light", "on", 200),
        ("light", "65534", 0),
        ("light", "unavailable", None),
        ("co2", "nan", None),
        ("co2", "65535", None),
        ("door", "ON", 1),
        ("person", "Day centre", 0),
        ("person", "unknown", None),
    ],
)
def test_states_become_readings(sensor, state, value):
    assert Reading.of_state(Sensor(sensor), state).value == value


def test_fahrenheit_is_converted():
    assert Reading.of_state(Sensor.TEMPERATURE, "68", "°F").value == pytest.approx(20)
