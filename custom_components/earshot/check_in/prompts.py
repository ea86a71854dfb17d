"""The dialogue on one speaker: the question, its louder repetitions, and announcements."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..const import CONF_REPEAT, CONF_VOLUME, CONF_WORDING
from ..core.common.signals import Signal
from ..core.common.words import Phrase, build_text_phrase
from ..core.detection.config import DEFAULT_CONFIG
from .errors import SpeechToTextError
from .repairs import SpeakerRepairs
from .speaker import Reply, Speaker

# No question ends in an accepted answer, so that an echo cannot pass for one.
_QUESTION = Phrase("This is Earshot. If all is well, please say: I'm fine. Are you all right?")
_CLARIFICATION = Phrase(
    "Sorry, I did not understand. If all is well, please say: I'm fine. Are you all right?"
)
_ASK_FOR_STEPS = Phrase("This is Earshot. Are you all right? If you are, please take a few steps.")
_ASK_FOR_A_PRESS = Phrase(
    "This is Earshot. Are you all right? If you are, please press your button, or take a few steps."
)
# A failure must be known before the check-in times out, or it would count as no answer.
_PROMPT_TIMEOUT_S = DEFAULT_CONFIG.check_in_timeout_s - 7
_MAX_ATTEMPT_COUNT = 3
_VOLUME_STEP = 0.2
# Footsteps count only while the speaker is silent. A satellite has already waited for speech.
_RETRY_DELAY_S, _RETRY_DELAY_AFTER_LISTENING_S = 8, 2


class Prompter:
    def __init__(self, config: Mapping[str, Any], repairs: SpeakerRepairs) -> None:
        self._repairs = repairs
        wording = config.get(CONF_WORDING, "").strip()
        self._own_question = build_text_phrase(wording) if wording else None
        self._instruction = _ASK_FOR_A_PRESS if config.get(Signal.FINE) else _ASK_FOR_STEPS
        self._volume: float | None = config[CONF_VOLUME] / 100 if config.get(CONF_VOLUME) else None
        self._repeats_after_silence: bool = config.get(CONF_REPEAT, True)

    async def async_ask(self, speaker: Speaker) -> Reply | None:
        """Return the last reply, or None if the first question could not be asked or answered."""
        reply = Reply.NONE
        async with speaker.lock, speaker.player.async_preserve_volume() as initial_volume:
            for attempt_index in range(_MAX_ATTEMPT_COUNT):
                await self._async_set_volume(speaker, initial_volume, attempt_index)
                if (next_reply := await self._async_attempt(speaker, reply)) is None:
                    return Reply.NONE if attempt_index else None
                reply = next_reply
                if reply is Reply.UNCLEAR:
                    continue
                if reply is not Reply.NONE or not self._repeats_after_silence:
                    break
                delay_s = _RETRY_DELAY_AFTER_LISTENING_S if speaker.can_listen else _RETRY_DELAY_S
                await asyncio.sleep(delay_s)
        return reply

    async def async_announce(self, speaker: Speaker, phrase: Phrase, timeout_s: float) -> bool:
        """Return whether it was spoken."""
        async with speaker.lock, speaker.player.async_preserve_volume() as initial_volume:
            await self._async_set_volume(speaker, initial_volume, 0)
            try:
                async with asyncio.timeout(timeout_s):
                    await speaker.async_say(phrase)
            except Exception as error:  # noqa: BLE001 - it is reported in Repairs
                self._repairs.async_record_error(speaker, error)
                return False
        self._repairs.async_record_success(speaker, has_listened=False)
        return True

    async def _async_set_volume(
        self, speaker: Speaker, initial_volume: float | None, attempt_index: int
    ) -> None:
        base_volume = self._volume or initial_volume
        if base_volume is not None and (self._volume or attempt_index):
            level = min(1.0, round(base_volume + attempt_index * _VOLUME_STEP, 2))
            await speaker.player.async_set_volume(level)

    async def _async_attempt(self, speaker: Speaker, previous_reply: Reply) -> Reply | None:
        deadline = asyncio.get_running_loop().time() + _PROMPT_TIMEOUT_S
        try:
            async with asyncio.timeout_at(deadline):
                reply = await self._async_prompt(speaker, previous_reply)
        except Exception as error:  # noqa: BLE001 - whatever failed, the alert must go out
            self._repairs.async_record_error(speaker, error)
            if isinstance(error, SpeechToTextError):
                await self._async_offer_other_answers(speaker, deadline)
            return None
        self._repairs.async_record_success(speaker, has_listened=True)
        return reply

    async def _async_prompt(self, speaker: Speaker, previous_reply: Reply) -> Reply:
        if not speaker.can_listen:
            await speaker.async_say(self._own_question or self._instruction)
            return Reply.NONE
        question = self._own_question or _QUESTION
        return await speaker.async_ask(
            _CLARIFICATION if previous_reply is Reply.UNCLEAR else question,
            is_standard_question=self._own_question is None,
        )

    async def _async_offer_other_answers(self, speaker: Speaker, deadline: float) -> None:
        """Without speech-to-text the button and footsteps still work, so wait for them."""
        with suppress(Exception):  # the timeout, or a second failure of a reported speaker
            async with asyncio.timeout_at(deadline):
                await speaker.async_say(self._instruction)
                await asyncio.Event().wait()
