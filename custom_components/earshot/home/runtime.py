"""A config entry is a home: its rooms, and what they share."""

import asyncio
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import Event, HomeAssistant, callback

from ..const import DOMAIN
from ..coordinator import RoomCoordinator
from ..core.common.observations import Observation
from ..core.view import RoomView
from ..rooms.shared import Shared
from .room_links import async_forward_changes


@dataclass
class Home(Shared):
    rooms: dict[str, RoomCoordinator] = field(default_factory=dict)
    has_too_many_rooms: bool = False
    staying: Container[str] = ()
    """The rooms that will start again at once, when it is about to be reloaded."""

    @property
    def watching(self) -> bool:
        """Whether every room is healthy or paused, and an alert would reach someone."""
        healthy = bool(self.rooms) and all(room.healthy for room in self.rooms.values())
        return healthy and not self.has_too_many_rooms and self.directory.has_recipient

    @callback
    def async_handle_processed(
        self, room: RoomCoordinator, previous_view: RoomView, observations: Sequence[Observation]
    ) -> None:
        async_forward_changes(self.rooms.values(), room, previous_view, observations)

    async def async_stop(self, _: Event | None = None) -> None:
        await asyncio.gather(
            *(room.async_stop(back_soon=key in self.staying) for key, room in self.rooms.items())
        )


EarshotConfigEntry = ConfigEntry[Home]


@callback
def async_rooms(hass: HomeAssistant) -> dict[str, RoomCoordinator]:
    entries: list[EarshotConfigEntry] = hass.config_entries.async_loaded_entries(DOMAIN)
    return entries[0].runtime_data.rooms if entries else {}


@callback
def async_reload_soon(hass: HomeAssistant, entry: EarshotConfigEntry) -> None:
    entry.runtime_data.staying = set(entry.subentries)
    hass.config_entries.async_schedule_reload(entry.entry_id)
