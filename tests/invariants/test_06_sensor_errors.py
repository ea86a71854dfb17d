"""Invariant 6: two errors never remove a clear alert, and one never removes a supported alert."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Sensor
from tests.invariants import actions, strategies
from tests.invariants.assertions import (
    CLEAR_EVENT_TIMEOUT_S,
    STILLNESS_TIMEOUT_S,
    TOLERANCE_S,
    assert_alert_stays_open,
    assert_called_within,
)
from tests.invariants.configuration import RULES_ONLY_MODEL, configure_property, with_each_model
from tests.invariants.emergencies import Emergency
from tests.invariants.home import RECOMMENDED_SENSORS, Home, Impact
from tests.invariants.scenario import RoomScenario

_EXIT_LIKE_ERRORS = {
    **{str(sound): actions.DetectedSound(sound, 4) for sound in strategies.UPRIGHT_SOUNDS},
    "door_sensor": actions.SpuriousPulse(Sensor.DOOR),
    "hall_sensor": actions.SpuriousPulse(Sensor.MOTION_ELSEWHERE),
    "light_sensor": actions.WrongLightReading(120),
    "radar": actions.RadarLoss(),
}


@with_each_model
@configure_property(15)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    floor_activity=strategies.floor_activity,
    data=st.data(),
)
def test_two_errors_do_not_remove_a_clear_alert(model_name, home, emergency, floor_activity, data):
    errors = data.draw(strategies.generate_error_pairs(home, 240), label="errors")
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    scenario.schedule(floor_activity + errors)
    assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S)
    assert_alert_stays_open(scenario, 8 * MINUTE)


@pytest.mark.parametrize("phase", ["pending", "alerting"])
@pytest.mark.parametrize(("first_error", "second_error"), list(combinations(_EXIT_LIKE_ERRORS, 2)))
def test_no_pair_of_exit_like_errors_removes_a_fall_alert(first_error, second_error, phase):
    # A closed door shows that she is inside, so the sensor is installed only where it errs.
    has_door_sensor = "door_sensor" in (first_error, second_error)
    sensors = RECOMMENDED_SENSORS | {Sensor.DOOR} if has_door_sensor else RECOMMENDED_SENSORS
    scenario = RoomScenario(RULES_ONLY_MODEL, Home(sensors, earlier_visit_count=0))
    onset_at = Emergency(Impact(0.75)).start(scenario)
    if phase == "alerting":
        assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S)
    scenario.schedule([(40, _EXIT_LIKE_ERRORS[first_error]), (55, _EXIT_LIKE_ERRORS[second_error])])
    assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S)
    assert_alert_stays_open(scenario, 4 * MINUTE)


@with_each_model
@configure_property(8)
@given(
    home=st.one_of(
        strategies.generate_homes({Sensor.PRESENCE, sensor}) for sensor in (Sensor.DOOR, Sensor.CO2)
    ),
    # A shut door shows someone inside only once there has been activity behind it.
    emergency=strategies.generate_emergencies(st.none(), activity_s=st.integers(45, 300)),
    delay_s=st.integers(0, 1500),
    data=st.data(),
)
def test_one_error_does_not_remove_a_stillness_alert_that_two_sensors_support(
    model_name, home, emergency, delay_s, data
):
    error = data.draw(strategies.generate_errors(home), label="error")
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    scenario.schedule([(delay_s, error)])
    # The error may count as activity, which restarts the timeout when the error ends.
    error_end_s = delay_s + (getattr(error, "duration_s", None) or 0)
    assert_called_within(scenario, onset_at, error_end_s + STILLNESS_TIMEOUT_S + TOLERANCE_S)
    assert_alert_stays_open(scenario)
