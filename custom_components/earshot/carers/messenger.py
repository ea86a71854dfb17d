"""Tell people about a room's incidents, and take their replies."""

import hmac
from collections.abc import Callable, Iterable
from dataclasses import replace

from homeassistant.components import persistent_notification
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.util import dt as dt_util

from ..const import DOMAIN
from ..core.common.observations import Acknowledge, Delivery, Observation, Resolve
from ..core.common.words import Phrase, build_text_phrase
from ..core.detection.detection import COLLAPSE_KINDS, Kind, Stage
from ..core.home.outages import Outages
from ..core.incidents.events import EventType, RoomEvent
from ..core.incidents.incident import Incident
from ..core.incidents.manager import SUPERSEDED
from ..core.pipeline import RoomPipeline
from ..core.view import RoomView
from ..issues import as_text
from .contacts import Contact
from .directory import Directory
from .message import Message, Urgency

ANSWER_PATH = "/api/earshot/answer"
_BUTTONS = {
    "GOING": Phrase("I'm going"),
    "FALSE": Phrase("False alarm"),
    "NOISE": Phrase("That was only a noise"),
}
_CALL_HER = Phrase("Call her")
_OVER = Phrase("Over: {outcome}")
# These send nothing, and must not reach `Outages`, which would take them for a new outage.
_ARRIVAL_EVENTS = {EventType.ARRIVED, EventType.NOT_ARRIVED}


