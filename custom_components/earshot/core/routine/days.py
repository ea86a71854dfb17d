"""The journal, day by day. A day runs from 06:00 by the local clock, and ends with its night."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ..common.clock import HOUR, MINUTE
from .journal import Activity, Coverage, Journal, VisitRecord

NIGHT_FROM, NIGHT_UNTIL = time(23), time(6)
WASHING = frozenset({Activity.SHOWER, Activity.BATH})
# Going back in for something forgotten is no second visit.
_SAME_VISIT_S = 3 * MINUTE
# More time than this away, with visitors, paused or deaf, and a count would mislead.
_MOST_MISSED_OF_NIGHT_S, _MOST_MISSED_OF_DAY_S = 3 * HOUR, 4 * HOUR
# A count of nothing means nothing if Earshot missed over half of the time, and more than this.
_BRIEFLY_S = 10 * MINUTE
_HEARING = {Coverage.LISTENING, Coverage.AWAY, Coverage.VISITORS}
_ONE_DAY = timedelta(days=1)


class Day(NamedTuple):
    date: date
    starts: list[float]
    """Of its visits, but for those that may have been a visitor's."""
    night_visits: int
    visit_s: float | None
    """The median length of its ordinary visits, but for showers and baths."""
    washes: int
    longest_gap_s: float | None
    hearing_s: float
    elapsed_s: float
    """Since it began, or since Earshot was set up."""
    day_counts: bool
    """Whether it shows the person's own routine."""
    night_counts: bool
    unheard: bool
    night_unheard: bool
    night_begun: bool


def is_night(hour: float) -> bool:
    return not NIGHT_UNTIL.hour <= hour < NIGHT_FROM.hour


def date_of(moment: float, zone: tzinfo) -> date:
    local = datetime.fromtimestamp(moment, zone)
    return local.date() - _ONE_DAY if local.time() < NIGHT_UNTIL else local.date()


def start_of(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, NIGHT_UNTIL, zone).timestamp()


def days(journal: Journal, first: date, last: date, zone: tzinfo, now: float) -> Iterator[Day]:
    """From `first` to `last`, as far as they have come by `now`."""
    if journal.began_at is None:
        return
    day = max(first, date_of(journal.began_at, zone))
    while day <= last and start_of(day, zone) <= now:
        yield _day(journal, day, zone, now)
        day += _ONE_DAY


def bounds(day: date, zone: tzinfo) -> tuple[float, float, float]:
    """When it starts, when its night does, and when both end."""
    dusk = datetime.combine(day, NIGHT_FROM, zone).timestamp()
    return start_of(day, zone), dusk, start_of(day + _ONE_DAY, zone)


def visits(journal: Journal, start: float, end: float) -> list[list[VisitRecord]]:
    """Those that count, each as the records that make it up."""
    others = [
        (at, to) for at, to, coverage in journal.spans(start, end) if coverage == Coverage.VISITORS
    ]
    found: list[list[VisitRecord]] = []
    for record in journal.visits_between(start, end):
        if any(at <= record.started_at < to for at, to in others):
            continue
        if found and record.started_at - found[-1][-1].ended_at <= _SAME_VISIT_S:
            found[-1].append(record)
        else:
            found.append([record])
    return found


def is_night_visit(visit: list[VisitRecord], dusk: float) -> bool:
    """By the clock, unless a person has named it."""
    named = [each.activity for each in visit if each.corrected]
    return Activity.NIGHT_VISIT in named if named else visit[0].started_at >= dusk


def _day(journal: Journal, day: date, zone: tzinfo, now: float) -> Day:
    start, dusk, end = bounds(day, zone)

    def seconds(since: float, until: float, covers: set[Coverage]) -> float:
        spans = journal.spans(since, min(until, now))
        return sum(max(0, to - at) for at, to, coverage in spans if coverage in covers)

    def missed(since: float, until: float) -> float:
        return until - since - seconds(since, until, {Coverage.LISTENING})

    def elapsed(since: float) -> float:
        return max(min(end, now) - max(since, journal.began_at or since), 0)

    def mostly_unheard(since: float) -> bool:
        lost = elapsed(since) - seconds(since, end, _HEARING - {Coverage.VISITORS})
        return lost > max(elapsed(since) / 2, _BRIEFLY_S)

    counted = visits(journal, start, end)
    records = [record for each in counted for record in each]
    apart = [(a[-1].ended_at, b[0].started_at) for a, b in pairwise(counted)]
    night_visits = sum(is_night_visit(each, dusk) for each in counted)
    lengths = [
        s.ended_at - s.started_at for s in records if s.ordinary and s.activity not in WASHING
    ]
    # A day without any visit was spent elsewhere, whether or not anyone said so.
    lived = bool(records) and end <= now
    return Day(
        day,
        [each[0].started_at for each in counted],
        night_visits,
        median(lengths) if lengths else None,
        sum(any(record.activity in WASHING for record in each) for each in counted),
        max((to - at for at, to in apart if missed(at, to) < _SAME_VISIT_S), default=None),
        seconds(start, end, _HEARING),
        elapsed(start),
        lived and missed(start, end) <= _MOST_MISSED_OF_DAY_S,
        lived and missed(dusk, end) <= _MOST_MISSED_OF_NIGHT_S,
        not counted and mostly_unheard(start),
        not night_visits and mostly_unheard(dusk),
        now >= dusk or night_visits > 0,
    )
