"""Follow a sensor, speaker, camera or contact whose entity is given another id."""

from collections.abc import Mapping
from typing import Any

from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import entity_registry as er

from ..const import DOMAIN


@callback
def async_follow_renames(hass: HomeAssistant) -> None:
    """Outlasts a reload: renaming a device renames many entities, and the first reloads it all."""

    @callback
    def follow(event: Event[er.EventEntityRegistryUpdatedData]) -> None:
        data, entries = event.data, hass.config_entries
        if data["action"] != "update" or "old_entity_id" not in data:
            return
        names = data["old_entity_id"], data["entity_id"]
        for entry in entries.async_entries(DOMAIN):
            for room in entry.subentries.values():
                entries.async_update_subentry(entry, room, data=_renamed(room.data, *names))
            entries.async_update_entry(entry, options=_renamed(entry.options, *names))

    hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, follow)


def _renamed(stored: Any, old: str, new: str) -> Any:
    if isinstance(stored, Mapping):
        return {key: _renamed(each, old, new) for key, each in stored.items()}
    if isinstance(stored, list):
        return [_renamed(each, old, new) for each in stored]
    return new if stored == old else stored
