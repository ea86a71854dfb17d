"""Invariant 2: two calls of "help" in 3 minutes start a check-in or an alert."""

from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import MINUTE
from earshot_core.common.sounds import Sound
from earshot_core.incidents.events import EventType
from tests.invariants import strategies
from tests.invariants.actions import DetectedSound, RepeatedAction
from tests.invariants.assertions import TOLERANCE_S, assert_called_within, assert_no_event
from tests.invariants.configuration import configure_property, with_each_model
from tests.invariants.scenario import RoomScenario

_RESPONSE_TIMEOUT_S = 30


def call_for_help(scenario, call_count, interval_s, score=0.9):
    """Return the time of the first call, after the last one has ended."""
    first_call_at = scenario.now
    RepeatedAction(DetectedSound(Sound.HELP, 1, score), interval_s, call_count).apply(scenario)
    scenario.wait((call_count - 1) * interval_s + 1)
    return first_call_at


def assert_prompt_response(scenario, first_call_at):
    scenario.wait(_RESPONSE_TIMEOUT_S)
    check_ins = scenario.get_events(EventType.CHECK_IN, since_at=first_call_at)
    alerts = scenario.get_events(EventType.ALERT, since_at=first_call_at)
    assert check_ins or alerts, scenario.driver.format_log(first_call_at)
    # A footstep during the check-in postpones the alert, at most to the call's own timeout.
    is_postponed = scenario.get_events(EventType.RESOLVED, since_at=first_call_at)
    prompt_s = scenario.now - first_call_at + TOLERANCE_S
    assert_called_within(scenario, first_call_at, 600 if is_postponed else prompt_s)


@with_each_model
@configure_property(10)
@given(
    home=strategies.generate_homes(),
    is_entry_detected=st.booleans(),
    interval_s=st.integers(10, 175),
    score=strategies.clear_scores,
    data=st.data(),
)
def test_two_calls_start_a_check_in_or_alert(
    model_name, home, is_entry_detected, interval_s, score, data
):
    scenario = RoomScenario(model_name, home)
    if is_entry_detected:
        scenario.enter()
        scenario.stay_active(60)
    scenario.schedule(data.draw(strategies.generate_error_pairs(home, interval_s), label="errors"))
    assert_prompt_response(scenario, call_for_help(scenario, 2, interval_s, score))


@with_each_model
@configure_property(6)
@given(home=strategies.generate_homes(), is_inside=st.booleans(), interval_s=st.integers(10, 55))
def test_repeated_calls_alert_despite_a_television(model_name, home, is_inside, interval_s):
    scenario = RoomScenario(model_name, home)
    scenario.microphone.start_sound(Sound.SPEECH)
    scenario.wait(10 * MINUTE)
    if is_inside:
        scenario.enter()
        scenario.stay_active(60)
    assert_prompt_response(scenario, call_for_help(scenario, 3 if is_inside else 4, interval_s))


@with_each_model
@configure_property(5)
@given(home=strategies.generate_homes(), interval_s=st.integers(10, 175))
def test_two_calls_from_a_television_raise_no_alert_in_an_empty_room(model_name, home, interval_s):
    scenario = RoomScenario(model_name, home)
    scenario.microphone.start_sound(Sound.SPEECH)
    scenario.wait(10 * MINUTE)
    first_call_at = call_for_help(scenario, 2, interval_s)
    scenario.wait(20 * MINUTE)
    assert_no_event(scenario, EventType.ALERT, first_call_at)
