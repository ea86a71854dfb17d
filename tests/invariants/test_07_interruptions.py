"""Invariant 7: an interruption delays an alert by at most its own length and two minutes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.common.observations import Mode, Resolve, Sensor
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
from tests.invariants.home import Speaker
from tests.invariants.scenario import RoomScenario

_MAX_EXTRA_DELAY_S = 2 * MINUTE
_STARTUP_GRACE_S = 90
with_each_interruption = pytest.mark.parametrize(
    "interruptions",
    [
        pytest.param(strategies.outages, id="outage"),
        pytest.param(strategies.mode_periods, id="mode"),
    ],
)
pending_falls = strategies.generate_emergencies(strategies.clear_falls)


def measure_call_delay(model_name, home, emergency):
    """Return the seconds from the onset to the first call, without any interruption."""
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    call = assert_called_within(scenario, onset_at, STILLNESS_TIMEOUT_S + TOLERANCE_S)
    return call.time - onset_at


def assert_delay_is_bounded(model_name, home, emergency, interruption, start_percent):
    """Start `interruption` after `start_percent` of the uninterrupted delay."""
    baseline_s = measure_call_delay(model_name, home, emergency)
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    scenario.schedule([(baseline_s * start_percent / 100, interruption)])
    timeout_s = baseline_s + interruption.duration_s + _MAX_EXTRA_DELAY_S
    assert_called_within(scenario, onset_at, timeout_s)
    assert_alert_stays_open(scenario, 5 * MINUTE)


@with_each_model
@with_each_interruption
@configure_property(6)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    start_percent=st.integers(0, 99),
    data=st.data(),
)
def test_interruption_delays_a_clear_alert_by_its_length_at_most(
    model_name, interruptions, home, emergency, start_percent, data
):
    interruption = data.draw(interruptions, label="interruption")
    assert_delay_is_bounded(model_name, home, emergency, interruption, start_percent)


@with_each_model
@with_each_interruption
@configure_property(6)
@given(
    home=strategies.generate_homes({Sensor.PRESENCE}),
    emergency=strategies.generate_emergencies(st.none()),
    start_percent=st.integers(0, 99),
    data=st.data(),
)
def test_interruption_delays_a_stillness_alert_by_its_length_at_most(
    model_name, interruptions, home, emergency, start_percent, data
):
    interruption = data.draw(interruptions, label="interruption")
    assert_delay_is_bounded(model_name, home, emergency, interruption, start_percent)


@with_each_model
@configure_property(5)
@given(home=strategies.generate_homes(), emergency=pending_falls, delay_s=st.integers(0, 10))
def test_pause_warns_of_a_pending_fall_and_keeps_its_deadline(model_name, home, emergency, delay_s):
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    scenario.wait(delay_s)
    is_pending = "fall" not in scenario.view.incidents
    paused_at = scenario.now
    actions.ModePeriod(Mode.PAUSE, HOUR).apply(scenario)
    if is_pending:
        notices = scenario.get_events(EventType.NOTICE, {"fall"}, paused_at)
        assert notices, scenario.driver.format_log(onset_at)
    assert_called_within(scenario, onset_at, 10 * MINUTE)


@with_each_model
@configure_property(5)
@given(home=strategies.generate_homes(speaker=st.just(Speaker.ABSENT)), emergency=pending_falls)
def test_resolving_the_pause_warning_cancels_the_fall(model_name, home, emergency):
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    actions.ModePeriod(Mode.PAUSE, HOUR).apply(scenario)
    notices = scenario.get_events(EventType.NOTICE, {"fall"}, onset_at)
    assert notices, scenario.driver.format_log(onset_at)
    scenario.submit(Resolve("ben", notices[0].incident.id))
    scenario.wait(30 * MINUTE)
    assert_no_event(scenario, EventType.ALERT, onset_at)


@with_each_model
@configure_property(8)
@given(
    home=strategies.generate_homes({Sensor.PRESENCE, Sensor.LIGHT}),
    activity_s=st.integers(10, 300),
    restart=st.builds(
        actions.Restart, st.sampled_from([1900, 90, 300, 900]), st.integers(0, 80), st.booleans()
    ),
)
def test_exit_during_a_restart_raises_no_alert(model_name, home, activity_s, restart):
    scenario = RoomScenario(model_name, home)
    scenario.enter()
    scenario.stay_active(activity_s)
    stopped_at = scenario.now
    restart.apply(scenario)
    scenario.flush_and_wash()
    scenario.leave()
    scenario.wait(restart.duration_s + 2 * HOUR)
    assert_no_event(scenario, EventType.ALERT, stopped_at)
    assert not scenario.view.occupied


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes({Sensor.PRESENCE}),
    emergency=strategies.generate_emergencies(st.none()),
    restart=st.builds(actions.Restart, st.integers(1800, 3000), st.integers(0, 80), st.booleans()),
)
def test_stillness_alerts_only_after_the_startup_grace_period(model_name, home, emergency, restart):
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    restart.apply(scenario)
    scenario.wait(restart.downtime_s + _STARTUP_GRACE_S - 1)
    assert_no_event(scenario, EventType.CHECK_IN, onset_at)
    assert_no_event(scenario, EventType.ALERT, onset_at)
    timeout_s = STILLNESS_TIMEOUT_S + TOLERANCE_S + restart.duration_s + _MAX_EXTRA_DELAY_S
    assert_called_within(scenario, onset_at, timeout_s)
