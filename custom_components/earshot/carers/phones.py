"""Phones with the Home Assistant app. Two may have one name, so each is known by the app's id."""

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import ATTR_DEVICE_ID
from homeassistant.core import HomeAssistant, callback
from homeassistant.util import slugify

APP = "mobile_app"
_PREFIX = "phone:"


@callback
def async_phones(hass: HomeAssistant) -> dict[str, ConfigEntry]:
    """Those that take pushes. An app that has registered twice counts as its later self."""
    entries = sorted(hass.config_entries.async_loaded_entries(APP), key=lambda e: e.created_at)
    return {way_to(each): each for each in entries if _takes_pushes(each)}


@callback
def async_phones_behind(hass: HomeAssistant, action: str) -> list[ConfigEntry]:
    """All whose name gives that notify action, the oldest first."""
    entries = sorted(hass.config_entries.async_entries(APP), key=lambda each: each.created_at)
    named = (each for each in entries if action == f"notify.{slugify(f'{APP}_{name_of(each)}')}")
    return list({way_to(each): each for each in named if _takes_pushes(each)}.values())


def is_phone(via: str) -> bool:
    return via.startswith(_PREFIX)


def way_to(phone: ConfigEntry) -> str:
    return f"{_PREFIX}{phone.data[ATTR_DEVICE_ID]}"


def name_of(phone: ConfigEntry) -> str:
    return str(phone.data["device_name"])


def _takes_pushes(phone: ConfigEntry) -> bool:
    return bool(phone.data["app_data"].keys() & {"push_url", "push_websocket_channel"})
