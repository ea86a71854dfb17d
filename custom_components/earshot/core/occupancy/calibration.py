"""Refit the environment model to a home, with labels from sound and motion."""

from collections.abc import Iterable, Sequence
from heapq import merge
from itertools import pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from ..adaptation.profile import HomeProfile
from ..common.clock import MINUTE
from ..common.observations import Reading, Sensor
from ..features.extractor import FeatureExtractor
from .logistic import Array, Logistic

Span = tuple[float, float]
_MARGIN_S = 15 * MINUTE
# A radar or a stuck sensor stays on, so only the start of motion is sure.
_MOTION_S = MINUTE
_MIN_SAMPLES = 10
_TEST_FRACTION = 1 / 3
_MAX_LOSS_RATIO = 0.97


def calibrate(
    shipped: Logistic,
    current: Logistic,
    readings: Sequence[tuple[float, Reading]],
    visits: Sequence[Span],
    uncertain: Sequence[Span],
    listening: Sequence[Span],
) -> Logistic | None:
    """Return a new model only if it beats `current` on the latest third, which it never saw.

    `readings` are in order of time. `visits` were heard during `listening`, and `uncertain` ones
    count neither way. With a motion sensor, the time before Earshot was there serves too.
    """
    if not readings:
        return None
    times = np.arange(readings[0][0], readings[-1][0], MINUTE, dtype=np.float64)
    motion = [(at, reading.value) for at, reading in readings if reading.sensor is Sensor.MOTION]
    edges = pairwise([*motion, (readings[-1][0], None)])
    periods = [(at, end, value) for (at, value), (end, _) in edges]
    moving = [(at, end) for at, end, value in periods if value]
    still = [(at, end) for at, end, value in periods if value == 0]
    inside = _get_mask(times, [*visits, *((at, at + _MOTION_S) for at, _ in moving)])
    near = _get_mask(
        times, [(at - _MARGIN_S, end + _MARGIN_S) for at, end in [*visits, *uncertain, *moving]]
    )
    is_labelled = inside | (_get_mask(times, [*listening, *still]) & ~near)
    rows, truth = _get_rows(readings, times[is_labelled]), inside[is_labelled]
    if truth.sum() < _MIN_SAMPLES / _TEST_FRACTION:
        return None
    is_test = truth.cumsum() > truth.sum() * (1 - _TEST_FRACTION)
    if min((~truth[is_test]).sum(), (~truth[~is_test]).sum()) < _MIN_SAMPLES:
        return None
    fitted = shipped.fit(rows[~is_test], truth[~is_test], _get_class_weights(truth[~is_test]))
    new, old = (
        model.get_loss(rows[is_test], truth[is_test], _get_class_weights(truth[is_test]))
        for model in (fitted, current)
    )
    return fitted if new < _MAX_LOSS_RATIO * old else None


def _get_mask(times: Array, spans: Iterable[Span]) -> NDArray[np.bool_]:
    mask = np.zeros(len(times), bool)
    for span in spans:
        mask[slice(*times.searchsorted(span))] = True
    return mask


def _get_rows(readings: Sequence[tuple[float, Reading]], times: Array) -> Array:
    extractor, profile, rows = FeatureExtractor(), HomeProfile(), []
    samples: list[tuple[float, Reading | None]] = [(at, None) for at in times.tolist()]
    for at, reading in merge(readings, samples, key=itemgetter(0)):
        if reading:
            extractor.update(at, reading, profile)
        else:
            rows.append(extractor.get_features(at).environment)
    return np.array(rows, float)


def _get_class_weights(truth: NDArray[np.bool_]) -> Array:
    """Balance the classes, since a bathroom is nearly always empty."""
    return np.where(truth, 1.0, truth.sum() / (~truth).sum())
