"""Build a room from a discovered device that runs one of Earshot's ESPHome files."""

from dataclasses import dataclass
from typing import Any, Self

from homeassistant.const import CONF_MAC, CONF_URL, CONF_USERNAME
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo
from yarl import URL

from ..const import CONF_FLASH, CONF_SPEAKER
from ..core.common.signals import Signal
from ..core.common.words import Phrase
from ..core.microphone.esphome import STREAM_PATH_PREFIX
from ..rooms.esphome_device import async_get_esphome_device, async_resolve_url

# These are set in the files in esphome/.
_USERNAME, _STREAM_ID, _BUTTON_NAME = "earshot", "earshot", "Answer button"
_NO_SPEAKER = Phrase(
    "No speaker was found on this device. If it has one, first add the device to the ESPHome"
    " integration, and then open this form again."
)
_FOUND = Phrase("Earshot will use these for its check-in: {names}.")


@dataclass(frozen=True)
class DiscoveredDevice:
    name: str
    mac: str
    url: str

    @classmethod
    def from_zeroconf(cls, info: ZeroconfServiceInfo) -> Self:
        """The advertised port is the native API's. The stream is on the web server's, 80."""
        return cls(
            name=info.properties.get("friendly_name") or info.name.partition(".")[0],
            mac=dr.format_mac(info.properties.get("mac") or ""),
            url=str(URL.build(scheme="http", host=info.host, path=STREAM_PATH_PREFIX + _STREAM_ID)),
        )

    @callback
    def async_get_source(self, hass: HomeAssistant) -> dict[str, str]:
        url = async_resolve_url(hass, self.url, self.mac)
        return {CONF_URL: url, CONF_USERNAME: _USERNAME, CONF_MAC: self.mac}

    @callback
    def async_get_area(self, hass: HomeAssistant) -> ar.AreaEntry | None:
        device = async_get_esphome_device(hass, self.mac)
        area_id = device.area_id if device else None
        return ar.async_get(hass).async_get_area(area_id) if area_id else None

    @callback
    def async_get_check_in_config(self, hass: HomeAssistant) -> dict[str, Any]:
        """Return the room's speaker, button and lights, of those that the device has."""
        device = async_get_esphome_device(hass, self.mac)
        entries = er.async_entries_for_device(er.async_get(hass), device.id) if device else []

        def get_entity_ids(domain: str, name: str | None = None) -> list[str]:
            return [
                entry.entity_id
                for entry in entries
                if entry.domain == domain and name in (None, entry.original_name)
            ]

        speakers = get_entity_ids("assist_satellite") or get_entity_ids("media_player")
        config = {
            CONF_SPEAKER: next(iter(speakers), None),
            Signal.FINE.value: get_entity_ids("binary_sensor", _BUTTON_NAME),
            CONF_FLASH: get_entity_ids("light"),
        }
        return {key: value for key, value in config.items() if value} if speakers else {}

    @callback
    def async_describe_check_in(self, hass: HomeAssistant) -> Phrase:
        if not (config := self.async_get_check_in_config(hass)):
            return _NO_SPEAKER
        entity_ids = config[CONF_SPEAKER], *config.get(Signal.FINE, ()), *config.get(CONF_FLASH, ())
        names = (state.name if (state := hass.states.get(e)) else e for e in entity_ids)
        return _FOUND.fill(names=", ".join(names))
