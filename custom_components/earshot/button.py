"""Acknowledge, resolve, run a drill and teach sounds."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from homeassistant.components.button import ButtonEntity, ButtonEntityDescription
from homeassistant.const import EntityCategory
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .access import async_who, get_display_name
from .coordinator import RoomCoordinator
from .core.common.observations import Acknowledge, Resolve, StartDrill
from .core.common.sounds import Sound
from .entity import RoomEntity, async_add_to_rooms
from .home.runtime import EarshotConfigEntry
from .rooms.lessons import NOISES

PARALLEL_UPDATES = 0


@dataclass(frozen=True, kw_only=True)
class Description(ButtonEntityDescription):
    press: Callable[[RoomCoordinator, str], Awaitable[None]]
    """Takes the room, and who pressed."""


def _teaching(name: str, sound: Sound | None) -> Description:
    return Description(
        key=f"teach_{name}",
        entity_category=EntityCategory.CONFIG,
        press=lambda room, _: room.async_teach(sound),
    )


_BUTTONS = (
    Description(
        key="acknowledge", press=lambda room, who: room.async_submit_and_save(Acknowledge(who))
    ),
    Description(key="resolve", press=lambda room, who: room.async_submit_and_save(Resolve(who))),
    Description(key="drill", press=lambda room, _: room.async_submit_and_save(StartDrill())),
    *(_teaching(name, sound) for name, sound in NOISES.items()),
    Description(
        key="undo_lesson",
        entity_category=EntityCategory.CONFIG,
        press=lambda room, _: room.lessons.async_undo(),
    ),
)


async def async_setup_entry(
    hass: HomeAssistant, entry: EarshotConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    async_add_to_rooms(entry, add, lambda room: (RoomButton(room, each) for each in _BUTTONS))


class RoomButton(RoomEntity, ButtonEntity):
    entity_description: Description

    async def async_press(self) -> None:
        who = await async_who(self.hass, self._context, admin=self.entity_category is not None)
        name = get_display_name(who, self.coordinator.pipeline.settings.words)
        await self.entity_description.press(self.coordinator, name)
