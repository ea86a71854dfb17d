"""Raise `call` when someone asks Assist for help, through any satellite or app."""

from functools import partial
from typing import TYPE_CHECKING

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er
from homeassistant.setup import async_when_setup
from homeassistant.util.hass_dict import HassKey

from ..check_in.sentences import GRAMMARS
from ..const import CONF_OTHER_SPEAKERS, CONF_SPEAKER, DOMAIN
from ..core.common.observations import RaiseAlert
from ..core.common.words import Phrase, load_catalogue
from ..inputs.inbox import async_get_inbox
from .runtime import EarshotConfigEntry, async_rooms
from .targets import async_get_entry, async_get_room_ids, has_failed

if TYPE_CHECKING:
    from homeassistant.components.conversation import ConversationInput

_UNREGISTER: HassKey[CALLBACK_TYPE] = HassKey(f"{DOMAIN}_help_requests")
_REASON = Phrase("Someone asked the voice assistant for help.")
_LOCATION = Phrase("They spoke to it here: {location}.")
_CALLING = Phrase("I am calling your contacts now.")
_CANNOT_CALL = Phrase("Earshot cannot call anyone. Please use a telephone.")


@callback
def async_register_help_sentences(hass: HomeAssistant) -> None:
    """The sentences stay registered across a reload, during which the rooms queue their input."""
    async_when_setup(hass, "conversation", _async_register)


@callback
def async_unregister_help_sentences(hass: HomeAssistant) -> None:
    if unregister := hass.data.pop(_UNREGISTER, None):
        unregister()


async def _async_register(hass: HomeAssistant, _: str) -> None:
    from homeassistant.components.conversation import get_agent_manager  # noqa: PLC0415

    if _UNREGISTER not in hass.data:
        # A sentence trigger has no language, and takes priority over every conversation agent.
        templates = [text for grammar in GRAMMARS.values() for text in grammar.help_requests]
        hass.data[_UNREGISTER] = get_agent_manager(hass).register_trigger(
            templates, partial(_async_handle_request, hass)
        )


async def _async_handle_request(
    hass: HomeAssistant, user_input: "ConversationInput", _: object
) -> str:
    satellite = er.async_get(hass).async_get(user_input.satellite_id or "")
    device_id = (satellite and satellite.device_id) or user_input.device_id
    response, entry = _CANNOT_CALL, async_get_entry(hass)
    if entry and not has_failed(entry) and (room_id := _select_room(hass, entry, device_id)):
        translations = await hass.async_add_executor_job(load_catalogue, hass.config.language)
        location = _get_location(hass, device_id)
        reason = _REASON.then(_LOCATION.fill(location=location)) if location else _REASON
        async_get_inbox(hass, room_id).async_submit([RaiseAlert(reason.say(translations))])
        room = async_rooms(hass).get(room_id)
        if not room or room.directory.has_recipient:
            response = _CALLING
    return response.say(await hass.async_add_executor_job(load_catalogue, user_input.language))


def _select_room(
    hass: HomeAssistant, entry: EarshotConfigEntry, device_id: str | None
) -> str | None:
    """Prefer the room that has the device as a speaker, then one in its area, then the first."""
    entities = er.async_entries_for_device(er.async_get(hass), device_id) if device_id else []
    entity_ids, area_id = {entity.entity_id for entity in entities}, _get_area_id(hass, device_id)
    room_ids_by_device = async_get_room_ids(hass, entry)

    def get_rank(room_device_id: str) -> tuple[bool, bool, bool]:
        config = entry.subentries[room_ids_by_device[room_device_id]].data
        return (
            config.get(CONF_SPEAKER) in entity_ids,
            not entity_ids.isdisjoint(config.get(CONF_OTHER_SPEAKERS, ())),
            area_id is not None and area_id == _get_area_id(hass, room_device_id),
        )

    return room_ids_by_device[max(room_ids_by_device, key=get_rank)] if room_ids_by_device else None


def _get_area_id(hass: HomeAssistant, device_id: str | None) -> str | None:
    device = dr.async_get(hass).async_get(device_id) if device_id else None
    return device.area_id if device else None


def _get_location(hass: HomeAssistant, device_id: str | None) -> str | None:
    if not (device_id and (device := dr.async_get(hass).async_get(device_id))):
        return None
    area = ar.async_get(hass).async_get_area(device.area_id) if device.area_id else None
    return area.name if area else device.name_by_user or device.name
