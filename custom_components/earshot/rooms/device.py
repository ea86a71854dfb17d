"""A room follows its device: it takes the name that a user gives that, and stops if it is off."""

from collections.abc import Callable

from homeassistant.config_entries import ConfigEntry, ConfigSubentry
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr

from ..const import CONF_AREA, DOMAIN

_CHOSEN = {"name_by_user", "disabled_by"}


@callback
def async_device(hass: HomeAssistant, entry: ConfigEntry, room_id: str) -> dr.DeviceEntry | None:
    return dr.async_get(hass).async_get_device_by_identifier((DOMAIN, room_id), entry.entry_id)


@callback
def async_name(hass: HomeAssistant, entry: ConfigEntry, room: ConfigSubentry) -> str:
    device = async_device(hass, entry, room.subentry_id)
    return (device and device.name_by_user) or room.title


@callback
def async_is_disabled(hass: HomeAssistant, entry: ConfigEntry, room_id: str) -> bool:
    device = async_device(hass, entry, room_id)
    return device is not None and device.disabled_by is dr.DeviceEntryDisabler.USER


@callback
def async_assign_area(hass: HomeAssistant, entry: ConfigEntry, room_id: str) -> None:
    """Call this after the entities exist, or their ids would start with `bathroom_bathroom`."""
    room = entry.subentries.get(room_id)
    area = ar.async_get(hass).async_get_area(room.data.get(CONF_AREA, "")) if room else None
    if area and (device := async_device(hass, entry, room_id)):
        dr.async_get(hass).async_update_device(device.id, area_id=area.id)


@callback
def async_follow_devices(
    hass: HomeAssistant, entry: ConfigEntry, on_change: Callable[[], None]
) -> CALLBACK_TYPE:
    def chosen() -> dict[str, tuple[str, bool]]:
        return {
            key: (async_name(hass, entry, room), async_is_disabled(hass, entry, key))
            for key, room in entry.subentries.items()
        }

    known = chosen()

    @callback
    def follow(event: Event[dr.EventDeviceRegistryUpdatedData]) -> None:
        nonlocal known
        data = event.data
        theirs = data["action"] == "update" and data["changes"].keys() & _CHOSEN
        if theirs and chosen() != known:
            known = chosen()
            on_change()

    return hass.bus.async_listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, follow)
