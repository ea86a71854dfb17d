"""Speak through an assist satellite or a media player."""

import asyncio
from contextlib import suppress
from enum import StrEnum
from typing import Any

from homeassistant.const import ATTR_ENTITY_ID, ATTR_SUPPORTED_FEATURES, STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant, State
from homeassistant.exceptions import HomeAssistantError
from homeassistant.util import dt as dt_util

from ..core.common.words import Catalogue, Phrase
from . import sentences, voice_pipeline
from .errors import SpeakerError
from .player import Player
from .voice_pipeline import SATELLITE_DOMAIN

_START_CONVERSATION_FEATURE = 2  # importing the flag would load the whole voice pipeline
_UNAVAILABLE = Phrase("it is unavailable")
# A media player does not report the end of speech, so its duration is estimated from the text.
_SPEECH_START_DELAY_S, _SPEECH_BYTES_PER_S, _MAX_SPEECH_ESTIMATE_S = 2, 14, 12
_MAX_RESPONDING_S = 60  # a satellite that stays in this state for longer is stuck, and silent


class Reply(StrEnum):
    FINE = "fine"
    NOT_FINE = "not_fine"
    UNCLEAR = "unclear"
    NONE = "none"


class Speaker:
    def __init__(self, hass: HomeAssistant, entity_id: str, translations: Catalogue) -> None:
        self._hass, self.entity_id, self._translations = hass, entity_id, translations
        self._is_satellite = entity_id.startswith(f"{SATELLITE_DOMAIN}.")
        self._is_player_speaking = False
        self.player = Player(hass, entity_id)
        self.lock = asyncio.Lock()
        """Held for a whole dialogue or announcement, since a satellite rejects a second one."""

    @property
    def can_listen(self) -> bool:
        state = self._hass.states.get(self.entity_id)
        features = state.attributes.get(ATTR_SUPPORTED_FEATURES, 0) if state else 0
        return self._is_satellite and bool(features & _START_CONVERSATION_FEATURE)

    @property
    def is_speaking(self) -> bool:
        state = self._hass.states.get(self.entity_id)
        if state and state.state == "responding":
            return (dt_util.utcnow() - state.last_changed).total_seconds() < _MAX_RESPONDING_S
        return self._is_player_speaking

    @property
    def uses_pipeline_voice(self) -> bool:
        with suppress(SpeakerError):
            return (
                self._is_satellite or voice_pipeline.get_player_voice(self._hass).is_from_pipeline
            )
        return False

    def check_availability(self) -> None:
        """Raise `SpeakerError` if the speaker or an engine that it needs is unavailable."""
        self._get_state()
        if self._is_satellite:
            voice_pipeline.get_satellite_voice(self._hass, self.entity_id)
        else:
            voice_pipeline.get_player_voice(self._hass)
        if self.can_listen:
            voice_pipeline.check_speech_to_text(self._hass, self.entity_id)

    async def async_ask(self, question: Phrase, *, is_standard_question: bool) -> Reply:
        """The transcript is classified here, and goes no further."""
        hass, language = self._hass, self._hass.config.language
        self.check_availability()
        templates = sentences.get_fine_templates(
            language, is_standard_question=is_standard_question
        )
        data = {
            ATTR_ENTITY_ID: self.entity_id,
            "question": await self._async_prepare_satellite_message(question),
            "answers": [{"id": Reply.FINE.value, "sentences": templates}],
        }
        started_at = dt_util.utcnow().isoformat()
        try:
            answer = await hass.services.async_call(
                SATELLITE_DOMAIN, "ask_question", data, blocking=True, return_response=True
            )
        except HomeAssistantError as error:
            # Home Assistant 2026.10 gives this error no translation key.
            if error.translation_key != "no_answer" and not str(error).startswith("No answer"):
                raise
            answer = None
        if answer is None:
            voice_pipeline.check_pipeline_runs(hass, self.entity_id, started_at)
            return Reply.NONE
        if answer.get("id") == Reply.FINE:
            return Reply.FINE
        is_distress = sentences.indicates_distress(str(answer.get("sentence", "")), language)
        return Reply.NOT_FINE if is_distress else Reply.UNCLEAR

    async def async_say(self, phrase: Phrase) -> None:
        self._get_state()
        if not self._is_satellite:
            await self._async_say_on_player(phrase)
            return
        message = await self._async_prepare_satellite_message(phrase)
        data = {ATTR_ENTITY_ID: self.entity_id, "message": message}
        await self._hass.services.async_call(SATELLITE_DOMAIN, "announce", data, blocking=True)

    async def _async_prepare_satellite_message(self, phrase: Phrase) -> str:
        message = phrase.say(self._translations)
        if voice := voice_pipeline.get_satellite_voice(self._hass, self.entity_id):
            await voice_pipeline.async_synthesize(self._hass, voice, message)
        return message

    async def _async_say_on_player(self, phrase: Phrase) -> None:
        voice = voice_pipeline.get_player_voice(self._hass)
        message = str(phrase) if voice.is_english_fallback else phrase.say(self._translations)
        await voice_pipeline.async_synthesize(self._hass, voice, message)
        data: dict[str, Any] = {
            ATTR_ENTITY_ID: voice.engine,
            "media_player_entity_id": self.entity_id,
            "message": message,
            "options": voice.options,
        }
        if voice.language:
            data["language"] = voice.language
        duration_s = _SPEECH_START_DELAY_S + len(message.encode()) / _SPEECH_BYTES_PER_S
        self._is_player_speaking = True
        try:
            await self._hass.services.async_call("tts", "speak", data, blocking=True)
            await asyncio.sleep(min(duration_s, _MAX_SPEECH_ESTIMATE_S))
        finally:
            self._is_player_speaking = False

    def _get_state(self) -> State:
        """An action on a missing entity would only log a warning."""
        state = self._hass.states.get(self.entity_id)
        if not state or state.state == STATE_UNAVAILABLE:
            raise SpeakerError(_UNAVAILABLE)
        return state
