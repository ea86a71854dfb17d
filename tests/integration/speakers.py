"""Speakers for the harness. The end-to-end test covers a real satellite and its pipeline."""

import asyncio

from hassil import Intents, recognize
from homeassistant.core import SupportsResponse
from homeassistant.exceptions import HomeAssistantError
from pytest_homeassistant_custom_component.common import async_mock_service

SATELLITE, PLAYER = "assist_satellite.bathroom", "media_player.bathroom"
HANG = object()


def matches_template(transcript, templates):
    """Match as a satellite and a sentence trigger do."""
    intents = {"Answer": {"data": [{"sentences": templates}]}}
    return bool(recognize(transcript, Intents.from_dict({"language": "en", "intents": intents})))


def add_satellites(hass, replies_by_entity):
    """Each reply is a transcript, an exception or `HANG`. Silence follows. Return the questions."""
    questions, remaining = [], {key: list(replies) for key, replies in replies_by_entity.items()}

    async def ask_question(call):
        questions.append(call.data)
        replies = remaining[call.data["entity_id"]]
        reply = replies.pop(0) if replies else HomeAssistantError("No answer from question")
        if reply is HANG:
            await asyncio.Event().wait()
        if isinstance(reply, Exception):
            raise reply
        (answer,) = call.data["answers"]
        is_match = matches_template(reply, answer["sentences"])
        return {"id": answer["id"] if is_match else None, "sentence": reply}

    for entity_id in replies_by_entity:
        hass.states.async_set(entity_id, "idle", {"supported_features": 3})
    hass.services.async_register(
        "assist_satellite", "ask_question", ask_question, None, SupportsResponse.ONLY
    )
    return questions


def add_player(hass):
    """Return the calls of `tts.speak`."""
    hass.states.async_set(PLAYER, "idle", {"volume_level": 0.2})
    hass.states.async_set("tts.voice", "unknown")
    return async_mock_service(hass, "tts", "speak")
