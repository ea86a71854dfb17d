"""Journal format 2. The field names in this file are the keys on disk.

Any change needs a new `VERSION` and a step in `journal_migration.py`. Times are POSIX seconds.
Long tables are stored by column, as lists of equal length, which is faster and smaller than
one object per row. An `incident_index` is the index of a row in `IncidentTable`.
"""

from dataclasses import dataclass

from mashumaro import DataClassDictMixin
from mashumaro.config import BaseConfig

from .phrase import PhraseRecord

VERSION = 2


class _Schema(DataClassDictMixin):
    class Config(BaseConfig):
        forbid_extra_keys = True


@dataclass
class VisitTable(_Schema):
    started_at: list[float]
    ended_at: list[float]
    activity: list[str]
    ordinary: list[bool]
    humidity_rise: list[float]
    corrected: list[bool]


@dataclass
class SoundTable(_Schema):
    started_at: list[float]
    ended_at: list[float]
    label: list[str]


@dataclass
class EventTable(_Schema):
    at: list[float]
    name: list[str]


@dataclass
class IncidentTable(_Schema):
    id: list[str]
    kind: list[str]
    started_at: list[float]
    omitted_entry_count: list[int]


@dataclass
class EntryTable(_Schema):
    incident_index: list[int]
    at: list[float | None]
    action: list[str]
    who: list[str]
    detail_index: list[int | None]
    """An index into `StoredJournal.phrases`, since most reasons and outcomes repeat."""
    stage: list[str | None]
    verdict: list[str | None]


@dataclass
class TimelineTable(_Schema):
    incident_index: list[int]
    at: list[float]
    name: list[str]


@dataclass
class StoredModeChange(_Schema):
    at: float
    mode: str
    ends_at: float | None
    who: str


@dataclass
class StoredCorrection(_Schema):
    started_at: float
    activity: str
    hour: float
    duration_s: float
    event_counts: dict[str, float]
    active_s: dict[str, float]


@dataclass
class StoredJournal(_Schema):
    visits: VisitTable
    incidents: IncidentTable
    entries: EntryTable
    phrases: list[PhraseRecord]
    timelines: TimelineTable
    coverage: EventTable
    sounds: SoundTable
    sensor_events: EventTable
    corrections: list[StoredCorrection]
    mode_changes: list[StoredModeChange]
