"""Whether the room is occupied, and whether anything is wrong."""

from typing import Any

from homeassistant.components.binary_sensor import (
    BinarySensorDeviceClass,
    BinarySensorEntity,
    BinarySensorEntityDescription,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .core.common.faults import Fault
from .entity import RoomStateEntity, async_add_to_rooms
from .home.runtime import EarshotConfigEntry, Home
from .rooms.shared import ROOMS_CHANGED

PARALLEL_UPDATES = 0
_OCCUPIED = BinarySensorEntityDescription(
    key="occupied", device_class=BinarySensorDeviceClass.OCCUPANCY
)
_PROBLEM = BinarySensorEntityDescription(
    key="problem", device_class=BinarySensorDeviceClass.PROBLEM
)


async def async_setup_entry(
    hass: HomeAssistant, entry: EarshotConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    async_add_to_rooms(
        entry, add, lambda room: [Occupied(room, _OCCUPIED), Problem(room, _PROBLEM)]
    )
    add([Watching(entry.entry_id, entry.runtime_data)])


class Watching(BinarySensorEntity):
    """The heartbeat of the whole home."""

    _attr_has_entity_name = True
    _attr_should_poll = False
    _attr_translation_key = "watching"
    _attr_device_class = BinarySensorDeviceClass.RUNNING
    _attr_is_on = False

    def __init__(self, entry_id: str, home: Home) -> None:
        self._attr_unique_id, self._home = f"{entry_id}_watching", home

    async def async_added_to_hass(self) -> None:
        self.async_on_remove(async_dispatcher_connect(self.hass, ROOMS_CHANGED, self._follow))

    @callback
    def _follow(self) -> None:
        if (watching := self._home.watching) != self.is_on:
            self._attr_is_on = watching
            self.async_write_ha_state()


class Occupied(RoomStateEntity, BinarySensorEntity):
    @property
    def available(self) -> bool:
        """A deaf room cannot be called empty."""
        return self.is_on or self.coordinator.hearing

    @property
    def is_on(self) -> bool:
        return self.coordinator.view.occupied


class Problem(RoomStateEntity, BinarySensorEntity):
    @property
    def is_on(self) -> bool | None:
        """On for an open alert or a deaf microphone. It is off only while Earshot can hear."""
        fault = self.coordinator.fault_or_doubt
        if self.coordinator.view.alerting or fault not in (None, Fault.CONNECTING):
            return True
        return False if self.coordinator.hearing else None

    @property
    def extra_state_attributes(self) -> dict[str, Any]:
        return {
            "incidents": [
                {
                    "id": incident.id,
                    "kind": incident.kind.value,
                    "stage": incident.stage.value,
                    "reason": incident.reason.say(self.coordinator.pipeline.settings.words),
                    "acknowledged_by": incident.acknowledged_by,
                }
                for incident in self.coordinator.view.incidents.values()
            ]
        }
