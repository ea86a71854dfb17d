"""What is usual for this person, and whether it has changed for days on end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from itertools import groupby
from math import floor, sqrt
from statistics import fmean, median, pvariance

from ..common.clock import DAY, MINUTE, NEVER, in_words
from ..common.words import Phrase
from .days import Day, date_of, days, start_of
from .journal import Journal

LEARNING_DAYS = 7
_USUAL_DAYS = 28
_RUN = 3
# The three days of a run may have this many between them that do not count.
_SKIPPED_DAYS = 2
_LOOK_BACK = timedelta(days=60)
# A shift is news again once it has lapsed for three mornings.
_SAY_AGAIN_S = 3.5 * DAY
# How far the mean of a run must be from the usual one, in standard errors.
_NIGHT_SURPRISE, _DAY_SURPRISE = 1.4, 3.0
_LEAST_EXTRA_NIGHT_VISITS = 0.9


@dataclass(frozen=True)
class Usual:
    """Means over the last four weeks that count. None is not known yet."""

    days_learned: int
    visits: float | None
    night_visits: float | None
    visit_s: float | None
    washes_a_week: float | None
    longest_gap_s: float | None
    visits_by_hour: list[float]


@dataclass(slots=True)
class Habits:
    next_review_at: float = NEVER
    noticed: dict[str, float] = field(default_factory=dict)
    """When each kind of shift last held."""

    def review(self, journal: Journal, zone: tzinfo, now: float) -> Phrase | None:
        """Each morning, say what has shifted, if that is news."""
        if now < self.next_review_at < now + 2 * DAY:
            return None
        self.next_review_at = start_of(date_of(now, zone) + timedelta(days=1), zone)
        said = None
        for name, news in shifts(past_days(journal, zone, now)):
            if now - self.noticed.get(name, NEVER) >= _SAY_AGAIN_S:
                said = said.then(news) if said else news
            self.noticed[name] = now
        return said


def past_days(journal: Journal, zone: tzinfo, now: float) -> list[Day]:
    today = date_of(now, zone)
    return list(days(journal, today - _LOOK_BACK, today - timedelta(days=1), zone, now))


def usual(past: Sequence[Day], zone: tzinfo) -> Usual:
    nights = [day for day in past if day.night_counts][-_USUAL_DAYS:]
    whole = [day for day in past if day.day_counts][-_USUAL_DAYS:]
    lived = [day for day in past if day.day_counts or day.night_counts][-_USUAL_DAYS:]
    hours = [datetime.fromtimestamp(at, zone).hour for day in whole for at in day.starts]

    def known(values: Sequence[float | None]) -> float | None:
        given = [each for each in values if each is not None]
        return fmean(given) if len(given) >= LEARNING_DAYS else None

    return Usual(
        min(len(lived), LEARNING_DAYS),
        known([len(day.starts) for day in whole]),
        known([day.night_visits for day in nights]),
        known([day.visit_s for day in lived]),
        known([7 * day.washes for day in whole]),
        known([day.longest_gap_s for day in lived]),
        [round(hours.count(hour) / max(len(whole), 1), 2) for hour in range(24)],
    )


def shifts(past: Sequence[Day]) -> Iterator[tuple[str, Phrase]]:
    """Each is a count beside the usual one. What it means is for a doctor to say."""
    yield from _more_night_visits(past)
    yield from _changed_day_visits(past)
    yield from _longer_visits(past)
    yield from _no_washing(past)


def _more_night_visits(past: Sequence[Day]) -> Iterator[tuple[str, Phrase]]:
    if series := _series(past, lambda day: day.night_visits if day.night_counts else None):
        before, run = series
        extra = max(_LEAST_EXTRA_NIGHT_VISITS, _NIGHT_SURPRISE * _error(before))
        if min(run) >= max(2, floor(fmean(before) + 0.5)) and fmean(run) >= fmean(before) + extra:
            same = Phrase("{n} night visits on each of the last 3 nights; usually {usual}.")
            varied = Phrase("{a}, {b} and {c} night visits on the last 3 nights; usually {usual}.")
            yield "night_visits", _counts(same if len(set(run)) == 1 else varied, before, run)


def _changed_day_visits(past: Sequence[Day]) -> Iterator[tuple[str, Phrase]]:
    if series := _series(past, lambda d: len(d.starts) - d.night_visits if d.day_counts else None):
        before, run = series
        # Counts vary by at least their root, however steady a short sample has been.
        margin = _DAY_SURPRISE * max(_error(before), sqrt(fmean(before) / _RUN))
        if min(run) > fmean(before) + margin * 0.7 or max(run) < fmean(before) - margin * 0.9:
            daily = Phrase("{a}, {b} and {c} daytime visits on the last 3 days; usually {usual}.")
            yield "visits", _counts(daily, before, run)


def _longer_visits(past: Sequence[Day]) -> Iterator[tuple[str, Phrase]]:
    if series := _series(past, lambda d: d.visit_s if d.day_counts or d.night_counts else None):
        before, run = series
        typical = median(before)
        if min(run) >= max(2 * typical, typical + 3 * MINUTE, sorted(before)[-2]):
            longer = Phrase("Visits have taken about {lately} for 3 days; usually {usual}.")
            yield "durations", longer.fill(lately=in_words(median(run)), usual=in_words(typical))


def _no_washing(past: Sequence[Day]) -> Iterator[tuple[str, Phrase]]:
    washed = [day.washes > 0 for day in past if day.day_counts]
    streaks = [(was, len(list(run))) for was, run in groupby(washed)]
    if sum(washed) >= 4 and past[-1].day_counts and not washed[-1]:
        without, longest = streaks[-1][1], max((n for was, n in streaks[:-1] if not was), default=0)
        if without >= max(4, 2 * longest + 1):
            unwashed = Phrase("No shower or bath heard for {n} days; usually {usual} a week.")
            yield "washing", unwashed.fill(n=without, usual=round(7 * fmean(washed[:-without])))


def _series(
    past: Sequence[Day], measure: Callable[[Day], float | None]
) -> tuple[list[float], list[float]] | None:
    """The usual values and the run that ends yesterday, if there are enough of both."""
    known = [
        (i, value) for i, day in enumerate(reversed(past)) if (value := measure(day)) is not None
    ]
    if (
        len(known) < LEARNING_DAYS + _RUN
        or known[0][0]
        or known[_RUN - 1][0] >= _RUN + _SKIPPED_DAYS
    ):
        return None
    values = [value for _, value in known]
    return values[_RUN:][:_USUAL_DAYS], values[:_RUN][::-1]


def _error(before: list[float]) -> float:
    return sqrt(pvariance(before) / _RUN)


def _counts(phrase: Phrase, before: list[float], run: list[float]) -> Phrase:
    a, b, c = run
    return phrase.fill(n=a, a=a, b=b, c=c, usual=round(fmean(before)))
