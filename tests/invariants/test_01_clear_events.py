"""Invariant 1: a clear fall or call reaches a person in 10 minutes, unless it is cancelled."""

from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import HOUR
from earshot_core.common.observations import Answer
from earshot_core.incidents.events import EventType
from tests.invariants import strategies
from tests.invariants.assertions import (
    CLEAR_EVENT_TIMEOUT_S,
    assert_alert_stays_open,
    assert_called_within,
    assert_no_event,
)
from tests.invariants.configuration import configure_property, with_each_model
from tests.invariants.home import Speaker
from tests.invariants.scenario import RoomScenario


@with_each_model
@configure_property(10)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    floor_activity=strategies.floor_activity,
)
def test_clear_fall_or_call_reaches_a_contact(model_name, home, emergency, floor_activity):
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    scenario.schedule(floor_activity)
    assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S)
    assert_alert_stays_open(scenario)


@with_each_model
@configure_property(8)
@given(home=strategies.generate_homes(), activity_s=st.integers(20, 1200))
def test_ordinary_visit_raises_no_alert(model_name, home, activity_s):
    scenario = RoomScenario(model_name, home)
    scenario.make_visit(activity_s)
    scenario.wait(2 * HOUR)
    assert_no_event(scenario, EventType.ALERT)
    assert not scenario.view.occupied


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes(speaker=st.just(Speaker.NO_REPLY)),
    emergency=strategies.generate_emergencies(strategies.clear_falls, shower_runs=st.just(False)),
)
def test_fine_answer_cancels_a_clear_fall(model_name, home, emergency):
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    deadline_at = onset_at + CLEAR_EVENT_TIMEOUT_S
    check_in = scenario.wait_for_event(EventType.CHECK_IN, deadline_at, since_at=onset_at)
    assert check_in
    scenario.wait(10)
    scenario.submit(Answer(check_in.incident.id, fine=True))
    for _ in range(25):
        scenario.stay_active(40)  # Only `handling`, which is not recovery evidence.
    assert_no_event(scenario, EventType.ALERT, onset_at)
