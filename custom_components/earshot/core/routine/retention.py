"""Bound the incident records by class, so that frequent ones never evict important ones."""

from dataclasses import replace
from enum import Enum, auto

from .incident_record import IncidentRecord, RecordStage, Verdict


class RetentionClass(Enum):
    CONFIRMED = auto()
    """An alert that is marked real, or a missed fall."""
    ALERT = auto()
    NOTICE = auto()
    CANNOT_HEAR = auto()
    DRILL = auto()


# Size is counted in entries. An alert that is answered within minutes has about ten.
MAX_ENTRY_COUNTS = {
    RetentionClass.CONFIRMED: 10_000,
    RetentionClass.ALERT: 10_000,
    RetentionClass.NOTICE: 3000,
    RetentionClass.CANNOT_HEAR: 2000,
    RetentionClass.DRILL: 1000,
}
MAX_TIMELINES_PER_CLASS = 200


def get_retention_class(record: IncidentRecord) -> RetentionClass:
    if record.kind == "cannot_hear":
        return RetentionClass.CANNOT_HEAR
    if record.kind == "drill":
        return RetentionClass.DRILL
    if record.stage is RecordStage.NOTICE:
        return RetentionClass.NOTICE
    return RetentionClass.CONFIRMED if record.verdict is Verdict.REAL else RetentionClass.ALERT


def evict_excess_records(records: list[IncidentRecord], changed: IncidentRecord) -> None:
    """Delete the oldest records in the class of `changed`, other than it, until the class fits."""
    retention_class = get_retention_class(changed)
    members = [record for record in records if get_retention_class(record) is retention_class]
    excess = sum(len(record.entries) for record in members) - MAX_ENTRY_COUNTS[retention_class]
    for record in members:
        if excess <= 0:
            return
        if record is not changed:
            records.remove(record)
            excess -= len(record.entries)


def evict_excess_timelines(records: list[IncidentRecord], changed: IncidentRecord) -> None:
    """Delete the oldest timelines in the class of `changed` until the class fits."""
    retention_class = get_retention_class(changed)
    indices = [
        index
        for index, record in enumerate(records)
        if record.timeline and get_retention_class(record) is retention_class
    ]
    for index in indices[:-MAX_TIMELINES_PER_CLASS]:
        records[index] = replace(records[index], timeline=())
