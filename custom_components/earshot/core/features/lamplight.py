"""Estimate how much of a room's light comes from lamps.

`Light` must detect every possible switch, or a visit could be missed. This estimate must stay
correct for hours under moving clouds, so its thresholds are stricter.
"""

from dataclasses import dataclass

from ..common.clock import MINUTE, NEVER
from .light import WARM_UP_S, is_sudden

# A switch changes the level by at least this step, and by this fraction of the higher level.
_MIN_STEP_LUX, _MIN_FRACTION = 6, 0.25
# Daylight can change by more between readings that are further apart than this interval.
_MAX_PROMPT_INTERVAL_S, _MIN_FRACTION_WHEN_DRIFTING = 2.5 * MINUTE, 0.7
_MIN_FLICKER_RATIO, _FLICKER_SMOOTHING = 4, 0.15
_OUTSHINE_RATIO = 2


@dataclass(slots=True)
class LamplightEstimator:
    """All levels are in lux."""

    level: float | None = None
    is_working: bool = False
    read_at: float = NEVER
    on_at: float | None = None
    """None for light at the first reading, which counts until it fades as daylight does."""
    unlit: float = 0.0
    first_lamp: float = 0.0
    """What the first lamp that is still on added to `unlit`, or zero."""
    daylight: float = 0.0
    typical_lamp: float = 0.0
    flicker: float = 0.0
    drift: float = 0.0
    """The last change, unless it was a switch. An averaging sensor splits a switch in two."""

    def update(self, now: float, lux: float | None) -> None:
        self.is_working = lux is not None
        if lux is None:
            return
        last, self.level = self.level, lux
        is_prompt, self.read_at = now - self.read_at <= _MAX_PROMPT_INTERVAL_S, now
        if last is None:
            self.first_lamp = lux if lux > _MIN_STEP_LUX else 0.0
            return
        before, change, drift, self.drift = last, lux - last, self.drift, 0.0
        is_drifting = not is_prompt and max(abs(drift), self.flicker) > last / 100
        if is_prompt and change * drift > 0:
            before -= drift
        else:
            self.flicker += _FLICKER_SMOOTHING * (abs(drift) - self.flicker)
        if not change:
            return
        if change > 0 and self.first_lamp and self.on_at and now - self.on_at < WARM_UP_S:
            if self.unlit + self.first_lamp >= last - 1:
                self.first_lamp += change
        elif not self._is_switch(before, lux, is_drifting=is_drifting):
            self.drift, self.daylight = change, max(self.daylight + change, 0)
        elif change > 0:
            outshines = lux - before > _OUTSHINE_RATIO * self.first_lamp
            if self.on_at is None or is_sudden(before, lux) or outshines:
                self.unlit, self.daylight, self.first_lamp = before, before, lux - before
            self.on_at = now
        if self.first_lamp:
            self._check_lamp_off(before, lux)

    def _is_switch(self, before: float, after: float, *, is_drifting: bool) -> bool:
        if after < before:
            min_step = self.first_lamp / 2
        else:
            fraction = _MIN_FRACTION_WHEN_DRIFTING if is_drifting else _MIN_FRACTION
            flicker = _MIN_FLICKER_RATIO * self.flicker
            min_step = max(fraction * after, flicker, self.typical_lamp / 2)
        return abs(after - before) >= max(min_step, _MIN_STEP_LUX) or is_sudden(before, after)

    def _check_lamp_off(self, before: float, lux: float) -> None:
        lamp, is_dark = self.first_lamp, is_sudden(lux, before)
        if self.daylight - self.unlit > _OUTSHINE_RATIO * lamp:  # daylight now hides the lamp
            self.first_lamp = 0.0
        elif is_dark or lux - self.daylight < lamp / 2:
            was_lamp = is_dark if self.on_at is None else is_sudden(self.unlit, self.unlit + lamp)
            if was_lamp:
                self.typical_lamp += (lamp - self.typical_lamp) * (0.3 if self.typical_lamp else 1)
            self.first_lamp = 0.0
