"""A room's history: visits, incidents, sounds, mode changes and periods without coverage.

Times are POSIX seconds, so a change of time zone moves nothing. The stored format is defined in
`storage/journal_schema.py`.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from ..common.clock import DAY, HOUR, MINUTE, NEVER
from ..common.observations import Mode
from .incident_record import IncidentEntry, IncidentRecord, TimelineEvent
from .recogniser import Episode
from .retention import evict_excess_records, evict_excess_timelines

KEPT_DAYS = 400
SOUNDS_KEPT_S = 2 * DAY
_MAX_VISITS, _MAX_COVERAGE_MARKS, _MAX_MODE_CHANGES = 12_000, 5000, 2000
_MAX_SOUNDS = _MAX_SENSOR_EVENTS = 2000
_MAX_CORRECTIONS = 100
_SAME_OUTAGE_S = 2 * MINUTE
# An isolated dropout shorter than this gets no coverage mark, since many would evict the rest.
_BRIEF_DROPOUT_S = 30
_ISOLATION_RATIO = 100  # a dropout is isolated if the last was over this many of its lengths ago
# Expired rows are deleted this many at a time, so that a wrong clock cannot empty the journal.
_MAX_EXPIRED_ROWS = 3
_SAME_SOUND_S = 10
_by_start = itemgetter(0)
_by_raised_at = attrgetter("raised_at")


class Activity(StrEnum):
    TOILET = "toilet"
    WASH = "wash"
    SHOWER = "shower"
    BATH = "bath"
    NIGHT_VISIT = "night_visit"


class Coverage(StrEnum):
    LISTENING = "listening"
    AWAY = "away"
    VISITORS = "visitors"
    PAUSED = "paused"
    DEAF = "deaf"


class VisitRecord(NamedTuple):
    """A visit that is over."""

    started_at: float
    ended_at: float
    activity: str
    ordinary: bool
    """It was heard, and nothing went wrong."""
    steam: float = 0.0
    """How many points the humidity rose by."""
    corrected: bool = False
    """A person gave it its name."""


class SoundRecord(NamedTuple):
    started_at: float
    ended_at: float
    sound: str


class ModeChange(NamedTuple):
    at: float
    mode: Mode
    ends_at: float | None
    """None if the mode was ended."""
    who: str
    """Empty if no person changed it."""


class Correction(NamedTuple):
    started_at: float
    activity: str
    episode: Episode


@dataclass
class Journal:
    """Each list is in order of time."""

    visits: list[VisitRecord] = field(default_factory=list)
    incidents: list[IncidentRecord] = field(default_factory=list)
    coverage: list[tuple[float, str]] = field(default_factory=list)
    """Each `Coverage` holds until the next."""
    sounds: list[SoundRecord] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    sensed: list[TimelineEvent] = field(default_factory=list)
    mode_changes: list[ModeChange] = field(default_factory=list)
    revision: int = 0
    """Counts the changes that are worth saving. Sounds go along with the next."""
    _dropped_at: float = NEVER

    @property
    def began_at(self) -> float | None:
        return min((rows[0][0] for rows in (self.coverage, self.visits) if rows), default=None)

    @property
    def last_visit(self) -> VisitRecord | None:
        return self.visits[-1] if self.visits else None

    def add_visit(self, visit: VisitRecord) -> None:
        """It replaces any that it overlaps, as when a visit turns out not to have ended."""
        first = bisect_left(self.visits, visit.started_at, key=_by_start)
        last = min(
            bisect_right(self.visits, visit.ended_at, key=_by_start), first + _MAX_EXPIRED_ROWS
        )
        self.visits[first:last] = [visit]
        self._register_change(visit.ended_at)

    def correct(self, visit: VisitRecord, episode: Episode | None) -> None:
        self.visits[bisect_left(self.visits, visit.started_at, key=_by_start)] = visit._replace(
            corrected=True
        )
        if episode:
            others = [other for other in self.corrections if other.started_at != visit.started_at]
            correction = Correction(visit.started_at, visit.activity, episode)
            self.corrections = [*others, correction][-_MAX_CORRECTIONS:]
        self.revision += 1

    def find_incident(self, incident_id: str) -> IncidentRecord | None:
        index = self._find_incident_index(incident_id)
        return None if index is None else self.incidents[index]

    def add_incident(self, record: IncidentRecord) -> None:
        self._register_change(record.raised_at)
        insort(self.incidents, record, key=_by_raised_at)
        evict_excess_records(self.incidents, record)

    def append_entry(self, incident_id: str, entry: IncidentEntry) -> bool:
        """Return False, and change nothing, if there is no record with `incident_id`."""
        if (index := self._find_incident_index(incident_id)) is None:
            return False
        previous = self.incidents[index]
        record = self.incidents[index] = previous.with_entry(entry)
        if record.raised_at != previous.raised_at:  # a notice has become an alert
            self.incidents.sort(key=_by_raised_at)
        evict_excess_records(self.incidents, record)
        self.revision += 1
        return True

    def set_timeline(self, incident_id: str, timeline: tuple[TimelineEvent, ...]) -> None:
        index = self._find_incident_index(incident_id)
        if index is not None and timeline != self.incidents[index].timeline:
            record = self.incidents[index] = replace(self.incidents[index], timeline=timeline)
            evict_excess_timelines(self.incidents, record)
            self.revision += 1

    def add_mode_change(self, change: ModeChange) -> None:
        insort(self.mode_changes, change, key=_by_start)
        self._register_change(change.at)

    def mark(self, now: float, coverage: Coverage) -> None:
        marks = self.coverage
        at = bisect_right(marks, now, key=_by_start)  # which is the end, unless the clock was wrong
        since, last = marks[at - 1] if at else (NEVER, "")
        if last == coverage:
            if self.sounds and self.sounds[0].started_at < now - SOUNDS_KEPT_S - HOUR:
                self._register_change(now)
            return
        resumes = at > 1 and marks[at - 2][1] == coverage
        flapping = (now - since) * _ISOLATION_RATIO > since - self._dropped_at
        if resumes and coverage is Coverage.DEAF and now - since < _SAME_OUTAGE_S:
            del marks[at - 1]
        elif resumes and last == Coverage.DEAF and now - since < _BRIEF_DROPOUT_S and not flapping:
            del marks[at - 1]
            self._dropped_at = now
        else:
            marks.insert(at, (now, coverage.value))
        self._register_change(now)

    def sound_started(self, now: float, sound: str) -> None:
        last = self.sounds[-1] if self.sounds else None
        if not (last and last.sound == sound and now - last.ended_at < _SAME_SOUND_S):
            self.sounds.append(SoundRecord(now, now, sound))
            _trim_rows(self.sounds, now - SOUNDS_KEPT_S, _MAX_SOUNDS, len(self.sounds))

    def sense(self, now: float, sign: str) -> None:
        self.sensed.append((now, sign))
        _trim_rows(self.sensed, now - SOUNDS_KEPT_S, _MAX_SENSOR_EVENTS, len(self.sensed))

    def sound_ended(self, now: float, sound: str) -> None:
        for index in reversed(range(len(self.sounds))):
            if (known := self.sounds[index]).sound == sound:
                self.sounds[index] = SoundRecord(known.started_at, now, sound)
                return

    def visits_between(self, start: float, end: float) -> list[VisitRecord]:
        first, last = (bisect_left(self.visits, at, key=_by_start) for at in (start, end))
        return self.visits[first:last]

    def spans(self, start: float, end: float) -> Iterator[tuple[float, float, str]]:
        """The coverage of that time. Before Earshot first ran there is none."""
        marks = self.coverage
        for index in range(max(0, bisect_right(marks, start, key=_by_start) - 1), len(marks)):
            since, coverage = marks[index]
            if since >= end:
                return
            until = marks[index + 1][0] if index + 1 < len(marks) else end
            yield max(since, start), min(until, end), coverage

    def copy(self) -> "Journal":
        """For another thread to read. Rows never change, so they can be shared."""
        return Journal(
            self.visits[:],
            self.incidents[:],
            self.coverage[:],
            self.sounds[:],
            self.corrections[:],
            self.sensed[:],
            self.mode_changes[:],
        )

    def _find_incident_index(self, incident_id: str) -> int | None:
        indices = reversed(range(len(self.incidents)))
        return next((index for index in indices if self.incidents[index].id == incident_id), None)

    def _register_change(self, now: float) -> None:
        self.revision += 1
        oldest = now - KEPT_DAYS * DAY
        _trim_rows(self.visits, oldest, _MAX_VISITS)
        _trim_rows(self.mode_changes, oldest, _MAX_MODE_CHANGES)
        del self.incidents[: _count_expired(self.incidents, oldest, _by_raised_at)]
        _trim_rows(self.sounds, now - SOUNDS_KEPT_S, _MAX_SOUNDS, len(self.sounds))
        _trim_rows(self.sensed, now - SOUNDS_KEPT_S, _MAX_SENSOR_EVENTS, len(self.sensed))
        # The last mark from before then still says how things stood.
        stale = min(bisect_left(self.coverage, oldest, key=_by_start) - 1, _MAX_EXPIRED_ROWS)
        del self.coverage[: max(0, stale, len(self.coverage) - _MAX_COVERAGE_MARKS)]


def _count_expired(
    rows: list[Any], oldest_at: float, key: Callable[[Any], float], limit: int = _MAX_EXPIRED_ROWS
) -> int:
    return min(bisect_left(rows, oldest_at, key=key), limit)


def _trim_rows(
    rows: list[Any], oldest_at: float, max_count: int, max_expired: int = _MAX_EXPIRED_ROWS
) -> None:
    expired_count = _count_expired(rows, oldest_at, _by_start, max_expired)
    del rows[: max(expired_count, len(rows) - max_count)]
