"""Sounds, visits and incidents, for automations to trigger on and for the logbook."""

from typing import Any

from homeassistant.components.event import EventEntity, EventEntityDescription
from homeassistant.const import ATTR_DEVICE_ID, ATTR_ENTITY_ID
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .const import EVENT_LOGBOOK
from .coordinator import RoomCoordinator
from .core.common.clock import MINUTE, in_words
from .core.common.sounds import CALLS_FOR_HELP, Sound
from .core.common.words import Phrase
from .core.detection.detection import Kind
from .core.hearing.listener import SoundEvent
from .core.incidents.events import EventType, RoomEvent
from .core.incidents.incident import Incident
from .core.routine.journal import Activity
from .entity import RateLimit, RoomEntity, async_add_to_rooms
from .home.runtime import EarshotConfigEntry

PARALLEL_UPDATES = 0
STARTED = "started"
_PROGRESS = (EventType.CHECK_IN, EventType.ACKNOWLEDGED, EventType.RESOLVED)
_SOUND = EventEntityDescription(key="sound", event_types=[sound.value for sound in Sound])
_VISIT = EventEntityDescription(key="visit", event_types=[STARTED, *map(str, Activity)])
_INCIDENT = EventEntityDescription(
    key="incident", event_types=[str(each) for each in (*Kind, *_PROGRESS)]
)
_ARRIVAL_MESSAGES = {
    EventType.ARRIVED: Phrase("There are signs that someone has arrived."),
    EventType.NOT_ARRIVED: Phrase("Nobody has been heard arriving."),
}
_NEWS_AFTER_S = 30 * MINUTE
_VISITS = {
    Activity.TOILET: Phrase("A toilet visit of {length}."),
    Activity.WASH: Phrase("A wash of {length}."),
    Activity.SHOWER: Phrase("A shower of {length}."),
    Activity.BATH: Phrase("A bath of {length}."),
    Activity.NIGHT_VISIT: Phrase("A night visit of {length}."),
}


async def async_setup_entry(
    hass: HomeAssistant, entry: EarshotConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    async_add_to_rooms(
        entry, add, lambda room: [Sounds(room), Visits(room, _VISIT), Incidents(room, _INCIDENT)]
    )


class Sounds(RoomEntity, EventEntity):
    """Only repeats are rationed, so that hours of talk cannot crowd out a flush or a fall."""

    def __init__(self, coordinator: RoomCoordinator) -> None:
        super().__init__(coordinator, _SOUND)
        self._rate_limit, self._fired_at = RateLimit(150, 240), dict[Sound, float]()
        self._unnamed_rate_limit = RateLimit(30, 60)

    async def async_added_to_hass(self) -> None:
        self.async_on_remove(
            async_dispatcher_connect(
                self.hass, self.coordinator.audio_input.sound_signal, self._fire
            )
        )

    @callback
    def _fire(self, event: SoundEvent) -> None:
        now, sound = self.hass.loop.time(), event.sound
        news = sound not in self._fired_at or now - self._fired_at[sound] > _NEWS_AFTER_S
        rate_limit = self._unnamed_rate_limit if sound is Sound.OTHER else self._rate_limit
        if rate_limit.allows(now) or news or sound in CALLS_FOR_HELP:
            self._fired_at[sound] = now
            self._trigger_event(sound.value, {"score": round(event.score, 2)})
            self.async_write_ha_state()


class _RoomEventEntity(RoomEntity, EventEntity):
    async def async_added_to_hass(self) -> None:
        self.async_on_remove(
            async_dispatcher_connect(self.hass, self.coordinator.event_signal, self._follow)
        )

    @callback
    def _follow(self, event: RoomEvent) -> None:
        raise NotImplementedError

    def _fire(self, event_type: str, details: dict[str, Any], story: Phrase | None) -> None:
        self._trigger_event(str(event_type), details)
        self.async_write_ha_state()
        if story:
            self._write_logbook_entry(story)

    def _write_logbook_entry(self, story: Phrase) -> None:
        if self.device_entry:
            ids = {ATTR_ENTITY_ID: self.entity_id, ATTR_DEVICE_ID: self.device_entry.id}
            words = {
                "name": self.coordinator.name,
                "message": story.say(self.coordinator.pipeline.settings.words),
            }
            self.hass.bus.async_fire(EVENT_LOGBOOK, ids | words)


class Visits(_RoomEventEntity):
    @callback
    def _follow(self, event: RoomEvent) -> None:
        if event.type is EventType.VISIT_STARTED:
            self._fire(STARTED, {"activity": None}, None)
        elif visit := event.visit:
            seconds = round(visit.ended_at - visit.started_at)
            story = _VISITS[Activity(visit.activity)].fill(length=in_words(seconds))
            self._fire(visit.activity, {"activity": str(visit.activity), "seconds": seconds}, story)


class Incidents(_RoomEventEntity):
    """A kind's own event type fires once for each `NOTICE` or `ALERT` event, and for no other."""

    @callback
    def _follow(self, event: RoomEvent) -> None:
        if not (incident := event.incident) or event.type is EventType.CALL:
            return
        if event.type in _ARRIVAL_MESSAGES:
            self._write_logbook_entry(_story(event, incident))
            return
        reason = (event.outcome or incident.reason).say(self.coordinator.pipeline.settings.words)
        details = {"kind": incident.kind.value, "stage": incident.stage.value}
        self._fire(
            event.type if event.type in _PROGRESS else incident.kind,
            details | {"reason": reason},
            _story(event, incident),
        )


def _story(event: RoomEvent, incident: Incident) -> Phrase:
    detail = event.outcome or incident.reason
    if event.type is EventType.CHECK_IN:
        detail = Phrase("Asking whether they are all right.").then(detail)
    elif event.type is EventType.ACKNOWLEDGED:
        detail = Phrase("{who} is going.", who=incident.acknowledged_by)
    elif event.type in _ARRIVAL_MESSAGES:
        detail = _ARRIVAL_MESSAGES[event.type]
    return Phrase("({what}) {detail}", what=incident.kind.headline, detail=detail)
