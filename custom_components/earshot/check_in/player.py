"""Control a speaker's media player. A command that fails is logged, and stops no check-in."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from homeassistant.const import ATTR_ENTITY_ID, STATE_PAUSED, STATE_PLAYING
from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import entity_registry as er

_LOGGER = logging.getLogger(__name__)
_PLAYER_DOMAIN = "media_player"
_VOLUME, _MUTED = "volume_level", "is_volume_muted"
_COMMAND_TIMEOUT_S = 3


class Player:
    def __init__(self, hass: HomeAssistant, speaker_id: str) -> None:
        self._hass, self._speaker_id = hass, speaker_id
        self._is_volume_changed = False

    @property
    def is_playing(self) -> bool:
        """Whether it plays audibly."""
        if not ((state := self._get_state()) and state.state == STATE_PLAYING):
            return False
        return not state.attributes.get(_MUTED) and state.attributes.get(_VOLUME) != 0

    @property
    def is_paused(self) -> bool:
        return (state := self._get_state()) is not None and state.state == STATE_PAUSED

    @asynccontextmanager
    async def async_preserve_volume(self) -> AsyncIterator[float | None]:
        """Unmute, yield the present volume from 0 to 1, and restore both afterwards."""
        attributes = state.attributes if (state := self._get_state()) else {}
        volume, was_muted = attributes.get(_VOLUME), attributes.get(_MUTED)
        self._is_volume_changed = False
        try:
            if was_muted:
                await self.async_call("volume_mute", {_MUTED: False})
            yield volume
        finally:
            if self._is_volume_changed and volume is not None:
                await self.async_set_volume(volume)
            if was_muted:
                await self.async_call("volume_mute", {_MUTED: True})

    async def async_set_volume(self, level: float) -> None:
        self._is_volume_changed = True
        await self.async_call("volume_set", {_VOLUME: level})

    async def async_call(self, action: str, data: dict[str, Any] | None = None) -> None:
        if not (state := self._get_state()):
            return
        data = {ATTR_ENTITY_ID: state.entity_id, **(data or {})}
        try:
            async with asyncio.timeout(_COMMAND_TIMEOUT_S):
                await self._hass.services.async_call(_PLAYER_DOMAIN, action, data, blocking=True)
        except Exception as error:  # noqa: BLE001 - another integration may raise anything
            _LOGGER.debug("%s failed on %s: %s", action, state.entity_id, type(error).__name__)

    def _get_state(self) -> State | None:
        """A satellite's player is the media player of its device."""
        registry, entity_ids = er.async_get(self._hass), [self._speaker_id]
        if (entry := registry.async_get(self._speaker_id)) and entry.device_id:
            siblings = er.async_entries_for_device(registry, entry.device_id)
            entity_ids += [sibling.entity_id for sibling in siblings]
        states = map(self._hass.states.get, entity_ids)
        return next((state for state in states if state and state.domain == _PLAYER_DOMAIN), None)
