"""A room's readings over time, with whether anyone was there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.errors import EarshotError
from earshot_core.common.observations import PLAUSIBLE, Sensor
from earshot_core.features.environment import ENVIRONMENT_FEATURE_NAMES, get_environment_features
from earshot_core.features.lamplight import LamplightEstimator
from earshot_core.features.trend import Trend
from earshot_core.occupancy.logistic import Array, Logistic

from ..table import Parser, Table

HUMIDITY_RATIO = "humidity_ratio"
_TIMES = ("date", "timestamp", "datetime", "time")
_TRUTHS = ("occupancy", "room_occupancy_count", "occupied")
_MEASURES = {
    Sensor.TEMPERATURE: "temp|temperature",
    Sensor.HUMIDITY: "humidity",
    Sensor.LIGHT: "light|lux|illuminance",
    Sensor.CO2: "co2",
    HUMIDITY_RATIO: "humidity_?ratio",
}
_YES_OR_NO = dict(zip(("true", "yes", "on", "false", "no", "off"), "111000", strict=True))
_LIGHT_COLUMNS = [ENVIRONMENT_FEATURE_NAMES.index("lit"), ENVIRONMENT_FEATURE_NAMES.index("unlit")]
# The share of its weight that each row also has as if the light sensor had failed.
_WITHOUT_LIGHT = 0.1


@dataclass(frozen=True)
class Recording:
    path: Path
    times: Array
    measures: dict[str, Array]
    """The mean of the sensors of each kind, and NaN where none gave a usable value."""
    occupied: NDArray[np.bool_]

    def features(self) -> Array:
        """Row by row through the code that runs in a home, so none can see a later one."""
        light, co2, humidity = LamplightEstimator(), Trend(), Trend()
        lacking = np.full(len(self.times), np.nan)
        columns = [
            self.measures.get(s, lacking) for s in (Sensor.LIGHT, Sensor.CO2, Sensor.HUMIDITY)
        ]

        def row(now: float, lux: float, ppm: float, per_cent: float) -> tuple[float, ...]:
            nonlocal co2, humidity
            light.update(now, lux if lux >= 0 else None)
            if ppm > 0:
                co2 = co2.add(now, ppm)
            if per_cent > 0:
                humidity = humidity.add(now, per_cent)
            return get_environment_features(light, co2, humidity, now)

        rows = map(row, *(column.tolist() for column in (self.times, *columns)))
        return np.fromiter(rows, np.dtype((float, len(ENVIRONMENT_FEATURE_NAMES))), len(self.times))

    def judge(self, log_odds: Array) -> tuple[float, float | None]:
        """Accuracy, and recall if anyone was ever there."""
        right = (log_odds > 0) == self.occupied
        return float(right.mean()), float(
            right[self.occupied].mean()
        ) if self.occupied.any() else None


def fit_readings(recording: Recording) -> Logistic:
    rows, truth = recording.features(), recording.occupied
    if truth.all() or not truth.any():
        raise EarshotError(f"{recording.path} needs both occupied and empty rows to learn from.")
    blind = rows.copy()
    blind[:, _LIGHT_COLUMNS] = 0
    counts = np.repeat([1, _WITHOUT_LIGHT], len(rows))
    start = Logistic(0, dict.fromkeys(ENVIRONMENT_FEATURE_NAMES, 0))
    return start.fit(np.vstack([rows, blind]), np.tile(truth, 2), counts)


def read_recording(path: Path) -> Recording:
    table = Table(path, *((time, truth) for time in _TIMES for truth in _TRUTHS))
    found = table.headings
    time = [name for name in _TIMES if name in found]
    parsers: dict[str, Parser] = {
        "date time" if {"date", "time"} <= set(time) else time[0]: table.wall_seconds(time[0]),
        next(name for name in _TRUTHS if name in found): Parser(cache(_anyone)),
    }
    kinds = {
        name: kind
        for kind, pattern in _MEASURES.items()
        for name in found
        if re.fullmatch(rf"(s\d+_)?({pattern})(_?[(\[].*)?", name)
    }
    if not {Sensor.LIGHT, Sensor.CO2, Sensor.HUMIDITY} & set(kinds.values()):
        raise EarshotError(f"{path} has no column named light, CO2 or humidity.")
    parsers |= {name: table.readings(name, _plausible(kind)) for name, kind in kinds.items()}
    _, times, occupied, *columns = table.columns(parsers)
    order = np.argsort(times, kind="stable")
    measures = {
        kind: _mean(kind, [c for c, k in zip(columns, kinds.values(), strict=True) if k == kind])[
            order
        ]
        for kind in dict.fromkeys(kinds.values())
    }
    return Recording(path, times[order], measures, occupied[order])


def _plausible(kind: str) -> tuple[float, float]:
    # Only the paper uses temperature, and it does so in any unit.
    return (-1e3, 1e3) if kind in (HUMIDITY_RATIO, Sensor.TEMPERATURE) else PLAUSIBLE[Sensor(kind)]


def _mean(kind: str, columns: Sequence[Array]) -> Array:
    values, (lowest, highest) = np.array(columns), _plausible(kind)
    usable = (values >= lowest) & (values <= highest)
    with np.errstate(invalid="ignore"):
        return np.asarray(values.sum(0, where=usable) / usable.sum(0))


def _anyone(text: str) -> bool:
    count = text if text.isdigit() else _YES_OR_NO.get(text.lower(), re.sub(r"[.,]0*$", "", text))
    if not count.isdecimal():
        raise ValueError(f"{text[:40]!r} is not a number of people")
    return int(count) > 0