class Messenger:
    def __init__(
        self,
        hass: HomeAssistant,
        room_id: str,
        name: str,
        room: RoomPipeline,
        tell: Callable[[Observation], None],
        outages: Outages,
        directory: Directory,
        tel_uri: str | None,
    ) -> None:
        self._tel_uri = tel_uri
        self._hass, self._room_id, self._room, self._outages = hass, room_id, room, outages
        self._directory, self._words = directory, room.settings.words
        self.name, self.tell, self._secret = name, tell, ""
        self.listening = False
        outages.rooms.append(self)

    @property
    def view(self) -> RoomView:
        return self._room.view

    @callback
    def async_start(self, secret: str) -> CALLBACK_TYPE:
        self._secret = secret
        for incident in self.view.incidents.values():  # a restart empties the notifications
            again = RoomEvent(self.view.time, EventType(incident.stage), incident)
            if self._should_announce(again, incident):
                self._show(incident, self.story(incident))
        self.listening = True
        return lambda: setattr(self, "listening", False)

    @callback
    def async_remove(self) -> None:
        for kind in Kind:
            self._withdraw(kind)
        for incident in self.view.incidents.values():
            self.async_recall(incident)

    @callback
    def async_recall(self, incident: Incident) -> None:
        """Take it off the phones too."""
        self._withdraw(incident.kind)
        self._update_those_called(incident, build_text_phrase(""), Urgency.WITHDRAWN)

    @callback
    def async_relay(self, event: RoomEvent) -> None:
        if event.type in _ARRIVAL_EVENTS:
            return
        if not ((incident := event.incident) and self._should_announce(event, incident)):
            return
        story, over = self.story(incident), _OVER.fill(outcome=event.outcome)
        match event.type:
            case EventType.CALL:
                self._call(self._directory.find(event.contact), incident, story)
            case EventType.ALERT:
                self._show(incident, story)
            case EventType.NOTICE:
                self._show(incident, story)
                self._send_notice(incident, story)
            case EventType.ACKNOWLEDGED:
                self._show(incident, story)
                self._update_those_called(incident, story, Urgency.PROMPT, ["FALSE", "NOISE"])
            case EventType.RESOLVED if event.outcome == SUPERSEDED:
                pass  # the newer one takes its place under the same tag
            case EventType.RESOLVED if incident.stage is Stage.ALERT:
                self._show(incident, story := over.then(self._cause(incident)))
                self._update_those_called(incident, story, Urgency.PROMPT)
            case EventType.RESOLVED:
                self._withdraw(incident.kind)
                if incident.kind is Kind.CANNOT_HEAR or _is_collapse_warning(incident):
                    self._notify_first_reachable(incident, over, Urgency.QUIET)

    @callback
    def async_take_button(
        self, action: str, button: str, incident_id: str, contact_id: str
    ) -> None:
        signed = hmac.compare_digest(action, self._action(button, incident_id, contact_id))
        if signed and self._directory.may_answer(contact_id):
            name = self._directory.find(contact_id).name
            if button == "GOING":
                self.tell(Acknowledge(name, incident_id, contact_id))
            else:
                self.tell(Resolve(name, incident_id, True, only_a_noise=button == "NOISE"))

    def open_link(self, key: str) -> tuple[Incident, Contact] | None:
        """The open alert that a link is for, and whom it was sent to."""
        for incident in self.view.incidents.values():
            for contact_id in filter(self._directory.may_answer, incident.called):
                if hmac.compare_digest(ascii(key)[1:-1], self._link_key(incident.id, contact_id)):
                    return incident, self._directory.find(contact_id)
        return None

    def _should_announce(self, event: RoomEvent, incident: Incident) -> bool:
        if incident.kind is Kind.CANNOT_HEAR:
            return self._outages.should_announce(self, event, incident)
        return incident.stage is not Stage.CHECK_IN

    def _names(self, incident: Incident) -> list[str]:
        others = self._outages.deaf_with(self) if incident.kind is Kind.CANNOT_HEAR else []
        return [each.name for each in (self, *others)]

    def title(self, incident: Incident) -> str:
        count = len(self._names(incident))
        place = Phrase("{n} rooms", n=count) if count > 1 else self.name
        title = Phrase("Earshot, {room}: {what}", room=place, what=incident.kind.headline)
        return title.say(self._words)

    def _cause(self, incident: Incident) -> Phrase:
        """With its time, since the reason's "5 minutes ago" is soon out of date."""
        raised = dt_util.as_local(dt_util.utc_from_timestamp(incident.opened_at))
        cause = Phrase("At {time}: {reason}", time=f"{raised:%H:%M}", reason=incident.reason)
        names = self._names(incident)
        return cause.then(Phrase("Rooms: {names}.", names=", ".join(names))) if names[1:] else cause

    def story(self, incident: Incident) -> Phrase:
        cause = self._cause(incident)
        if incident.suppressed:
            cause = cause.then(Phrase("In a trial, this rings no phone."))
        if incident.acknowledged_by:
            return Phrase("{who} is going.", who=incident.acknowledged_by).then(cause)
        return Phrase("Nobody has been heard arriving.").then(cause) if incident.overdue else cause

    def _show(self, incident: Incident, story: Phrase) -> None:
        message, title = as_text(story.say(self._words)), self.title(incident)
        persistent_notification.async_create(self._hass, message, title, self._tag(incident.kind))

    def _withdraw(self, kind: Kind) -> None:
        persistent_notification.async_dismiss(self._hass, self._tag(kind))

    def _tag(self, kind: Kind) -> str:
        return f"{DOMAIN}_{self._room_id}_{kind}"

    def _action(self, button: str, incident_id: str, contact_id: str) -> str:
        """Signed, since any phone or automation can fire the event that a tap fires."""
        action = f"EARSHOT {button} {self._room_id} {incident_id} {contact_id}"
        signature = hmac.digest(self._secret.encode(), action.encode(), "sha256")
        return f"{action} {signature[:12].hex()}"

    def _link_key(self, incident_id: str, contact_id: str) -> str:
        return self._action("LINK", incident_id, contact_id).split()[-1]

    def _message(self, incident: Incident, story: Phrase, urgency: Urgency) -> Message:
        text = (story.then(note) if (note := self._directory.note) else story).say(self._words)
        message = Message(self.title(incident), text, urgency, self._tag(incident.kind))
        is_open = incident.kind in self.view.incidents and urgency is not Urgency.WITHDRAWN
        if self._tel_uri and is_open and incident.stage is Stage.ALERT:
            return replace(message, uri_buttons=((self._tel_uri, _CALL_HER.say(self._words)),))
        return message

    def _buttons(
        self, incident: Incident, contact: Contact, buttons: Iterable[str]
    ) -> tuple[tuple[str, str], ...]:
        useless = {Kind.FALL: (), Kind.DRILL: ("FALSE", "NOISE")}.get(incident.kind, ("NOISE",))
        return tuple(
            (self._action(each, incident.id, contact.id), _BUTTONS[each].say(self._words))
            for each in buttons
            if each not in useless
        )

    def _call(self, contact: Contact, incident: Incident, story: Phrase) -> None:
        message = self._message(incident, story, Urgency.CRITICAL)
        message = replace(message, buttons=self._buttons(incident, contact, _BUTTONS))
        if address := self._directory.address:
            link = f"{address}{ANSWER_PATH}/{self._link_key(incident.id, contact.id)}"
            invitation = Phrase("To say that you are going: {link}", link=link)
            message = replace(message, link=invitation.say(self._words))

        async def call() -> None:
            handed_over = await self._directory.async_send(contact, message)
            self.tell(Delivery(incident.id, contact.id, handed_over))

        self._hass.async_create_background_task(call(), DOMAIN, eager_start=False)

    def _update_those_called(
        self, incident: Incident, story: Phrase, urgency: Urgency, buttons: Iterable[str] = ()
    ) -> None:
        for contact in map(self._directory.find, incident.called):
            message = self._message(incident, story, urgency)
            message = replace(message, buttons=self._buttons(incident, contact, buttons))
            sending = self._directory.async_send(contact, message)
            self._hass.async_create_background_task(sending, DOMAIN, eager_start=False)

    def _send_notice(self, incident: Incident, story: Phrase) -> None:
        if _is_collapse_warning(incident):
            self._notify_first_reachable(incident, story, Urgency.PROMPT, ["FALSE", "NOISE"])
        else:
            self._notify_first_reachable(incident, story, Urgency.QUIET)

    def _notify_first_reachable(
        self, incident: Incident, story: Phrase, urgency: Urgency, buttons: Iterable[str] = ()
    ) -> None:
        message = self._message(incident, story, urgency)
        roster = dict.fromkeys(self._room.settings.roster(self.view.time))

        async def send() -> None:
            for contact in map(self._directory.find, roster):
                signed_buttons = self._buttons(incident, contact, buttons)
                if await self._directory.async_send(
                    contact, replace(message, buttons=signed_buttons)
                ):
                    return

        self._hass.async_create_background_task(send(), DOMAIN, eager_start=False)


def _is_collapse_warning(incident: Incident) -> bool:
    """A fall or call that was pending when Pause began. It becomes an alert unless resolved."""
    is_collapse = incident.kind in COLLAPSE_KINDS
    return is_collapse and incident.stage is Stage.NOTICE and not incident.suppressed
