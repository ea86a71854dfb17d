"""Run an action that becomes observations. During a reload they are queued, not rejected."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from homeassistant.config_entries import ConfigEntryState
from homeassistant.const import ATTR_DEVICE_ID
from homeassistant.core import HomeAssistant, ServiceCall

from ..access import async_who, refuse
from ..carers.contacts import Contact
from ..const import CONF_CONTACTS
from ..core.common.observations import Observation
from ..core.common.words import Catalogue, load_catalogue
from ..inputs.actions import ActionRequest
from ..inputs.inbox import async_get_inbox
from .runtime import EarshotConfigEntry, async_rooms
from .targets import async_get_entry, async_get_room_ids, async_wait_for_setup, has_failed

_LOGGER = logging.getLogger(__name__)


@dataclass(frozen=True)
class Command:
    build_observations: Callable[[ActionRequest], list[Observation]]
    fields: dict[Any, Any] = field(default_factory=dict)
    skip_invalid_devices: bool = False
    """If false, one invalid device rejects the call for every room."""


async def async_run_command(command: Command, call: ServiceCall) -> None:
    """Return when the observations are saved, or are queued for a room that is not yet loaded."""
    hass = call.hass
    user_name = await async_who(hass, call.context)
    if not (entry := async_get_entry(hass)):
        raise refuse("not_a_room")
    translations = await _async_get_translations(hass, entry)
    room_ids = _select_rooms(command, call, async_get_room_ids(hass, entry))
    request = ActionRequest(call.data, user_name, _get_contacts(entry), translations)
    observations = command.build_observations(request)
    # Submit before waiting, so that neither a slow disk nor a cancelled caller stops an alert.
    for room_id in room_ids:
        async_get_inbox(hass, room_id).async_submit(observations)
    await async_wait_for_setup(hass)
    if has_failed(entry):
        raise refuse("not_a_room")
    rooms = async_rooms(hass)
    await asyncio.gather(
        *(rooms[room_id].async_save_state() for room_id in room_ids if room_id in rooms)
    )


def _select_rooms(
    command: Command, call: ServiceCall, room_ids_by_device: Mapping[str, str]
) -> list[str]:
    device_ids = list(dict.fromkeys(call.data[ATTR_DEVICE_ID]))
    valid_ids = [device_id for device_id in device_ids if device_id in room_ids_by_device]
    if invalid_ids := [device_id for device_id in device_ids if device_id not in valid_ids]:
        if not (valid_ids and command.skip_invalid_devices):
            raise refuse("not_a_room")
        _LOGGER.warning("%s skipped device_id %s: not an enabled room", call.service, invalid_ids)
    return [room_ids_by_device[device_id] for device_id in valid_ids]


def _get_contacts(entry: EarshotConfigEntry) -> list[Contact]:
    """An entry older than 1.3 holds strings until its set-up migrates it."""
    stored_contacts = entry.options.get(CONF_CONTACTS, ())
    return [Contact.of(stored) for stored in stored_contacts if isinstance(stored, Mapping)]


async def _async_get_translations(hass: HomeAssistant, entry: EarshotConfigEntry) -> Catalogue:
    if entry.state is ConfigEntryState.LOADED:
        return entry.runtime_data.words
    return await hass.async_add_executor_job(load_catalogue, hass.config.language)
