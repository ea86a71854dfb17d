"""What a room reports back."""

from dataclasses import dataclass
from enum import StrEnum

from ..common.words import Phrase
from ..routine.journal import VisitRecord
from .incident import Incident


class EventType(StrEnum):
    VISIT_STARTED = "visit_started"
    VISIT_ENDED = "visit_ended"
    CHECK_IN = "check_in"
    ALERT = "alert"
    NOTICE = "notice"
    ACKNOWLEDGED = "acknowledged"
    ARRIVED = "arrived"
    """There is recovery evidence since the acknowledgement, so the calls do not restart."""
    NOT_ARRIVED = "not_arrived"
    """The arrival timeout of `contact` expired. An `ALERT` event follows."""
    RESOLVED = "resolved"
    CALL = "call"
    """Time to ask `contact` to come."""


@dataclass(frozen=True, slots=True)
class RoomEvent:
    time: float
    type: EventType
    incident: Incident | None = None
    """A copy, as the incident stood at that time."""
    outcome: Phrase | None = None
    """For a resolved incident, how it ended, as a sentence."""
    contact: str = ""
    """Whom to call, or who resolved it."""
    visit: VisitRecord | None = None
    """For a visit that has ended, unless it may have been only a noise in the hall."""
    needless: bool = False
    """Whoever resolved it called it a false alarm."""
