"""The walk test, and the expected performance that it reports."""

import re
from itertools import combinations

import pytest

from earshot_core.common.observations import Reading, Sensor, SoundEnded, SoundStarted
from earshot_core.common.sounds import Sound
from earshot_core.diagnostics.walk_sensors import Step, check
from earshot_core.diagnostics.walk_test import WalkTest
from earshot_core.routine.expectation import best_addition, expectation
from earshot_core.routine.simulated import RESULTS
from tests.room_scenario import RoomScenario

STEP_TIMES = dict(zip(Step, (0, 20, 200, 210, 270), strict=True))


@pytest.mark.parametrize(
    ("sensor", "trace", "message"),
    [
        ("presence", {0: 0, 5: 1, 230: 0}, "It works."),
        ("presence", {0: 0, 5: 1, 60: 0, 201: 1, 230: 0}, "lost you after 40 seconds"),
        ("presence", {0: 0, 5: 1, 15: 0}, "did not see you where you sat"),
        ("presence", {0: 0}, "did not see you come in"),
        ("presence", {0: 1}, "still on 60 seconds after"),
        ("light", {0: 0, 5: 120, 220: 0}, "It works."),
        ("light", {0: 0, 5: 120, 140: 0}, "on a timer: it went off after 2 minutes"),
        ("light", {0: 0, 5: 120}, "did not notice the light go off"),
        ("light", {0: 400, 5: 420}, "did not notice the light come on"),
        ("motion", {0: 0, 5: 1, 60: 0}, "It works."),
        ("motion_elsewhere", {0: 1, 50: 0, 220: 1}, "It works."),
        ("motion_elsewhere", {0: 0, 202: 1}, "set off while you were inside"),
        ("motion_elsewhere", {0: 1}, "stayed on"),
        ("motion_elsewhere", {0: 0}, "did not see you come out"),
        ("door", {0: 1, 8: 0, 215: 1}, "It works."),
        ("door", {0: 0, 8: 1, 215: 0}, "reversed"),
        ("door", {0: 0}, "did not notice the door"),
        ("co2", {0: 500, 240: 560}, "It works."),
        ("co2", {0: 500}, "did not rise"),
        ("humidity", {0: None}, "unavailable"),
    ],
)
def test_sensor_check_names_the_problem(sensor, trace, message):
    is_ok, text = check(Sensor(sensor), "Its name", list(trace.items()), STEP_TIMES)
    assert message in str(text)
    assert is_ok == (message == "It works.")


def test_forecast_matches_the_alert_and_does_not_change_the_room():
    scenario = RoomScenario(lux=0).set_sensors(presence=0)
    walk = WalkTest(scenario.room, scenario.now, [Reading(Sensor.PRESENCE, 0.0)])
    submit = scenario.submit
    scenario.submit = lambda *observations: (
        walk.take(scenario.now, observations),
        submit(*observations),
    )[1]
    scenario.set_sensors(presence=1).enter_room(lux=120)
    walk.begin(Step.STILL, scenario.now, scenario.room)
    scenario.wait(minutes=3)
    walk.begin(Step.THUD, scenario.now, scenario.room)
    walk.take(scenario.now, [SoundStarted(Sound.FALL)])
    walk.take(scenario.now + 1, [SoundEnded(Sound.FALL)])
    scenario.wait(10)
    for step in Step.LEAVE, Step.FINISH:
        walk.begin(step, scenario.now, scenario.room)
    message = " ".join(str(result.text) for result in walk.results({"": "Radar"}))
    assert "heard the thud as a fall" in message
    assert "after the thud, it would have come" in message
    forecast = int(re.search(r"would have come after (\d+) minutes", message)[1])
    assert 3 + scenario.wait_for_alert() == pytest.approx(forecast, abs=2)
    assert scenario.get_kinds() == ["no_movement"]


def test_expectation_uses_a_subset_of_the_sensors_and_suggests_another():
    assert f"missed {RESULTS[''][1]:.0f}%" in str(expectation({Sensor.TEMPERATURE}))
    assert "nearest" in str(expectation({Sensor.HUMIDITY, Sensor.DOOR}))
    assert best_addition(set(Sensor)) is None
    for sensors in combinations(Sensor, 3):
        message = str(expectation(set(sensors)))
        figures, _, advice = message.partition("help most")
        assert "radar" not in (advice if Sensor.PRESENCE in sensors else figures)
