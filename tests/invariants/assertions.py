"""Assertions about what the carers receive. A failure prints the observations and events."""

from itertools import groupby

from earshot_core.common.clock import MINUTE
from earshot_core.incidents.events import EventType
from tests.invariants.scenario import COLLAPSE_KINDS

CLEAR_EVENT_TIMEOUT_S = 10 * MINUTE
STILLNESS_TIMEOUT_S = 30 * MINUTE
ARRIVAL_TIMEOUT_S = 20 * MINUTE
TOLERANCE_S = 2 * MINUTE
"""For a check-in and the evaluation interval, where an invariant gives no deadline for the call."""


def assert_called_within(scenario, since_at, timeout_s, kinds=COLLAPSE_KINDS):
    """Wait for a contact to be called about one of `kinds`, and return that event."""
    call = scenario.wait_for_event(EventType.CALL, since_at + timeout_s, kinds, since_at)
    assert call, (
        f"No call for {sorted(kinds)} within {timeout_s:.0f} s.\n"
        f"{scenario.driver.format_log(since_at)}"
    )
    return call


def assert_no_event(scenario, event_type, since_at=0, kinds=COLLAPSE_KINDS):
    events = scenario.get_events(event_type, kinds, since_at)
    assert not events, (
        f"Unexpected {event_type.name} for {events[0].incident.kind}.\n"
        f"{scenario.driver.format_log(since_at or events[0].time - 15 * MINUTE)}"
    )


def assert_alert_stays_open(scenario, duration_s=15 * MINUTE, kinds=COLLAPSE_KINDS):
    """Wait for `duration_s`. From the first alert on, one of `kinds` must always be open."""
    scenario.wait(duration_s)
    alerted_at = scenario.get_events(EventType.ALERT, kinds)[0].time
    open_ids = set()
    events = [event for event in scenario.driver.events if event.time >= alerted_at]
    for time, simultaneous_events in groupby(events, lambda event: event.time):
        for event in simultaneous_events:
            if event.type is EventType.ALERT and event.incident.kind in kinds:
                open_ids.add(event.incident.id)
            elif event.type is EventType.RESOLVED:
                open_ids.discard(event.incident.id)
        assert open_ids, (
            f"The alert ended after {time - alerted_at:.0f} s.\n"
            f"{scenario.driver.format_log(alerted_at)}"
        )
    visible_ids = {incident.id for incident in scenario.view.incidents.values()}
    assert open_ids & visible_ids, f"The view lacks the open incidents {sorted(open_ids)}."
