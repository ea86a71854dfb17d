"""Describe an open incident as of now. Its `reason` is as of the time that it was raised."""

from ..common.clock import in_words
from ..common.faults import Fault
from ..common.words import Phrase
from ..detection.detection import COLLAPSE_KINDS, Kind
from .incident import Incident


def get_current_reason(
    incident: Incident, latest: Phrase | None, now: float, fault: Fault | None, *, paused: bool
) -> Phrase:
    """`latest` is the reason of the latest detection of the same kind."""
    if incident.kind is Kind.CANNOT_HEAR and not fault:
        if paused:
            return Phrase("Earshot could not hear when it was paused.")
        return Phrase("Earshot can hear again, and is waiting to see that it lasts.")
    if incident.kind not in COLLAPSE_KINDS or incident.kind is Kind.CALL:
        return latest or incident.reason
    if incident.attended:
        return Phrase("Someone has been moving about in the room since this was raised.")
    return _replace_age(incident.reason, in_words(now - incident.since))


def _replace_age(phrase: Phrase, age: Phrase) -> Phrase:
    values = {
        name: age if name in ("ago", "length") else _replace_age(value, age)
        for name, value in phrase.values.items()
        if isinstance(value, Phrase)
    }
    return phrase.fill(**phrase.values | values)
