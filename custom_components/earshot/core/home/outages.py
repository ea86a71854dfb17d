"""Rooms that go deaf together are one outage, and one of them announces it for all."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from ..common.observations import Acknowledge, Observation, Resolve
from ..detection.detection import Kind, Stage
from ..incidents.events import EventType, RoomEvent
from ..incidents.incident import Incident
from ..view import RoomView

_TOGETHER_S = 60


class Member(Protocol):
    """A room, with its way of reaching carers."""

    name: str
    tell: Callable[[Observation], None]

    @property
    def view(self) -> RoomView: ...

    def async_relay(self, event: RoomEvent) -> None:
        """Tell carers of that event."""

    def async_recall(self, incident: Incident) -> None:
        """Take back what carers were told of that incident."""


_Incidents = dict[Member, Incident]


class Outages:
    """A deaf room with someone inside is never part of one: carers must be told its name."""

    def __init__(self) -> None:
        self.rooms: list[Member] = []
        self._announcers: set[Member] = set()
        self._passing_on = False

    def deaf_with(self, room: Member) -> list[Member]:
        """The other rooms that are deaf, and have been since the same moment."""
        own = room.view
        return [
            other
            for other in self.rooms
            if other is not room
            and not (own.occupied or other.view.occupied)
            and other.view.fault
            and abs(other.view.deaf_since - own.deaf_since) <= _TOGETHER_S
        ]

    def should_announce(self, room: Member, event: RoomEvent, incident: Incident) -> bool:
        """Take note of a room's `cannot_hear`, and return whether it is the one to tell people."""
        others = {
            other: theirs
            for other in self.deaf_with(room)
            if (theirs := other.view.incidents.get(Kind.CANNOT_HEAR))
        }
        if event.type is EventType.ACKNOWLEDGED:
            self._pass_on(partial(Acknowledge, incident.acknowledged_by or ""), others)
            return room in self._announcers
        if event.type is EventType.RESOLVED:
            return self._on_resolved(room, event, incident, others)
        return self._on_raised(room, incident, others)

    def _on_raised(self, room: Member, incident: Incident, others: _Incidents) -> bool:
        announced = {other: each for other, each in others.items() if other in self._announcers}
        for each in announced.values():
            # A carer answered for the outage just before this room's notice became an alert.
            if (
                each.acknowledged_at is not None
                and 0 <= incident.opened_at - each.acknowledged_at <= _TOGETHER_S
            ):
                room.tell(Acknowledge(each.acknowledged_by or "", incident.id))
                return False
        ringing = any(e.stage is Stage.ALERT and not e.acknowledged for e in announced.values())
        no_news = ringing or (announced and incident.stage is Stage.NOTICE)
        if no_news and room not in self._announcers:
            return False
        for other, each in announced.items():
            other.async_recall(each)
        self._announcers = self._announcers - announced.keys() | {room}
        return True

    def _on_resolved(
        self, room: Member, event: RoomEvent, incident: Incident, others: _Incidents
    ) -> bool:
        if event.contact:
            # Dismissing a notice must not close another room's alert.
            alike = {
                other: each
                for other, each in others.items()
                if incident.stage in (Stage.ALERT, each.stage)
            }
            self._pass_on(partial(Resolve, event.contact), alike)
        if room not in self._announcers:
            return False
        self._announcers.remove(room)
        if event.contact or not others:
            return True
        # This room hears again and the rest do not. "Over" would mislead, so another takes over.
        room.async_recall(incident)
        successor, theirs = next(iter(others.items()))
        successor.async_relay(RoomEvent(event.time, EventType(theirs.stage), theirs))
        return False

    def _pass_on(self, response: Callable[[str], Observation], others: _Incidents) -> None:
        """A carer's response to one room of an outage applies to all."""
        if self._passing_on:
            return
        self._passing_on = True
        try:
            for other, each in others.items():
                other.tell(response(each.id))
        finally:
            self._passing_on = False
