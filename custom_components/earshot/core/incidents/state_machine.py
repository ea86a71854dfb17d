"""The transitions of one incident. Calls continue until someone acknowledges it."""

from dataclasses import dataclass, replace
from math import inf

from ..common.clock import NEVER
from ..common.words import Phrase
from ..detection.config import DetectionConfig
from ..detection.detection import Kind, Stage
from .events import EventType, RoomEvent
from .incident import Incident

_NO_ARRIVAL_KINDS = {Kind.CANNOT_HEAR, Kind.DRILL}
_DRILL_WORKED = Phrase("{who} acknowledged the drill. It worked.")
_DRILL_UNPROVEN = Phrase("{who} ended the drill, but no contact answered it from their own device.")


@dataclass(frozen=True)
class Raise:
    """Enter `stage`, or enter it again. Any acknowledgement is void."""

    stage: Stage
    reason: Phrase
    since: float


@dataclass(frozen=True)
class Acknowledge:
    by: str
    contact: str = ""


@dataclass(frozen=True)
class RecordRecovery:
    pass


@dataclass(frozen=True)
class Escalate:
    """Make the next call to `roster`, or restart the calls, if either is due."""

    roster: tuple[str, ...]


@dataclass(frozen=True)
class RecordDelivery:
    roster: tuple[str, ...]
    contact: str
    delivered: bool


@dataclass(frozen=True)
class Close:
    outcome: Phrase
    by: str = ""
    false_alarm: bool = False


Command = Raise | Acknowledge | RecordRecovery | Escalate | RecordDelivery | Close
Transition = tuple[Incident | None, list[RoomEvent]]


def apply_command(
    incident: Incident, command: Command, now: float, config: DetectionConfig
) -> Transition:
    """Return the incident's next state, which is None once it is closed, and the events."""
    match command:
        case Raise(stage, reason, since):
            raised = Incident(incident.id, incident.kind, stage, since, reason, now)
            raised = replace(raised, deliveries=incident.deliveries, never_came=incident.never_came)
            return raised, [RoomEvent(now, EventType(stage), raised)]
        case Acknowledge(by, contact) if incident.kind is Kind.DRILL:
            outcome = (_DRILL_WORKED if contact else _DRILL_UNPROVEN).fill(who=by)
            return apply_command(incident, Close(outcome, by), now, config)
        case Acknowledge(by, contact) if not incident.acknowledged:
            incident = replace(
                incident, acknowledged_by=by, acknowledged_at=now, acknowledged_contact=contact
            )
            return incident, [RoomEvent(now, EventType.ACKNOWLEDGED, incident)]
        case RecordRecovery():
            incident = replace(incident, recovered_at=now)
            arrival = RoomEvent(now, EventType.ARRIVED, incident)
            return incident, [arrival] if incident.acknowledged else []
        case Escalate(roster) if now >= get_escalation_due_at(incident, roster, config):
            return _escalate(incident, roster, now, config)
        case RecordDelivery():
            return _record_delivery(incident, command, config), []
        case Close(outcome, by, false_alarm):
            event = RoomEvent(now, EventType.RESOLVED, incident, outcome, by, needless=false_alarm)
            return None, [event]
    return incident, []


def get_escalation_due_at(
    incident: Incident, roster: tuple[str, ...], config: DetectionConfig
) -> float:
    if incident.acknowledged_at is None:
        return incident.next_call_at if roster else inf
    if incident.has_arrival or incident.kind in _NO_ARRIVAL_KINDS:
        return inf
    return incident.acknowledged_at + config.arrival_timeout_s


def _escalate(
    incident: Incident, roster: tuple[str, ...], now: float, config: DetectionConfig
) -> Transition:
    events = []
    if incident.acknowledged:
        name, contact = incident.acknowledged_by or "", incident.acknowledged_contact
        incident = replace(
            incident,
            acknowledged_by=None,
            acknowledged_at=None,
            overdue=True,
            never_came=tuple(filter(None, dict.fromkeys([*incident.never_came, name]))),
            attempt_index=roster.index(contact) * config.calls_per_contact
            if contact in roster
            else 0,
        )
        events.append(RoomEvent(now, EventType.NOT_ARRIVED, incident, contact=name))
        events.append(RoomEvent(now, EventType.ALERT, incident))
    if roster:
        round_index, index = divmod(incident.attempt_index // config.calls_per_contact, len(roster))
        interval_s = next(s for first, s in config.call_intervals_s if round_index >= first)
        incident = replace(
            incident,
            attempt_index=incident.attempt_index + 1,
            next_call_at=now + interval_s,
            deliveries={
                **incident.deliveries,
                roster[index]: incident.deliveries.get(roster[index]),
            },
        )
        events.append(RoomEvent(now, EventType.CALL, incident, contact=roster[index]))
    return incident, events


def _record_delivery(
    incident: Incident, result: RecordDelivery, config: DetectionConfig
) -> Incident:
    """After a failure, call the next contact at once, unless that starts another round."""
    roster, contact = result.roster, result.contact
    delivered = result.delivered or bool(incident.deliveries.get(contact))
    incident = replace(incident, deliveries={**incident.deliveries, contact: delivered})
    index = (incident.attempt_index - 1) // config.calls_per_contact
    if result.delivered or not roster or roster[index % len(roster)] != contact:
        return incident
    next_call_at = NEVER if (index + 1) % len(roster) else incident.next_call_at
    attempt_index = (index + 1) * config.calls_per_contact
    return replace(incident, attempt_index=attempt_index, next_call_at=next_call_at)
