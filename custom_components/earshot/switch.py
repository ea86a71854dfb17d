"""Pause, visitors and away. Each turns itself off."""

from typing import Any

from homeassistant.components.switch import SwitchEntity, SwitchEntityDescription
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback
from homeassistant.util import dt as dt_util

from .access import async_who
from .coordinator import RoomCoordinator
from .core.common.observations import Mode, SetMode
from .entity import RoomStateEntity, async_add_to_rooms
from .home.runtime import EarshotConfigEntry
from .services import USUAL_DURATION

PARALLEL_UPDATES = 0


async def async_setup_entry(
    hass: HomeAssistant, entry: EarshotConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    async_add_to_rooms(entry, add, lambda room: (ModeSwitch(room, mode) for mode in Mode))


class ModeSwitch(RoomStateEntity, SwitchEntity):
    def __init__(self, coordinator: RoomCoordinator, mode: Mode) -> None:
        super().__init__(coordinator, SwitchEntityDescription(key=mode.value))
        self._mode = mode

    @property
    def is_on(self) -> bool:
        return self._mode in self.coordinator.view.modes

    @property
    def extra_state_attributes(self) -> dict[str, Any]:
        view = self.coordinator.view
        until = view.modes.get(self._mode)
        owner = view.mode_owners.get(self._mode) if self.is_on else None
        return {
            "until": until and dt_util.utc_from_timestamp(round(until)),
            "set_by": owner or None,
        }

    async def async_turn_on(self, **kwargs: Any) -> None:
        await self._async_set_mode(USUAL_DURATION[self._mode].total_seconds())

    async def async_turn_off(self, **kwargs: Any) -> None:
        await self._async_set_mode(0)

    async def _async_set_mode(self, duration_s: float) -> None:
        user_name = await async_who(self.hass, self._context)
        await self.coordinator.async_submit_and_save(SetMode(self._mode, duration_s, by=user_name))
