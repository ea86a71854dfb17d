"""Describe the journal's entries and mode changes, for both the card and the report."""

from ..core.common.observations import Mode
from ..core.common.words import Phrase
from ..core.routine.incident_record import (
    Action,
    IncidentEntry,
    IncidentRecord,
    RecordStage,
    Verdict,
)
from ..core.routine.journal import ModeChange

SUPPRESSED_NOTE = Phrase("In a trial, this rings no phone.")
NOT_ARRIVED = Phrase("{who} said that they were going, and was not heard arriving.")
_UNKNOWN_PERSON = Phrase("Someone")
_ACTION_PHRASES = {
    Action.CALLED: Phrase("{who} was called."),
    Action.DELIVERY_FAILED: Phrase("{who} could not be reached."),
    Action.ACKNOWLEDGED: Phrase("{who} said that they were going."),
    Action.ARRIVED: Phrase("There were signs that someone had arrived."),
    Action.NOT_ARRIVED: NOT_ARRIVED,
    Action.REPORTED: Phrase("{who} reported this fall."),
}
_MODE_NAMES = {
    Mode.PAUSE: Phrase("Pause"),
    Mode.VISITORS: Phrase("Visitors"),
    Mode.AWAY: Phrase("Away"),
}


def describe_entry(record: IncidentRecord, entry: IncidentEntry) -> Phrase:
    who = entry.who or _UNKNOWN_PERSON
    match entry.action:
        case Action.RAISED:
            return _describe_raise(record, entry)
        case Action.RESOLVED:
            return entry.detail or Phrase("It ended.")
        case Action.NOTED:
            return Phrase("{who} wrote: {note}", who=who, note=entry.detail or "")
        case Action.MARKED if entry.verdict is Verdict.REAL:
            return Phrase("{who} marked it as real.", who=who)
        case Action.MARKED if record.stage is RecordStage.MISSED:
            return Phrase("{who} took the report back.", who=who)
        case Action.MARKED:
            return Phrase("{who} marked it as false.", who=who)
        case _:
            return _ACTION_PHRASES[entry.action].fill(who=who)


def describe_omission(record: IncidentRecord) -> Phrase | None:
    count = record.omitted_entry_count
    return Phrase("Further entries that were not kept: {n}.", n=count) if count else None


def describe_mode_change(change: ModeChange, formatted_end: str) -> Phrase:
    name = _MODE_NAMES[change.mode]
    if change.ends_at is None:
        text, author = Phrase("{what}: ended.", what=name), Phrase("Ended by {who}.")
    else:
        text = Phrase("{what}, until {time}.", what=name, time=formatted_end)
        author = Phrase("Set by {who}.")
    return text.then(author.fill(who=change.who)) if change.who else text


def _describe_raise(record: IncidentRecord, entry: IncidentEntry) -> Phrase:
    """`record.reason` is shown above the entries, so only a different reason is repeated."""
    if entry.stage is RecordStage.ALERT:
        text = Phrase("An alert was raised.")
    else:
        text = Phrase("A notice was raised.")
    if entry.detail and entry.detail != record.reason:
        text = text.then(entry.detail)
    return text
