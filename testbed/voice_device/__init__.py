"""Stands in for Home Assistant's ESPHome integration, with a scripted voice device for each entry.

The satellite runs real Assist pipelines. Its audio is the UTF-8 of a scripted transcript, which
the stand-in speech-to-text engine decodes. `testbed/discovery.py` installs this package.
"""

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant

from .entities import ENTITY_TYPES


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    await hass.config_entries.async_forward_entry_setups(entry, ENTITY_TYPES)
    return True
