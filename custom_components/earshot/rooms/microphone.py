"""A room's microphone inside Home Assistant: where it is, and listening to it."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from math import inf
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import (
    ATTR_ENTITY_ID,
    CONF_MAC,
    CONF_PASSWORD,
    CONF_URL,
    CONF_USERNAME,
    STATE_OFF,
    STATE_ON,
)
from homeassistant.core import HomeAssistant, callback

from ..const import CONF_CAMERA, CONF_CERTIFICATE, DOMAIN, FIRST_SEEN
from ..core.common.faults import Fault, MicrophoneError
from ..core.hearing.engine import BACK_SOON, listen
from ..core.hearing.heard import Heard
from ..core.hearing.lessons import TaughtSounds
from ..core.hearing.model import SoundModel
from ..core.microphone.address import ENCRYPTED, Address
from ..core.microphone.flapping import ShownFault
from ..core.microphone.health import Health
from ..core.microphone.tls import fingerprint_of
from .esphome_device import async_resolve_url

_CAMERA_TIMEOUT_S = 15
_SWITCH_AGAIN_S = 4


async def async_locate(hass: HomeAssistant, config: Mapping[str, Any]) -> Address:
    """A camera's address can change, so ask before every connection."""
    login = [config.get(key, "") for key in (CONF_USERNAME, CONF_PASSWORD, CONF_CERTIFICATE)]
    if not (camera := config.get(CONF_CAMERA)):
        return Address.parse(
            async_resolve_url(hass, config[CONF_URL], config.get(CONF_MAC)), *login
        )
    if "camera" in hass.config.components:
        from homeassistant.components.camera import async_get_stream_source  # noqa: PLC0415

        try:
            async with asyncio.timeout(_CAMERA_TIMEOUT_S):
                return Address.parse(await async_get_stream_source(hass, camera) or "", *login)
        except Exception:  # noqa: BLE001, S110 - another integration's error may quote the URL
            pass
    raise MicrophoneError(Fault.CAMERA_UNAVAILABLE)


@callback
def async_pin_certificate(
    hass: HomeAssistant, entry: ConfigEntry, room_id: str, fingerprint: str
) -> None:
    room = entry.subentries[room_id]
    data = room.data | {CONF_CERTIFICATE: fingerprint}
    hass.config_entries.async_update_subentry(entry, room, data=data)


class Microphone:
    def __init__(
        self,
        hass: HomeAssistant,
        config: Mapping[str, Any],
        model: SoundModel | None,
        taught: TaughtSounds | None,
        on_heard: Callable[[Heard], None],
        on_lost: Callable[[], None],
        on_first_certificate: Callable[[str], None],
    ) -> None:
        self._hass, self._config, self._model, self._taught = hass, config, model, taught
        self._callbacks = on_heard, on_lost
        self._on_first_certificate = on_first_certificate
        self._health: Health | None = None
        self._shown = ShownFault(hass.loop.time())
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def fault(self) -> Fault | None:
        if not self._model:
            return Fault.NO_MODEL
        return self._health.fault(self._hass.loop.time()) if self._health else Fault.CONNECTING

    @property
    def shown_fault(self) -> Fault | None:
        return self._shown.of(self.fault, self._hass.loop.time())

    @callback
    def async_set_open(self, wanted: bool, *, back_soon: bool = False) -> None:
        if wanted and self._model and not self._health:
            self._health = Health(self._hass.loop.time())
            locate = self._async_locate
            listening = listen(self._model, locate, self._health, *self._callbacks, self._taught)
            task = self._hass.async_create_background_task(listening, DOMAIN, eager_start=False)
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        elif not wanted and self._health:
            self._health = None
            for task in self._tasks:
                task.cancel(BACK_SOON if back_soon else None)

    async def async_close(self, *, back_soon: bool) -> None:
        self.async_set_open(False, back_soon=back_soon)
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _async_locate(self) -> Address:
        address = await async_locate(self._hass, self._config)
        if self._config.get(CONF_CERTIFICATE) != FIRST_SEEN:
            return address
        found = ""
        if address.parts.scheme in ENCRYPTED:
            found = await self._hass.async_add_executor_job(fingerprint_of, address)
        self._config = {**self._config, CONF_CERTIFICATE: found}
        self._on_first_certificate(found)
        return replace(address, certificate=found)


class CaptureSwitch:
    """A UDP microphone sends whether or not anyone listens, so a pause switches it off too."""

    def __init__(self, hass: HomeAssistant, entity_id: str) -> None:
        self._hass, self._entity_id, self._tried_at = hass, entity_id, {False: -inf, True: -inf}

    @callback
    def async_follow(self, *, paused: bool, owed: bool) -> bool:
        """Return whether Earshot must still turn it back on. What a person turned off stays off."""
        state, now = self._hass.states.get(self._entity_id), self._hass.loop.time()
        wrong = STATE_ON if paused else STATE_OFF
        may_switch = (paused or owed) and now - self._tried_at[paused] >= _SWITCH_AGAIN_S
        if state and state.state == wrong and may_switch:
            self._tried_at[paused] = now
            action, target = "turn_off" if paused else "turn_on", {ATTR_ENTITY_ID: self._entity_id}
            self._hass.async_create_task(
                self._hass.services.async_call(state.domain, action, target)
            )
        if not state or state.state != STATE_ON:
            return owed
        may_yet_go_off = now - self._tried_at[True] < _SWITCH_AGAIN_S
        return paused or (owed and may_yet_go_off)
