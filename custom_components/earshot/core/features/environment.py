"""Light, CO2 and humidity, each relative to the room's own recent readings."""

from ..common.clock import MINUTE
from .lamplight import LamplightEstimator
from .trend import Trend

# A missing light sensor is neither lit nor unlit, so one model serves every set of sensors.
ENVIRONMENT_FEATURE_NAMES = (
    *("lit", "unlit", "co2_rising", "co2_raised", "humidity_rising", "humidity_raised"),
)
_SLOPE_WINDOW_S, _STALE_S = 8 * MINUTE, 30 * MINUTE


def get_environment_features(
    light: LamplightEstimator, co2: Trend, humidity: Trend, now: float
) -> tuple[float, ...]:
    """Return each of `ENVIRONMENT_FEATURE_NAMES`, from 0 to 1."""
    is_lit = light.is_working and light.first_lamp > 0
    return (
        is_lit,
        light.is_working and not is_lit,
        *_get_trend_features(co2, now, full_rise=40, full_excess=300),
        *_get_trend_features(humidity, now, full_rise=4, full_excess=15),
    )


def _get_trend_features(
    trend: Trend, now: float, full_rise: float, full_excess: float
) -> tuple[float, float]:
    """A raised level lasts for hours, so it counts only while it is still rising."""
    if not trend.times or (rise := trend.get_rise(now - _SLOPE_WINDOW_S)) <= 0:
        return 0.0, 0.0
    rising = min(rise / full_rise, 1.0)
    return rising, rising * min(max(trend.get_excess(now - _STALE_S) / full_excess, 0.0), 1.0)
