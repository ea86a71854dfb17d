"""Environment sensors: units, faults, real logs and calibration."""

import gzip
from random import Random

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.common.observations import Reading, Resolve, Sensor
from earshot_core.common.settings import Settings
from earshot_core.occupancy.calibration import calibrate
from earshot_core.occupancy.logistic import Logistic
from earshot_core.pipeline import RoomPipeline
from model_tools.playback import by_time, play
from tests import room_scenario
from tests.room_scenario import START, RoomScenario

READINGS_MODEL = room_scenario.SHIPPED_MODEL.occupancy.readings


@pytest.mark.parametrize("separable", [False, True])
def test_logistic_fit_agrees_with_scikit_learn(separable):
    rng = np.random.default_rng(0)
    rows, counts = rng.normal(size=(500, 3)) * [1, 30, 0.1] + [0, 400, 0], rng.uniform(0.5, 2, 500)
    truth = rows[:, 0] + (rows[:, 1] - 400) / 30 + rng.normal(size=500) * (not separable) > 0
    actual = Logistic(0, dict.fromkeys("abc", 0)).fit(rows, truth, counts, l2_penalty=0.1)
    expected = LogisticRegression(C=10, solver="newton-cholesky", tol=1e-10).fit(
        rows, truth, counts
    )
    assert [actual.bias, *actual.weights.values()] == pytest.approx(
        [*expected.intercept_, *expected.coef_[0]], 1e-4
    )


@pytest.mark.parametrize(
    ("sensor", "state", "unit", "value"),
    [
        ("temperature", "293.15", "K", 20),
        ("co2", "0.08", "%", 800),
        ("co2", "8e5", "ppb", 800),
        ("light", "10", "fc", 107.64),
    ],
)
def test_units_are_converted(sensor, state, unit, value):
    assert Reading.of_state(Sensor(sensor), state, unit).value == pytest.approx(value)


def get_fault(scenario, sensor):
    return next(
        (entity.fault for entity in scenario.room.view.faulty_sensors if entity.sensor == sensor),
        None,
    )


@pytest.mark.parametrize(
    ("state", "expected_fault"),
    [("unavailable", "unavailable"), ("65535", "absurd"), ("nan", "absurd")],
)
def test_fault_is_reported_until_a_valid_reading(state, expected_fault):
    scenario = RoomScenario().submit(Reading.of_state(Sensor.CO2, state))
    assert get_fault(scenario, "co2") == expected_fault
    assert not get_fault(scenario.set_sensors(co2=600), "co2")


def test_stuck_sensors_are_excluded():
    scenario = RoomScenario(lux=0).set_sensors(co2=1900, motion=1)
    for _ in range(5):
        scenario.enter_room(lux=120).flush_and_wash().leave_room(lux=0).wait(hours=2).set_sensors(
            co2=1900, motion=1
        )
    assert (
        get_fault(scenario, "co2"),
        get_fault(scenario, "motion"),
        get_fault(scenario, "light"),
    ) == (
        "stuck",
        "stuck",
        None,
    )
    assert not scenario.room.view.incidents
    assert "motion" not in scenario.enter_room().room.view.evidence
    assert not get_fault(scenario.set_sensors(motion=0), "motion")


def get_occupied_spans(readings):
    """The logs have no audio, so each alert that a lit room raises is resolved at once."""
    room, edges = RoomPipeline(room_scenario.SHIPPED_MODEL, Settings(expect_visits=False)), []
    readings.sort(key=by_time)
    for event in play(room, readings, readings[-1][0]):
        events = (
            room.process(event.time, [Resolve("A carer")]) if event.type == "alert" else [event]
        )
        edges += [one.time for one in events if not one.incident]
    return list(zip(edges[::2], edges[1::2], strict=False))


def test_real_daylight_does_not_hold_a_room_occupied(bathrooms):
    logs = {
        sensor: np.loadtxt(bathrooms / f"Bathroom_{file}.csv")
        for sensor, file in (
            (Sensor.LIGHT, "Brightness"),
            (Sensor.HUMIDITY, "Humidity"),
            (Sensor.TEMPERATURE, "Temperature"),
        )
    }
    spans = get_occupied_spans(
        [(at, Reading(s, value)) for s, log in logs.items() for at, value in log.tolist()]
    )
    # Daylight reaches 1,740 lux.
    assert len(logs[Sensor.LIGHT]) > 9000
    assert sum(end - at for at, end in spans) < 89 * HOUR / 2
    assert max((end - at for at, end in spans), default=0) < HOUR


def test_real_humidity_does_not_hold_a_room_occupied(bathrooms):
    with gzip.open(bathrooms / "ecoshower_3.csv.gz") as file:
        log = np.loadtxt(file, delimiter=",", skiprows=1)[:, :4].tolist()
    readings = [
        (at, Reading(s, v))
        for at, _, *values in log
        for s, v in zip((Sensor.HUMIDITY, Sensor.TEMPERATURE), values, strict=True)
    ]
    assert any(shower for _, shower, *_ in log)
    assert not get_occupied_spans(readings)


def test_steam_does_not_delay_the_end_of_a_shower():
    scenario = (
        RoomScenario(lux=0)
        .set_sensors(humidity=50)
        .enter_room(lux=120)
        .play_sounds("shower", duration_s=300)
    )
    assert not scenario.set_sensors(humidity=95).leave_room(lux=0).wait(30).is_occupied


