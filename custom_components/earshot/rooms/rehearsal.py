"""While someone tries a room out, the sound that they were asked to make raises no alert."""

from collections.abc import Set

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..core.common.sounds import Sound
from ..core.hearing.heard import Heard

CRIES = frozenset({Sound.HELP, Sound.DISTRESS})
THUDS = frozenset({Sound.FALL})
# A page that is left open must not leave the room deaf to a real call.
_LONGEST_S = 120
_ON_ITS_WAY_S = 3


class Rehearsal:
    def __init__(self, hass: HomeAssistant) -> None:
        self._hass, self._ends_at, self._ends_on_wall = hass, 0.0, 0.0
        self._sounds: Set[Sound] = frozenset()
        self._owner: object = None

    @property
    def sounds(self) -> Set[Sound]:
        return self._sounds if self._hass.loop.time() < self._ends_at else frozenset()

    @property
    def until(self) -> float | None:
        return self._ends_on_wall if self.sounds else None

    def begin(self, owner: object, sounds: Set[Sound]) -> None:
        self._owner, self._sounds = owner, sounds
        self._end_in(_LONGEST_S)

    def end(self, owner: object) -> None:
        """Unless another has begun since. The last of the sound may still be on its way."""
        if owner is self._owner and self.sounds:
            self._owner = None
            self._end_in(min(_ON_ITS_WAY_S, self._ends_at - self._hass.loop.time()))

    def without_them(self, heard: Heard) -> Heard:
        if not (sounds := self.sounds):
            return heard
        return heard._replace(events=[e for e in heard.events if e.over or e.sound not in sounds])

    def _end_in(self, seconds: float) -> None:
        self._ends_at = self._hass.loop.time() + seconds
        self._ends_on_wall = dt_util.utcnow().timestamp() + seconds
