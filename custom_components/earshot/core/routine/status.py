"""How things stand today, beside what is usual."""

from dataclasses import dataclass
from datetime import tzinfo

from ..common.clock import MINUTE
from .days import Day, bounds, date_of, days, start_of
from .habits import Usual, past_days, usual
from .journal import Journal

_FRESH_S = 10 * MINUTE  # time alone can make a day unheard


@dataclass(frozen=True)
class RoutineStatus:
    usual: Usual
    visits: int | None
    """None if Earshot has hardly heard the day."""
    night_visits: int | None
    """Of tonight once it has begun, and until then of last night."""
    visit_s: float | None
    """Of the last visit."""
    longest_gap_s: float | None
    """Of the last whole day."""
    washes_a_week: int
    valid_until: float
    """Unless the journal changes first."""


class RoutineStatusCache:
    """Entities ask every few seconds, so it works again only on what has changed."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._latest: tuple[int, RoutineStatus] | None = None
        self._past: tuple[object, list[Day], Usual] | None = None

    def routine_status(self, journal: Journal, now: float) -> RoutineStatus:
        known = self._latest
        if not known or known[0] != journal.revision or now >= known[1].valid_until:
            self._latest = known = journal.revision, self._compute(journal, now)
        return known[1]

    def _compute(self, journal: Journal, now: float) -> RoutineStatus:
        zone, date = self._zone, date_of(now, self._zone)
        earlier = date, journal.visits_between(0, start_of(date, zone))
        if not self._past or self._past[0] != earlier:
            past = past_days(journal, zone, now)
            self._past = earlier, past, usual(past, zone)
        (_, past, habits), today = self._past, list(days(journal, date, date, zone, now))
        _, dusk, end = bounds(date, zone)
        yesterday, visit = past[-1] if past else None, journal.last_visit
        if now >= dusk:
            night = today[0] if today else None
        else:
            night = yesterday if yesterday and yesterday.night_counts else None
        return RoutineStatus(
            habits,
            None if today and today[0].unheard else sum(len(day.starts) for day in today),
            night.night_visits if night and not night.night_unheard else None,
            visit.ended_at - visit.started_at if visit else None,
            yesterday.longest_gap_s if yesterday else None,
            sum(day.washes for day in (*past[-6:], *today)),
            min(now + _FRESH_S, dusk if now < dusk else end),
        )
