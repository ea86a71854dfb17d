"""Convert the sound model's results to observations, and publish them to other subscribers."""

from collections.abc import Callable, Sequence

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util.signal_type import SignalType

from ..const import DOMAIN
from ..core.common.observations import Observation
from ..core.hearing.heard import Heard
from ..core.hearing.listener import SoundEvent
from ..rooms.lessons import RoomLessons
from ..rooms.rehearsal import Rehearsal
from ..rooms.walk_test import WalkTestRunner


class AudioInput:
    def __init__(
        self,
        hass: HomeAssistant,
        room_id: str,
        lessons: RoomLessons,
        rehearsal: Rehearsal,
        walk_test: WalkTestRunner,
        filter_playback: Callable[[Heard], Heard] | None,
        on_observations: Callable[[Sequence[Observation]], None],
    ) -> None:
        """`on_observations` is called for every chunk, with its observations in time order."""
        self._hass, self._on_observations = hass, on_observations
        self._lessons, self._rehearsal, self._walk_test = lessons, rehearsal, walk_test
        self._filter_playback = filter_playback
        self.chunk_signal = SignalType[Heard](f"{DOMAIN}_{room_id}_audio")
        self.sound_signal = SignalType[SoundEvent](f"{DOMAIN}_{room_id}_sound")

    @callback
    def async_handle_chunk(self, chunk: Heard) -> None:
        self._lessons.async_hear(chunk)
        async_dispatcher_send(self._hass, self.chunk_signal, chunk)
        filtered_chunk = self._remove_requested_sounds(chunk)
        if self._filter_playback:
            filtered_chunk = self._filter_playback(filtered_chunk)
        self._on_observations(list(filtered_chunk.observations()))
        for event in filtered_chunk.events:
            if not (event.over or event.confirmed):
                async_dispatcher_send(self._hass, self.sound_signal, event)
        for observation in chunk.observations():
            self._walk_test.async_take([observation])

    def _remove_requested_sounds(self, chunk: Heard) -> Heard:
        """A sound that a test or an enrollment asked the user to make must raise no alert."""
        chunk = self._rehearsal.without_them(chunk)
        return chunk.without_cries() if self._lessons.hears_a_call else chunk
