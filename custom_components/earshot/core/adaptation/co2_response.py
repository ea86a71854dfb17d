"""How fast one person raises a room's CO2, and how fast ventilation lowers it."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ..common.clock import MINUTE
from ..features.co2 import SENSOR_LAG_S
from ..features.trend import Trend

VENTILATION_RATES = (0.015, 0.035, 0.07, 0.12, 0.2)
"""Candidates for the fraction of the excess that is removed in a minute."""
# A resting person adds about 20 ppm a minute to a room of 10 m³.
_PRIOR_GAIN, _PRIOR_WEIGHT = 18.0, 10.0
_MIN_GAIN, _MAX_GAIN = 4, 60
_DECAY_PER_VISIT = 0.97


class Co2Response(NamedTuple):
    """A least-squares fit of the readings around visits, for each of `VENTILATION_RATES`."""

    covariances: tuple[float, ...] = (0.0,) * len(VENTILATION_RATES)
    variances: tuple[float, ...] = (0.0,) * len(VENTILATION_RATES)
    ventilation_rate: float = VENTILATION_RATES[2]
    gain: float = _PRIOR_GAIN
    """In ppm a minute."""

    def fit_visit(self, trend: Trend, entered_at: float, left_at: float) -> "Co2Response":
        first = max(bisect_left(trend.times, entered_at - 6 * MINUTE) - 1, 0)
        times, rates = np.array(trend.times[first:]), np.array(VENTILATION_RATES)[:, None]
        if len(times) < 3:
            return self
        since_entry, since_exit = (
            np.maximum(times - at - SENSOR_LAG_S, 0) / MINUTE for at in (entered_at, left_at)
        )
        curves = (np.exp(-rates * since_exit) - np.exp(-rates * since_entry)) / rates
        curves -= curves.mean(1, keepdims=True)
        covariances = _DECAY_PER_VISIT * np.array(self.covariances) + curves @ trend.values[first:]
        variances = _DECAY_PER_VISIT * np.array(self.variances) + (curves**2).sum(1)
        gains = (covariances + _PRIOR_WEIGHT * _PRIOR_GAIN) / (variances + _PRIOR_WEIGHT)
        rate = self.ventilation_rate
        if variances.min() > _PRIOR_WEIGHT:
            rate = VENTILATION_RATES[np.argmax(covariances**2 / variances)]
        gain = float(np.clip(gains[VENTILATION_RATES.index(rate)], _MIN_GAIN, _MAX_GAIN))
        return Co2Response(tuple(covariances.tolist()), tuple(variances.tolist()), rate, gain)
