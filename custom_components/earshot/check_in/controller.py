"""Start the prompts that a room's events and its carers require, and submit their outcomes."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import STATE_ON
from homeassistant.core import HomeAssistant, callback

from ..access import refuse
from ..const import CONF_FLASH, CONF_OTHER_SPEAKERS, CONF_SPEAKER, DOMAIN
from ..core.common.observations import Answer, CouldNotAsk, Observation, Sensor
from ..core.common.signals import Signal, Signalled
from ..core.common.words import Phrase, build_text_phrase
from ..core.detection.detection import COLLAPSE_KINDS, Kind
from ..core.incidents.events import EventType, RoomEvent
from ..core.incidents.incident import Incident
from ..core.pipeline import RoomPipeline
from .lights import LightFlasher
from .playback import PlaybackFilter
from .prompts import Prompter
from .repairs import SpeakerRepairs
from .speaker import Reply, Speaker

_T = TypeVar("_T")
_ON_THE_WAY = Phrase("This is Earshot. {who} is on the way to you.")
_OTHER_SPEAKERS_DELAY_S = 15  # the room's own speaker asks first
_ANNOUNCEMENT_TIMEOUT_S = 45
_ANNOUNCEMENT_INTERVAL_S = 10
_BUTTON_TIMEOUT_S = 10  # after the last question that a carer requested


class CheckInController:
    """For a room that has a speaker."""

    def __init__(
        self,
        hass: HomeAssistant,
        entry: ConfigEntry,
        config: Mapping[str, Any],
        pipeline: RoomPipeline,
        repairs: SpeakerRepairs,
        submit_observation: Callable[[Observation], None],
        on_flashing_changed: Callable[[bool], None],
    ) -> None:
        self._hass, self._entry, self._config = hass, entry, config
        self._repairs, self._submit_observation = repairs, submit_observation
        translations = pipeline.settings.words
        self._speaker = Speaker(hass, config[CONF_SPEAKER], translations)
        self._other_speakers = [
            Speaker(hass, entity_id, translations)
            for entity_id in config.get(CONF_OTHER_SPEAKERS, ())
            if entity_id != config[CONF_SPEAKER]
        ]
        self._prompter = Prompter(config, repairs)
        self._lights = LightFlasher(hass, config.get(CONF_FLASH, ()), on_flashing_changed)
        self.playback = PlaybackFilter(hass, self._speaker, pipeline)
        self._tasks_by_incident: dict[str, list[asyncio.Task[None]]] = {}
        self._button_pressed = asyncio.Event()
        self._is_announcing_carer = self._has_carer_request = False

    @callback
    def async_handle_event(self, event: RoomEvent) -> None:
        if not (incident := event.incident):
            return
        for task in self._tasks_by_incident.pop(incident.id, ()):  # any event ends a check-in
            task.cancel()
        if event.type is EventType.CHECK_IN:
            self._start_check_in(incident)
        elif event.type is EventType.ACKNOWLEDGED and incident.kind in COLLAPSE_KINDS:
            self._create_task(self._async_announce_carer(incident.acknowledged_by or ""))

    @callback
    def async_handle_observations(self, observations: Sequence[Observation]) -> None:
        signals = (signal for signal in observations if isinstance(signal, Signalled))
        if any(signal.signal is Signal.FINE and signal.press for signal in signals):
            self._button_pressed.set()

    @callback
    def async_handle_tick(self) -> None:
        self._repairs.async_check_availability([self._speaker, *self._other_speakers])
        self.playback.async_resume_media_if_due()

    async def async_ask_again(self) -> Reply:
        """Ask for a carer. The reply is only reported: it ends no alert."""
        with self._reserve_for_carer():
            self._button_pressed.clear()
            self._create_task(self._lights.async_flash())
            dialogue = self._create_task(self._prompter.async_ask(self._speaker))
            press = self._create_task(self._button_pressed.wait())
            try:
                await asyncio.wait([dialogue, press], return_when=asyncio.FIRST_COMPLETED)
                if dialogue.cancelled():  # the room is reloading
                    raise refuse("not_a_room")
                if dialogue.done() and dialogue.result() is Reply.NONE:
                    await asyncio.wait([press], timeout=_BUTTON_TIMEOUT_S)
            finally:
                dialogue.cancel()
                press.cancel()
            if self._button_pressed.is_set():
                return Reply.FINE
            if (reply := dialogue.result()) is None:
                raise refuse("speaker_failed")
            return reply

    async def async_say(self, message: str) -> None:
        with self._reserve_for_carer():
            if not self._speaker.uses_pipeline_voice:
                raise refuse("no_pipeline_voice")
            if not await self._async_announce(build_text_phrase(message)):
                raise refuse("speaker_failed")

    @contextmanager
    def _reserve_for_carer(self) -> Iterator[None]:
        if self._has_carer_request:
            raise refuse("speaker_busy")
        self._has_carer_request = True
        self.playback.async_pause_media()
        try:
            yield
        finally:
            self._has_carer_request = False

    def _create_task(self, coroutine: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        return self._entry.async_create_background_task(
            self._hass, coroutine, DOMAIN, eager_start=False
        )

    def _start_check_in(self, incident: Incident) -> None:
        self.playback.async_pause_media()
        self._create_task(self._lights.async_flash())
        self._tasks_by_incident[incident.id] = [
            self._create_task(self._async_ask_in_room(incident)),
            *(
                self._create_task(self._async_ask_elsewhere(incident, speaker))
                for speaker in self._other_speakers
            ),
        ]

    async def _async_ask_in_room(self, incident: Incident) -> None:
        reply = await self._prompter.async_ask(self._speaker)
        if reply is None:
            self._submit_observation(CouldNotAsk(incident.id))
        elif reply is not Reply.NONE:
            self._submit_observation(Answer(incident.id, fine=reply is Reply.FINE))

    async def _async_ask_elsewhere(self, incident: Incident, speaker: Speaker) -> None:
        """Silence, noise or a failure in another room says nothing about the person."""
        await asyncio.sleep(_OTHER_SPEAKERS_DELAY_S)
        if speaker.can_listen and self._may_have_left(incident):
            reply = await self._prompter.async_ask(speaker)
            if reply in (Reply.FINE, Reply.NOT_FINE):
                self._submit_observation(Answer(incident.id, fine=reply is Reply.FINE))

    def _may_have_left(self, incident: Incident) -> bool:
        """While someone is known to be inside, a voice elsewhere must not answer for them."""
        if incident.kind is Kind.DRILL:
            return True
        radar_ids = self._config.get(Sensor.PRESENCE, ())
        is_seen = any(self._hass.states.is_state(entity_id, STATE_ON) for entity_id in radar_ids)
        return incident.kind in (Kind.FALL, Kind.NO_MOVEMENT) and not is_seen

    async def _async_announce(self, phrase: Phrase) -> bool:
        return await self._prompter.async_announce(self._speaker, phrase, _ANNOUNCEMENT_TIMEOUT_S)

    async def _async_announce_carer(self, name: str) -> None:
        if self._is_announcing_carer:  # one action can acknowledge a fall and a cord together
            return
        self._is_announcing_carer = True
        who = name if self._speaker.uses_pipeline_voice else Phrase("Someone")
        await self._async_announce(_ON_THE_WAY.fill(who=who))
        await asyncio.sleep(_ANNOUNCEMENT_INTERVAL_S)
        self._is_announcing_carer = False
