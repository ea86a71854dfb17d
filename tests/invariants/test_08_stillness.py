"""Invariant 8: while a sensor detects someone, 30 still minutes alert, as does the stay limit."""

from hypothesis import assume, given
from hypothesis import strategies as st

from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Sensor
from earshot_core.common.sounds import Sound
from earshot_core.incidents.events import EventType
from tests.invariants import actions, strategies
from tests.invariants.assertions import (
    STILLNESS_TIMEOUT_S,
    TOLERANCE_S,
    assert_alert_stays_open,
    assert_called_within,
    assert_no_event,
)
from tests.invariants.configuration import configure_property, with_each_model
from tests.invariants.scenario import RoomScenario

# These continue after a collapse, so none of them is ordinary activity.
background_actions = strategies.generate_timed_actions(
    strategies.generate_repetitions(
        st.builds(
            actions.DetectedSound,
            st.sampled_from([Sound.BREATHING, Sound.DRIP, Sound.MACHINE, Sound.MUSIC]),
            st.integers(1, 10),
        )
        | st.just(actions.SpuriousPulse(Sensor.MOTION_ELSEWHERE))
    ),
    max_delay_s=600,
)


@with_each_model
@configure_property(8)
@given(
    home=strategies.generate_homes({Sensor.PRESENCE}),
    emergency=strategies.generate_emergencies(st.none()),
    background=background_actions,
)
def test_stillness_alerts_while_the_radar_detects_her(model_name, home, emergency, background):
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    scenario.schedule(background)
    assert_called_within(scenario, onset_at, STILLNESS_TIMEOUT_S + TOLERANCE_S)
    assert_alert_stays_open(scenario)


@with_each_model
@configure_property(4)
@given(home=strategies.generate_homes({Sensor.PRESENCE}), has_error=st.booleans(), data=st.data())
def test_stay_limit_alerts_and_an_active_visit_does_not_alert_earlier(
    model_name, home, has_error, data
):
    scenario = RoomScenario(model_name, home)
    if has_error:
        errors = strategies.generate_timed_actions(strategies.generate_errors(home), 3000, 1, 1)
        timed_errors = data.draw(errors, label="error")
        # The invariant holds while a working sensor reports someone inside.
        assume(getattr(timed_errors[0][1], "duration_s", 0) is not None)
        scenario.schedule(timed_errors)
    entered_at, stay_limit_s = scenario.now, scenario.view.stay_limit_s
    scenario.enter()
    scenario.stay_active(stay_limit_s - 10 * MINUTE)
    assert_no_event(scenario, EventType.ALERT, entered_at)
    scenario.stay_active(10 * MINUTE + TOLERANCE_S)
    assert_called_within(scenario, entered_at, stay_limit_s + TOLERANCE_S, {"long_stay"})
