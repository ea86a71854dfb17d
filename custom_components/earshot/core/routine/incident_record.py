"""One incident's history: an append-only list of entries, and the values derived from it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

from ..common.words import Phrase

# Bounds an alert that rings for weeks, or an automation that adds notes in a loop.
MAX_ENTRIES_PER_ACTION = 200
_KINDS_WITHOUT_VERDICT = ("drill", "cannot_hear")

TimelineEvent = tuple[float, str]
"""The time and the name of a sound or a sensor change."""


class Action(StrEnum):
    RAISED = "raised"
    CALLED = "called"
    DELIVERY_FAILED = "delivery_failed"
    ACKNOWLEDGED = "acknowledged"
    ARRIVED = "arrived"
    NOT_ARRIVED = "not_arrived"
    RESOLVED = "resolved"
    MARKED = "marked"
    NOTED = "noted"
    REPORTED = "reported"
    """A carer reported a fall that raised no alert."""


class RecordStage(StrEnum):
    """In ascending order of severity."""

    NOTICE = "notice"
    SUPPRESSED = "trial"
    """An alert that a trial suppressed."""
    ALERT = "alert"
    MISSED = "missed"


class Verdict(StrEnum):
    REAL = "real"
    FALSE = "false"


class IncidentEntry(NamedTuple):
    at: float | None
    """None only for an entry migrated from format 1, which did not store every time."""
    action: Action
    who: str = ""
    """The name of the person who acted or was called. Empty if there is none, or it is unknown."""
    detail: Phrase | None = None
    """The reason of `RAISED` and `REPORTED`, the outcome of `RESOLVED`, the text of `NOTED`."""
    stage: RecordStage | None = None
    """Set for `RAISED` and `REPORTED`."""
    verdict: Verdict | None = None
    """Set for `MARKED` and `REPORTED`."""


@dataclass(frozen=True)
class IncidentRecord:
    """Immutable, so that another thread can read it. Every time is in journal time."""

    id: str
    kind: str
    started_at: float
    """When the cause began, such as the impact of a fall."""
    entries: tuple[IncidentEntry, ...]
    """In the order of recording. The first has a `stage`."""
    timeline: tuple[TimelineEvent, ...] = ()
    omitted_entry_count: int = 0

    def with_entry(self, entry: IncidentEntry) -> Self:
        """Append `entry`. An action that is over its limit keeps its first and last entries."""
        entries, omitted_count = [*self.entries, entry], self.omitted_entry_count
        indices = [index for index, other in enumerate(entries) if other.action is entry.action]
        if len(indices) > MAX_ENTRIES_PER_ACTION:
            del entries[indices[MAX_ENTRIES_PER_ACTION // 2]]
            omitted_count += 1
        return replace(self, entries=tuple(entries), omitted_entry_count=omitted_count)

    def get_entries(self, action: Action) -> list[IncidentEntry]:
        return [entry for entry in self.entries if entry.action is action]

    @cached_property
    def stage(self) -> RecordStage:
        """The most severe stage that the incident reached."""
        stages = {entry.stage for entry in self.entries}
        return next(stage for stage in reversed(RecordStage) if stage in stages)

    @cached_property
    def opening_entry(self) -> IncidentEntry:
        """The first entry that raised an alert, suppressed or not. Otherwise the first entry."""
        alert_stages = RecordStage.ALERT, RecordStage.SUPPRESSED
        return next(
            (entry for entry in self.entries if entry.stage in alert_stages), self.entries[0]
        )

    @cached_property
    def raised_at(self) -> float:
        """For a missed fall, the time of the fall rather than of its report."""
        if self.stage is RecordStage.MISSED or self.opening_entry.at is None:
            return self.started_at
        return self.opening_entry.at

    @property
    def reason(self) -> Phrase | None:
        return self.opening_entry.detail

    @property
    def resolution(self) -> IncidentEntry | None:
        return next(reversed(self.get_entries(Action.RESOLVED)), None)

    @property
    def outcome(self) -> Phrase | None:
        return self.resolution.detail if self.resolution else None

    @property
    def is_closed(self) -> bool:
        return self.stage is RecordStage.MISSED or self.resolution is not None

    @property
    def response(self) -> IncidentEntry | None:
        """The latest acknowledgement that has not timed out, or else a resolution by a person."""
        acknowledgement = None
        for entry in self.entries:
            if entry.action is Action.ACKNOWLEDGED:
                acknowledgement = entry
            elif entry.action is Action.NOT_ARRIVED:
                acknowledgement = None
        if acknowledgement:
            return acknowledgement
        return self.resolution if self.resolution and self.resolution.who else None

    @property
    def not_arrived_names(self) -> list[str]:
        names = (entry.who for entry in self.get_entries(Action.NOT_ARRIVED) if entry.who)
        return list(dict.fromkeys(names))

    @cached_property
    def verdict(self) -> Verdict | None:
        """The latest verdict. `FALSE` on a missed fall withdraws the report."""
        return next((entry.verdict for entry in reversed(self.entries) if entry.verdict), None)

    @property
    def notes(self) -> list[Phrase]:
        return [entry.detail for entry in self.get_entries(Action.NOTED) if entry.detail]

    @cached_property
    def accepts_verdict(self) -> bool:
        """Whether it claimed that the resident or the home needed help."""
        is_alert = self.stage in (RecordStage.ALERT, RecordStage.SUPPRESSED)
        return is_alert and self.kind not in _KINDS_WITHOUT_VERDICT

    @property
    def is_missed_fall(self) -> bool:
        """False once the report has been withdrawn."""
        return self.stage is RecordStage.MISSED and self.verdict is not Verdict.FALSE