def simulate_lamp_left_on(seed):
    """Only CO2 indicates occupancy, so the shipped weights are wrong for this home."""
    rng, readings, visits, ppm = Random(seed), [], [], 500.0
    for minute in range(6 * 24 * 60):
        at, inside = START + 60 * minute, minute % 180 < 12
        visits += [(at, at + 12 * MINUTE)] * (minute % 180 == 0)
        ppm += 20 * inside - 0.05 * (ppm - 500)
        readings += [
            (at, Reading(Sensor.CO2, rng.gauss(ppm, 5))),
            (at, Reading(Sensor.LIGHT, 100.0 * (minute % 1440 > 30))),
        ]
    return readings, visits, [(START, readings[-1][0])]


def test_calibration_is_kept_only_if_it_is_better():
    readings, visits, listening = simulate_lamp_left_on(0)
    fitted = calibrate(READINGS_MODEL, READINGS_MODEL, readings, visits, [], listening)
    assert fitted.predict({"lit": 1}) < 0.4 < 0.8 < READINGS_MODEL.predict({"lit": 1})
    assert fitted.predict({"lit": 1, "co2_rising": 1}) > 0.8
    assert not calibrate(READINGS_MODEL, fitted, simulate_lamp_left_on(1)[0], visits, [], listening)
    assert not calibrate(READINGS_MODEL, READINGS_MODEL, readings, visits[:1], [], listening)
    assert not calibrate(READINGS_MODEL, READINGS_MODEL, readings, visits, [], [])


def test_calibration_can_use_motion_history():
    readings, visits, _ = simulate_lamp_left_on(0)
    moved = [
        (at + 60 * m + 30 * off, Reading(Sensor.MOTION, 1.0 - off))
        for at, _ in visits
        for m in (3, 6, 9)
        for off in (0, 1)
    ]
    fitted = calibrate(
        READINGS_MODEL, READINGS_MODEL, sorted(readings + moved, key=by_time), [], [], []
    )
    assert fitted.predict({"lit": 1}) < 0.4


@pytest.mark.parametrize("bias", [-40, 40])
def test_no_calibration_can_start_a_visit_or_hide_a_collapse(bias):
    scenario = RoomScenario(lux=0)
    scenario.room.calibrate(Logistic(bias, READINGS_MODEL.weights))
    assert not scenario.restart().play_sounds("handling").wait(minutes=5).is_occupied
    assert scenario.enter_room(lux=120).wait_for_alert() < 10


@pytest.mark.parametrize("levels", [(100, 250, 170), (400, 650, 520)])
def test_cloud_is_not_a_lamp_switch(levels):
    daylight, lit, clouded = levels
    scenario = RoomScenario(lux=daylight).enter_room(lux=lit).wait(40)
    assert scenario.set_sensors(light=clouded).wait_for_alert() < 15


def test_automatic_water_shutoff_is_not_activity():
    scenario = (
        RoomScenario(lux=0).enter_room(lux=120).start_sound("shower").wait(90).play_sounds("fall")
    )
    scenario.wait_for_alert()
    activity_at = scenario.room.view.last_activity_at
    assert scenario.end_sound("shower").wait(minutes=10).room.view.last_activity_at == activity_at


@pytest.mark.parametrize("seconds", [60, 100])
def test_water_shutoff_and_a_lamp_timer_do_not_end_an_alert(seconds):
    scenario = RoomScenario(lux=0).enter_room(lux=120).start_sound("shower")
    scenario.wait_for_alert()
    scenario.end_sound("shower").wait(seconds).set_sensors(light=0).wait(minutes=10)
    assert not scenario.get_events("resolved")


def test_any_radar_shows_presence_and_a_faulty_one_is_named():
    def read_radar(name, value):
        return Reading(Sensor.PRESENCE, value, entity=name)

    scenario = RoomScenario().submit(read_radar("basin", 0.0), read_radar("bath", 0.0)).wait(60)
    scenario.submit(read_radar("basin", 1.0)).enter_room().submit(
        read_radar("bath", 1.0), read_radar("basin", None)
    )
    assert scenario.wait(minutes=2).room.view.evidence["radar"] > 0
    assert [entity.entity for entity in scenario.room.view.faulty_sensors] == ["basin"]
    assert "radar" not in scenario.submit(read_radar("bath", 0.0)).room.view.evidence


def test_light_sensor_dropout_is_not_a_lamp_switch():
    def read_light(name, lux):
        return Reading(Sensor.LIGHT, lux, entity=name)

    scenario = (
        RoomScenario()
        .submit(read_light("lamp", 0.0), read_light("window", 2.0))
        .wait(60)
        .submit(read_light("lamp", 200.0))
    )
    assert scenario.enter_room().submit(read_light("lamp", None)).room.view.evidence["light_on"] > 0


def test_stuck_radar_is_excluded_and_the_next_visit_ends_its_alert():
    scenario = (
        RoomScenario(lux=0)
        .set_sensors(presence=0)
        .wait(60)
        .set_sensors(presence=1)
        .enter_room(lux=120)
        .wait(hours=5)
    )
    assert (get_fault(scenario, "presence"), scenario.get_kinds()) == ("stuck", ["no_movement"])
    assert (
        scenario.run_visits(3, lux=120).get_kinds("resolved")
        == scenario.get_kinds()
        == ["no_movement"]
    )
