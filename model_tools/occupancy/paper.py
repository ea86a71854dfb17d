"""The paper's study: logistic regression on the products of the most correlated two readings."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from earshot_core.common.errors import EarshotError
from earshot_core.common.observations import Sensor
from earshot_core.occupancy.logistic import Array, Logistic

from .recording import HUMIDITY_RATIO, Recording

Pair = tuple[str, str]
DEGREES = (1, 2, 4, 6)
SCALINGS = ("none", "training file", "each file")
# The rule picks another, but this is the pair that the paper's best row fits.
_REPORTED_PAIR = (Sensor.TEMPERATURE, Sensor.LIGHT)


def correlations(recording: Recording) -> dict[Pair, float]:
    varied = {k: v for k, v in recording.measures.items() if np.nanmax(v) > np.nanmin(v)}
    return {
        (a, b): float(np.corrcoef(_filled(varied[a]), _filled(varied[b]))[0, 1])
        for a, b in combinations(varied, 2)
    }


def chosen_pairs(recording: Recording) -> list[Pair]:
    """The most correlated first. Humidity and its ratio are one reading twice."""
    pairs = correlations(recording)
    pairs.pop((Sensor.HUMIDITY, HUMIDITY_RATIO), None)
    if not pairs:
        raise EarshotError(f"{recording.path} needs two readings that vary for the paper's study.")
    best = max(pairs, key=lambda pair: abs(pairs[pair]))
    return [pair for pair in dict.fromkeys([best, _REPORTED_PAIR]) if pair in pairs]


def products(recording: Recording, pair: Pair, degree: int) -> Array:
    if missing := set(pair) - recording.measures.keys():
        raise EarshotError(
            f"{recording.path} has no {min(missing)}, which the paper's study needs."
        )
    first, second = (_filled(recording.measures[name]) for name in pair)
    terms = [(total - n, n) for total in range(1, degree + 1) for n in range(total + 1)]
    return np.column_stack([first**a * second**b for a, b in terms])


def study(
    train: Recording, tests: list[Recording], pair: Pair, degree: int, scaling: str
) -> Iterator[tuple[float, float | None]]:
    """The accuracy and the recall on each of `tests`."""
    known = products(train, pair, degree)

    def scaled(rows: Array) -> Array:
        by = rows if scaling == "each file" else known
        return rows if scaling == "none" else (rows - by.mean(0)) / by.std(0).clip(1e-12)

    start = Logistic(0, dict.fromkeys(map(str, range(known.shape[1])), 0))
    model = start.fit(scaled(known), train.occupied)
    for test in tests:
        yield test.judge(model.get_log_odds(scaled(products(test, pair, degree))))


def _filled(values: Array) -> Array:
    known = np.isfinite(values)
    return np.where(known, values, values[known].mean() if known.any() else 0)
