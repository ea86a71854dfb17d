"""Detect a lamp being switched, at any level of daylight."""

from typing import NamedTuple

from ..common.clock import MINUTE, NEVER

# Between two readings, a lamp raises the level by at least this step and this ratio.
_MIN_STEP_LUX, _MIN_RATIO = 10, 1.5
# Neither dawn nor a cloud changes the level by this ratio between two readings.
_SUDDEN_RATIO = 12
_DARK_LUX, _NOISE_LUX = 10, 3
WARM_UP_S = 2 * MINUTE


class Light(NamedTuple):
    lux: float | None = None
    """The last valid reading. It is kept through an outage, to detect a switch during one."""
    is_working: bool = False
    on_at: float = NEVER
    off_at: float = NEVER
    from_dark: bool = False
    """Whether the lamp turned on in a dark room, which rules out daylight."""
    to_dark: bool = False
    unlit_lux: float = 0.0
    lit_lux: float = 0.0

    @property
    def is_lamp_on(self) -> bool:
        return self.on_at > self.off_at

    @property
    def is_lit(self) -> bool:
        return self.is_working and self.on_at > self.off_at

    def add(self, now: float, lux: float | None) -> tuple["Light", bool]:
        """Return the new state, and whether the lamp was switched."""
        if lux is None:
            return self._replace(is_working=False), False
        previous, light = self.lux, Light(lux, True, *self[2:])
        if previous is None:
            return light, False
        if lux >= max(previous + _MIN_STEP_LUX, previous * _MIN_RATIO):
            if not (self.is_lamp_on and now - self.on_at < WARM_UP_S):
                light = light._replace(on_at=now, unlit_lux=previous)
            return light._replace(lit_lux=lux, from_dark=is_sudden(light.unlit_lux, lux)), True
        # A lamp that was on before the first reading is detected only by the darkness it leaves.
        is_dimmed = self.is_lamp_on and lux <= 0.6 * self.unlit_lux + 0.4 * self.lit_lux
        if is_dimmed or is_sudden(lux, previous):
            to_dark = lux <= max(_DARK_LUX, previous / _SUDDEN_RATIO)
            return light._replace(off_at=now, to_dark=to_dark), True
        return light, False


def is_sudden(dark_lux: float, bright_lux: float) -> bool:
    return dark_lux <= _DARK_LUX and bright_lux >= _SUDDEN_RATIO * max(dark_lux, _NOISE_LUX)
