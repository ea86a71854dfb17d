"""A slow sensor's recent readings."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from ..common.clock import HOUR, MINUTE

_WINDOW_S = 40 * MINUTE
_BASELINE_RISE_S = 12 * HOUR
_MIN_INTERVAL_S = 50  # bounds the cost of a sensor that reports every second


class Trend(NamedTuple):
    times: tuple[float, ...] = ()
    values: tuple[float, ...] = ()
    baseline: float | None = None
    """The empty room's level. It follows a decrease at once and an increase over hours."""

    def add(self, now: float, value: float) -> "Trend":
        times, values, baseline = self
        if times and now - times[-1] < _MIN_INTERVAL_S:
            return self
        if baseline is None or value < baseline:
            baseline = value
        else:
            baseline += (value - baseline) * min((now - times[-1]) / _BASELINE_RISE_S, 1)
        first = max(0, bisect_left(times, now - _WINDOW_S) - 1)
        return Trend((*times[first:], now), (*values[first:], value), baseline)

    def get_excess(self, since: float) -> float:
        """Return the last value minus the baseline, or 0 without a reading after `since`."""
        if self.baseline is None or self.times[-1] < since:
            return 0.0
        return self.values[-1] - self.baseline

    def get_rise(self, since: float) -> float:
        if not self.times or self.times[-1] < since:
            return 0.0
        return self.values[-1] - self.values[max(0, bisect_left(self.times, since) - 1)]

    def interpolate(self, at: float) -> float:
        times, values, _ = self
        index = bisect_right(times, at)
        if index in (0, len(times)):
            return values[-1 if index else 0]
        fraction = (at - times[index - 1]) / (times[index] - times[index - 1])
        return values[index - 1] + fraction * (values[index] - values[index - 1])
