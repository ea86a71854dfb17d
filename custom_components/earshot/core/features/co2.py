"""CO2 readings without outliers, and the rate at which CO2 is added to the room."""

from bisect import bisect_right
from typing import NamedTuple

from ..common.clock import MINUTE
from .trend import Trend

SENSOR_LAG_S = 80
# A person cannot change the level by more than this offset plus this rate between two readings.
_OUTLIER_PPM, _OUTLIER_PPM_PER_MINUTE = 60, 45
_STALE_S = 25 * MINUTE


class Co2(NamedTuple):
    trend: Trend = Trend()
    noise_ppm: float = 10.0
    interval_s: float = MINUTE
    outlier_ppm: float | None = None
    """A reading that is ignored unless the next one agrees with it."""

    def add(self, now: float, ppm: float) -> "Co2":
        trend, noise_ppm, interval_s, outlier_ppm = self
        if trend.times:
            elapsed, change = now - trend.times[-1], abs(ppm - trend.values[-1])
            if outlier_ppm is not None and abs(ppm - outlier_ppm) < change:
                # The sensor has recalibrated itself, so shift the earlier readings.
                shifted = (value + outlier_ppm - trend.values[-1] for value in trend.values)
                trend = trend._replace(values=tuple(shifted))
            elif change > _OUTLIER_PPM + _OUTLIER_PPM_PER_MINUTE * elapsed / MINUTE:
                return self._replace(outlier_ppm=ppm)
            elif outlier_ppm is None and elapsed >= MINUTE / 2:
                noise_ppm += 0.01 * (min(change, 40) - noise_ppm)
                interval_s += 0.02 * (min(elapsed, 20 * MINUTE) - interval_s)
        return Co2(trend.add(now, ppm), noise_ppm, interval_s)

    def is_working(self, now: float) -> bool:
        return len(self.trend.times) > 1 and now - self.trend.times[-1] < _STALE_S

    def get_emission(
        self, since: float, empty_ppm: float, ventilation_rate: float, gain: float
    ) -> tuple[float, float]:
        """Return the emission after `since` relative to one person's, and the minutes it covers."""
        times, values, _ = self.trend
        start_at = max(since + SENSOR_LAG_S, times[0])
        if (minutes := (times[-1] - start_at) / MINUTE) <= 0:
            return 0.0, 0.0
        first, later = self.trend.interpolate(start_at), values[bisect_right(times, start_at) :]
        mean = (first / 2 + sum(later) - later[-1] / 2) / len(later)
        added = (values[-1] - first) / max(minutes, 1) + ventilation_rate * (mean - empty_ppm)
        return min(max(added / gain, -1), 2), minutes
