"""Resolve an action's devices to rooms, including while the config entry reloads."""

import asyncio
from contextlib import suppress
from itertools import islice

from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant, callback

from ..const import DOMAIN, MOST_ROOMS
from ..rooms import device
from .runtime import EarshotConfigEntry

_SETUP_TIMEOUT_S = 30
_HEALTHY_STATES = {
    ConfigEntryState.LOADED,
    ConfigEntryState.UNLOAD_IN_PROGRESS,
    ConfigEntryState.NOT_LOADED,
    ConfigEntryState.SETUP_IN_PROGRESS,
}


@callback
def async_get_entry(hass: HomeAssistant) -> EarshotConfigEntry | None:
    """Return the entry in any state, or None if there is none or it is disabled."""
    entries = hass.config_entries.async_entries(
        DOMAIN, include_ignore=False, include_disabled=False
    )
    return entries[0] if entries else None


@callback
def async_get_room_ids(hass: HomeAssistant, entry: EarshotConfigEntry) -> dict[str, str]:
    """Map device id to room id, for each room that runs whenever `entry` is loaded."""
    return {
        room_device.id: room_id
        for room_id in islice(entry.subentries, MOST_ROOMS)
        if (room_device := device.async_device(hass, entry, room_id))
        and not device.async_is_disabled(hass, entry, room_id)
    }


def has_failed(entry: EarshotConfigEntry) -> bool:
    return entry.state not in _HEALTHY_STATES


async def async_wait_for_setup(hass: HomeAssistant) -> None:
    """Wait for a set-up or reload in progress, for at most `_SETUP_TIMEOUT_S`."""
    if (entry := async_get_entry(hass)) and entry.setup_lock.locked():
        with suppress(TimeoutError):
            async with asyncio.timeout(_SETUP_TIMEOUT_S), entry.setup_lock:
                pass
