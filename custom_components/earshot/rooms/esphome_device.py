"""Look up a discovered microphone in Home Assistant's ESPHome integration."""

from urllib.parse import urlsplit

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import device_registry as dr

_ESPHOME_DOMAIN = "esphome"


@callback
def async_get_esphome_device(hass: HomeAssistant, mac: str) -> dr.DeviceEntry | None:
    registry, connection = dr.async_get(hass), (dr.CONNECTION_NETWORK_MAC, mac)
    for entry in hass.config_entries.async_entries(_ESPHOME_DOMAIN):
        if device := registry.async_get_device_by_connection(connection, entry.entry_id):
            return device
    return None


@callback
def async_resolve_url(hass: HomeAssistant, url: str, mac: str | None) -> str:
    """Return `url` with the host and port of the device's web server, if ESPHome knows them.

    That integration connects to a device before it accepts a new address. An mDNS record alone is
    not trusted, since the password would follow it.
    """
    device = async_get_esphome_device(hass, mac) if mac else None
    server = urlsplit(device.configuration_url or "") if device else None
    if server and server.scheme == "http":
        return urlsplit(url)._replace(netloc=server.netloc).geturl()
    return url
