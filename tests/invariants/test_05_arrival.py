"""Invariant 5: "I'm going" postpones the calls, and only arrival stops them."""

from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Resolve
from earshot_core.common.sounds import Sound
from earshot_core.incidents.events import EventType
from tests.invariants import strategies
from tests.invariants.assertions import (
    ARRIVAL_TIMEOUT_S,
    CLEAR_EVENT_TIMEOUT_S,
    TOLERANCE_S,
    assert_alert_stays_open,
    assert_called_within,
    assert_no_event,
)
from tests.invariants.configuration import configure_property, with_each_model
from tests.invariants.home import CONTACTS
from tests.invariants.scenario import RoomScenario


def start_acknowledged_alert(model_name, home, emergency):
    """Return the scenario one second after "I'm going", and the acknowledged incident."""
    scenario = RoomScenario(model_name, home)
    call = assert_called_within(scenario, emergency.start(scenario), CLEAR_EVENT_TIMEOUT_S)
    scenario.wait(20)
    scenario.acknowledge_open_alerts()
    scenario.wait(1)
    return scenario, call.incident


@with_each_model
@configure_property(10)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    floor_activity=strategies.floor_activity,
    interruption=strategies.generate_timed_actions(strategies.interruptions, 900, max_size=1),
    data=st.data(),
)
def test_calls_resume_when_nobody_arrives(
    model_name, home, emergency, floor_activity, interruption, data
):
    errors = data.draw(strategies.generate_error_pairs(home, 550), label="errors")
    scenario, _ = start_acknowledged_alert(model_name, home, emergency)
    scenario.schedule(floor_activity + interruption + errors)
    interruption_s = sum(action.duration_s for _, action in interruption)
    assert_called_within(scenario, scenario.now, ARRIVAL_TIMEOUT_S + interruption_s + TOLERANCE_S)
    assert_alert_stays_open(scenario, 2 * MINUTE)


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    later_contacts=st.lists(st.sampled_from(CONTACTS), min_size=1, max_size=3),
)
def test_each_missed_arrival_raises_the_alert_again(model_name, home, emergency, later_contacts):
    scenario, incident = start_acknowledged_alert(model_name, home, emergency)
    expected_types = [EventType.NOT_ARRIVED, EventType.ALERT, EventType.CALL]
    for contact in later_contacts:
        acknowledged_at = scenario.now
        call = assert_called_within(
            scenario, acknowledged_at, ARRIVAL_TIMEOUT_S + TOLERANCE_S, {incident.kind}
        )
        assert call.time >= acknowledged_at + ARRIVAL_TIMEOUT_S - TOLERANCE_S
        event_types = [
            event.type
            for event in scenario.driver.events
            if event.time >= acknowledged_at and event.incident and event.incident.id == incident.id
        ]
        assert event_types == expected_types
        scenario.acknowledge_open_alerts(contact)
        scenario.wait(1)


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(shower_runs=st.just(False)),
    travel_s=st.integers(200, 900),
)
def test_arrival_stops_the_calls(model_name, home, emergency, travel_s):
    scenario, _ = start_acknowledged_alert(model_name, home, emergency)
    acknowledged_at = scenario.now
    scenario.wait(travel_s)
    scenario.enter()
    scenario.make_sound(Sound.SPEECH, 5)
    scenario.make_sound(Sound.FOOTSTEPS, 4)
    scenario.flush_and_wash()
    scenario.stay_active(25 * MINUTE)
    assert_no_event(scenario, EventType.CALL, acknowledged_at)


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    travel_s=st.integers(0, 900),
)
def test_confirmation_stops_the_calls_for_that_incident(model_name, home, emergency, travel_s):
    scenario, incident = start_acknowledged_alert(model_name, home, emergency)
    acknowledged_at = scenario.now
    scenario.wait(travel_s)
    scenario.submit(Resolve(CONTACTS[0], incident.id))
    scenario.wait(30 * MINUTE)
    assert_no_event(scenario, EventType.CALL, acknowledged_at, {incident.kind})
