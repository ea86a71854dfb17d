"""Select the sounds and sensor changes around an incident, few enough to store and to read."""

from collections.abc import Iterable

from ..common.clock import MINUTE
from ..common.sounds import CALLS_FOR_HELP
from .incident_record import TimelineEvent
from .journal import Journal

_LEAD_UP_S = 10 * MINUTE
_MAX_EVENTS_BEFORE, _MAX_EVENTS_AFTER, _MAX_ALARMING_EVENTS = 20, 12, 8
_MAX_WINDOW_EVENTS = _MAX_EVENTS_BEFORE + _MAX_EVENTS_AFTER + _MAX_ALARMING_EVENTS
_REPEAT_INTERVAL_S = MINUTE


def build_timeline(
    journal: Journal, started_at: float, raised_at: float, end_at: float
) -> tuple[TimelineEvent, ...]:
    """Return the events nearest to `raised_at`. Falls and calls for help have their own quota."""
    sounds = [(record.started_at, record.sound) for record in journal.sounds]
    events, last_kept_at = [], dict[str, float]()
    for at, name in sorted(sounds + journal.sensed):
        is_repeat = at - last_kept_at.get(name, 0) < _REPEAT_INTERVAL_S
        if started_at - _LEAD_UP_S <= at <= end_at and (name in CALLS_FOR_HELP or not is_repeat):
            last_kept_at[name] = at
            events.append((round(at, 1), str(name)))
    before = [event for event in events if event[0] <= raised_at]
    after = events[len(before) :]
    alarming = [event for event in events if event[1] in CALLS_FOR_HELP]
    return merge_timelines(
        before[-_MAX_EVENTS_BEFORE:], after[:_MAX_EVENTS_AFTER], alarming[:_MAX_ALARMING_EVENTS]
    )


def merge_timelines(*timelines: Iterable[TimelineEvent]) -> tuple[TimelineEvent, ...]:
    """Return the sorted union. If it exceeds two windows, keep the first and the last window."""
    events = sorted({event for timeline in timelines for event in timeline})
    del events[_MAX_WINDOW_EVENTS:-_MAX_WINDOW_EVENTS]
    return tuple(events)
