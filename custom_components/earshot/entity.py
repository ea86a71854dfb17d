"""What all of a room's entities share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from homeassistant.core import callback
from homeassistant.helpers.device_registry import DeviceInfo
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity import Entity, EntityDescription
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .const import DOMAIN
from .coordinator import RoomCoordinator
from .core.common.clock import DAY
from .home.runtime import EarshotConfigEntry


@dataclass
class RateLimit:
    """Keeps a room with a radio on from filling the recorder. No ordinary day uses it up."""

    burst: int
    a_day: int
    _spent_until: float = -DAY

    def allows(self, now: float) -> bool:
        each = DAY / self.a_day
        if allowed := self._spent_until - now < self.burst * each:
            self._spent_until = max(self._spent_until, now) + each
        return allowed


class RoomEntity(Entity):
    _attr_has_entity_name = True
    _attr_should_poll = False

    def __init__(self, coordinator: RoomCoordinator, description: EntityDescription) -> None:
        self.coordinator = coordinator
        self.entity_description = description
        self._attr_translation_key = description.key
        self._attr_unique_id = f"{coordinator.id}_{description.key}"
        self._attr_device_info = DeviceInfo(
            identifiers={(DOMAIN, coordinator.id)},
            name=coordinator.name,
            manufacturer="Earshot",
            model="Room",
        )


class RoomStateEntity(RoomEntity):
    """Shows some part of the room's state, and follows it."""

    rate_limit: RateLimit | None = None
    _shown: tuple[object, ...] = (None,)

    async def async_added_to_hass(self) -> None:
        self.async_on_remove(
            async_dispatcher_connect(self.hass, self.coordinator.changed_signal, self._follow)
        )

    def showing(self) -> object:
        """Anything that changes whenever the state or its attributes do."""
        return self.state, self.extra_state_attributes

    @callback
    def _follow(self) -> None:
        # Going deaf, and a visit's start or end, are never held back.
        milestone = self.available, self.coordinator.view.occupied
        if (shown := (milestone, self.showing())) == self._shown:
            return
        if (
            milestone != self._shown[0]
            or not self.rate_limit
            or self.rate_limit.allows(self.hass.loop.time())
        ):
            self._shown = shown
            self.async_write_ha_state()


@callback
def async_add_to_rooms(
    entry: EarshotConfigEntry,
    add: AddConfigEntryEntitiesCallback,
    entities: Callable[[RoomCoordinator], Iterable[RoomEntity]],
) -> None:
    for coordinator in entry.runtime_data.rooms.values():
        add(entities(coordinator), config_subentry_id=coordinator.id)
