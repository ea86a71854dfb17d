"""Flash lights at a check-in, for someone who is hard of hearing."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from homeassistant.const import ATTR_ENTITY_ID, SERVICE_TOGGLE, STATE_OFF, STATE_ON
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError

_FLASH_COUNT, _FLASH_S, _SETTLE_S = 3, 1, 10


class LightFlasher:
    def __init__(
        self,
        hass: HomeAssistant,
        entity_ids: Sequence[str],
        on_flashing_changed: Callable[[bool], None],
    ) -> None:
        self._hass, self._entity_ids = hass, entity_ids
        self._on_flashing_changed, self._is_flashing = on_flashing_changed, False

    async def async_flash(self) -> None:
        states = map(self._hass.states.get, self._entity_ids)
        initial = {s.entity_id: s.state for s in states if s and s.state in (STATE_ON, STATE_OFF)}
        if not initial or self._is_flashing:
            return
        self._set_flashing(True)
        try:
            for _ in range(2 * _FLASH_COUNT - 1):
                await self._async_call(SERVICE_TOGGLE, list(initial))
                await asyncio.sleep(_FLASH_S)
        finally:
            for entity_id, state in initial.items():
                await self._async_call(f"turn_{state}", [entity_id])
        await asyncio.sleep(_SETTLE_S)
        self._set_flashing(False)

    def _set_flashing(self, is_flashing: bool) -> None:
        self._is_flashing = is_flashing
        self._on_flashing_changed(is_flashing)

    async def _async_call(self, action: str, entity_ids: list[str]) -> None:
        with suppress(HomeAssistantError):
            await self._hass.services.async_call("light", action, {ATTR_ENTITY_ID: entity_ids})
