"""Invariant 4: an alert ends only by an action on that incident, or by recovery evidence."""

from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Acknowledge, Answer, Resolve, StartDrill
from earshot_core.incidents.events import EventType
from tests.invariants import strategies
from tests.invariants.assertions import (
    CLEAR_EVENT_TIMEOUT_S,
    STILLNESS_TIMEOUT_S,
    TOLERANCE_S,
    assert_alert_stays_open,
    assert_called_within,
    assert_no_event,
)
from tests.invariants.configuration import configure_property, with_each_model
from tests.invariants.home import RECOMMENDED_SENSORS
from tests.invariants.scenario import COLLAPSE_KINDS, RoomScenario

_MAX_CALL_INTERVAL_S = 5 * MINUTE + TOLERANCE_S
resolve_options = st.sampled_from([{"false_alarm": True}, {"only_a_noise": True}, {}])


def start_alert(model_name, home, emergency):
    """Return the scenario at its first call, and the incident of that call."""
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    is_silent = emergency.onset is None
    timeout_s = STILLNESS_TIMEOUT_S + TOLERANCE_S if is_silent else CLEAR_EVENT_TIMEOUT_S
    return scenario, assert_called_within(scenario, onset_at, timeout_s).incident


def raise_cord_alert(scenario):
    pulled_at = scenario.now
    scenario.pull_cord()
    return assert_called_within(scenario, pulled_at, 5, {"call"}).incident


@with_each_model
@configure_property(8)
@given(
    home=strategies.generate_homes(RECOMMENDED_SENSORS),
    emergency=strategies.generate_clear_emergencies() | strategies.generate_emergencies(st.none()),
    floor_activity=strategies.floor_activity,
    interruption=strategies.generate_timed_actions(strategies.interruptions, 600, max_size=1),
    data=st.data(),
)
def test_alert_does_not_end_while_she_is_down(
    model_name, home, emergency, floor_activity, interruption, data
):
    errors = data.draw(strategies.generate_error_pairs(home, 900), label="errors")
    scenario, _ = start_alert(model_name, home, emergency)
    scenario.schedule(floor_activity + interruption + errors)
    assert_alert_stays_open(scenario, 35 * MINUTE)


@with_each_model
@configure_property(4)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    options=resolve_options,
)
def test_actions_on_other_incidents_do_not_end_the_alert(model_name, home, emergency, options):
    scenario, incident = start_alert(model_name, home, emergency)
    scenario.submit(StartDrill())
    drill_id = scenario.view.incidents["drill"].id
    for incident_id in (drill_id, "closed-incident"):
        scenario.submit(Answer(incident_id, fine=True))
        scenario.submit(Acknowledge("ben", incident_id, "ben"))
        scenario.submit(Resolve("ben", incident_id, **options))
    assert_called_within(scenario, scenario.now + 1, _MAX_CALL_INTERVAL_S)
    assert_alert_stays_open(scenario, 5 * MINUTE, {incident.kind})


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    delay_s=st.integers(1, 600),
    options=resolve_options,
    resolves_cord=st.booleans(),
)
def test_cord_and_collapse_are_resolved_separately(
    model_name, home, emergency, delay_s, options, resolves_cord
):
    scenario, collapse = start_alert(model_name, home, emergency)
    scenario.wait(delay_s)
    cord = raise_cord_alert(scenario)
    resolved, remaining = (cord, collapse) if resolves_cord else (collapse, cord)
    scenario.submit(Resolve("ben", resolved.id, **options))
    resolutions = scenario.get_events(EventType.RESOLVED, {cord.kind, collapse.kind}, scenario.now)
    assert [event.incident.id for event in resolutions] == [resolved.id]
    assert_called_within(scenario, scenario.now + 1, _MAX_CALL_INTERVAL_S, {remaining.kind})
    assert_alert_stays_open(scenario, 5 * MINUTE, {remaining.kind})


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    acknowledges_first=st.booleans(),
)
def test_acknowledging_a_collapse_does_not_silence_the_cord(
    model_name, home, emergency, acknowledges_first
):
    scenario, _ = start_alert(model_name, home, emergency)
    if acknowledges_first:
        scenario.acknowledge_open_alerts()
    scenario.wait(30)
    raise_cord_alert(scenario)
    scenario.acknowledge_open_alerts()
    assert_called_within(scenario, scenario.now + 1, TOLERANCE_S, {"call"})


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(shower_runs=st.just(False)),
    delay_s=st.integers(1, 900),
)
def test_alert_ends_after_recovery_and_exit(model_name, home, emergency, delay_s):
    scenario, incident = start_alert(model_name, home, emergency)
    scenario.wait(delay_s)
    recovered_at = scenario.now
    scenario.recover_and_leave()
    scenario.wait(10 * MINUTE)
    resolutions = scenario.get_events(EventType.RESOLVED, since_at=recovered_at)
    resolved_ids = [event.incident.id for event in resolutions]
    assert incident.id in resolved_ids, scenario.driver.format_log(recovered_at)
    assert not COLLAPSE_KINDS & scenario.view.incidents.keys()
    ended_at = scenario.now
    scenario.wait(60 * MINUTE)
    assert_no_event(scenario, EventType.CALL, ended_at)
