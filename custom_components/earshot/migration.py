"""Bring a stored config entry up to the present version."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import CONF_NAME, CONF_URL
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import config_validation as cv

from .carers import notifiers, phones
from .const import CONF_CAMERA, CONF_CERTIFICATE, CONF_CONTACTS, CONF_VIA, FIRST_SEEN
from .core.common.observations import Sensor
from .core.microphone.address import ENCRYPTED

# 1.6 adds optional keys to a room: `area`, `mac`, `other_speakers` and `telephone`.
MINOR_VERSION = 6
# In 1.3 and 1.4, this option kept the heartbeat going in a home that had no contacts.
_REMOVED_OPTION = "not_asked_about_automations"


@callback
def async_migrate(hass: HomeAssistant, entry: ConfigEntry) -> None:
    if entry.minor_version >= MINOR_VERSION:
        return
    if entry.minor_version < 4:
        for room in entry.subentries.values():
            hass.config_entries.async_update_subentry(entry, room, data=_migrate_room(room.data))
    options = {key: value for key, value in entry.options.items() if key != _REMOVED_OPTION}
    if entry.minor_version < 3:
        options[CONF_CONTACTS] = _migrate_contacts(hass, options.get(CONF_CONTACTS, ()))
    hass.config_entries.async_update_entry(entry, options=options, minor_version=MINOR_VERSION)


def _migrate_room(data: Mapping[str, Any]) -> dict[str, Any]:
    """In 1.1 each kind of sensor was one entity, and until 1.4 no certificate was checked."""
    sensors = {s.value: cv.ensure_list(data[s]) for s in Sensor if s in data}
    encrypted = CONF_CAMERA in data or urlsplit(data[CONF_URL]).scheme in ENCRYPTED
    return {**({CONF_CERTIFICATE: FIRST_SEEN} if encrypted else {}), **data, **sensors}


def _migrate_contacts(hass: HomeAssistant, notify_services: Iterable[str]) -> list[dict[str, Any]]:
    """Until 1.3 a contact was `notify.NAME`."""
    return [contact for via in notify_services for contact in async_contacts_for(hass, via)]


@callback
def async_contacts_for(hass: HomeAssistant, via: str) -> list[dict[str, Any]]:
    """Nothing says which of several phones with one name was meant, so none is left out."""
    found = phones.async_phones_behind(hass, via)
    each_phone = [{CONF_NAME: phones.name_of(e), CONF_VIA: phones.way_to(e)} for e in found]
    return each_phone or [{CONF_NAME: notifiers.async_name(hass, via), CONF_VIA: via}]
