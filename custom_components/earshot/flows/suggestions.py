"""Suggest a room's sensors from those in its area."""

import re
from collections.abc import Container

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er

from ..const import DOMAIN
from ..core.common.observations import Sensor

_BY_CLASS = {
    ("sensor", "illuminance"): Sensor.LIGHT,
    ("binary_sensor", "light"): Sensor.LIGHT,
    ("sensor", "carbon_dioxide"): Sensor.CO2,
    ("sensor", "temperature"): Sensor.TEMPERATURE,
    ("sensor", "humidity"): Sensor.HUMIDITY,
    ("binary_sensor", "door"): Sensor.DOOR,
    ("binary_sensor", "motion"): Sensor.MOTION,
    ("binary_sensor", "occupancy"): Sensor.MOTION,
    ("binary_sensor", "presence"): Sensor.PRESENCE,
}
# Plain motion sensors are often of the class occupancy too. Taken for a radar, one would say that
# someone lying still had left, so it takes the name to tell.
_RADAR = re.compile(r"radar|mm.?wave|presence|ld24\d\d|\bfp[12]", re.IGNORECASE)


@callback
def async_area(hass: HomeAssistant, name: str, camera: str | None) -> str | None:
    """The one with the room's name, or else the camera's."""
    if area := ar.async_get(hass).async_get_area_by_name(name):
        return area.id
    entry = er.async_get(hass).async_get(camera) if camera else None
    return _area_of(hass, entry) if entry else None


@callback
def async_suggest(
    hass: HomeAssistant, area_id: str | None, excluded_ids: Container[str] = ()
) -> dict[str, list[str]]:
    """By the form's field."""
    if not area_id:
        return {}
    found: dict[str, list[str]] = {}
    lamps = []
    for entry in er.async_get(hass).entities.values():
        unfit = entry.disabled or entry.entity_category or entry.platform == DOMAIN
        if unfit or entry.entity_id in excluded_ids or _area_of(hass, entry) != area_id:
            continue
        device_class = entry.device_class or entry.original_device_class or ""
        sensor = _BY_CLASS.get((entry.domain, device_class))
        names = f"{entry.entity_id} {entry.name} {entry.original_name}"
        if device_class == "occupancy" and _RADAR.search(names):
            sensor = Sensor.PRESENCE
        if sensor:
            found.setdefault(sensor.value, []).append(entry.entity_id)
        elif entry.domain == "light":
            lamps.append(entry.entity_id)
    if lamps:
        found.setdefault(Sensor.LIGHT.value, lamps)
    return found


@callback
def async_own_entities(hass: HomeAssistant) -> list[str]:
    """A room that listened to one of these would only hear itself agree."""
    entries = er.async_get(hass).entities.values()
    return [each.entity_id for each in entries if each.platform == DOMAIN]


def _area_of(hass: HomeAssistant, entry: er.RegistryEntry) -> str | None:
    device = dr.async_get(hass).async_get(entry.device_id) if entry.device_id else None
    return entry.area_id or (device.area_id if device else None)
