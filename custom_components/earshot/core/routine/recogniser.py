"""Name an activity from what set off which sensor, when, for how long and after what.

It is a radial basis function network with a unit on each example, so that its output weights
come from one linear solve and a single correction counts at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import tau

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Array = NDArray[np.float64]
# Each unit has a broad and a narrow part, to generalise and to remember.
_SHARPNESS = (0.15, 1.0)
_DOUBT = 0.1
# What each sensor counts for in the order, against the one that came before it.
_NEXT_IN_ORDER = 0.25
# So that a feature which hardly varies in the examples is taken as half relevant.
_LEAST_VARIANCE = 1e-3
MOST_EXAMPLES = 2000


@dataclass(frozen=True)
class Emphasis:
    """How much each kind of feature counts towards the distance between two episodes.

    `scripts/train activities` chooses them.
    """

    events: float = 0.6
    present: float = 0.8
    active: float = 0.6
    length: float = 0.5
    hour: float = 0.5
    order: float = 0.2
    before: float = 0.4
    gap: float = 0.07
    relevance: float = 0.25
    """The exponent that favours the features which best separate this home's activities."""


@dataclass(frozen=True)
class Episode:
    hour: float
    """Of the local day, at its start."""
    seconds: float
    events: dict[str, float]
    """How often each sensor or sound started or stopped, in the order that they first did."""
    active: dict[str, float]
    """For how many seconds each was on."""


@dataclass(frozen=True)
class NextEpisode(Episode):
    """One that follows another, whose name is not needed."""

    before: Episode
    gap_s: float


class Recogniser:
    def __init__(
        self,
        examples: Sequence[Episode],
        labels: Sequence[str],
        trust: ArrayLike = 1.0,
        emphasis: Emphasis | None = None,
    ) -> None:
        """The cost is cubic in the examples, so give it no more than `MOST_EXAMPLES`."""
        self._emphasis = emphasis or Emphasis()
        names = sorted({name for each in examples for name in (*each.events, *each.active)})
        self._columns = {name: column for column, name in enumerate(names)}
        self._labels, truth = np.unique(labels, return_inverse=True)
        features, targets = self._describe(examples), np.eye(len(self._labels))[truth]
        self._scales = _relevance(features, targets, self._emphasis.relevance)
        self._centres = features * self._scales
        units = self._units(self._centres)
        units[np.diag_indices_from(units)] += np.divide(_DOUBT, trust)
        self._weights = np.linalg.solve(units, targets)

    def name(self, episodes: Sequence[Episode]) -> list[str]:
        names: list[str] = []
        for first in range(0, len(episodes), MOST_EXAMPLES):
            features = self._describe(episodes[first:][:MOST_EXAMPLES])
            scores = self._units(features * self._scales) @ self._weights
            names += self._labels[scores.argmax(1)].tolist()
        return names

    def _units(self, points: _Array) -> _Array:
        lengths = (points**2).sum(1)[:, None] + (self._centres**2).sum(1)
        distances = lengths - 2 * points @ self._centres.T
        return np.asarray(sum(np.exp(-each * distances) for each in _SHARPNESS) / len(_SHARPNESS))

    def _describe(self, episodes: Sequence[Episode]) -> _Array:
        events, active, order, before = np.zeros((4, len(episodes), len(self._columns)))
        gaps, lengths_before = np.zeros((2, len(episodes), 1))
        for row, each in enumerate(episodes):
            self._fill(events[row], each.events)
            self._fill(active[row], each.active)
            self._fill(order[row], {name: _NEXT_IN_ORDER**n for n, name in enumerate(each.events)})
            if isinstance(each, NextEpisode):
                self._fill(before[row], each.before.events)
                gaps[row], lengths_before[row] = each.gap_s, each.before.seconds
        hours, seconds = np.array([(each.hour, each.seconds) for each in episodes]).T[..., None]
        by, angles = self._emphasis, tau * hours / 24
        return np.hstack(
            [
                by.events * _root_shares(events),
                by.present * _root_shares(np.sign(events)),
                by.active * np.sqrt((active / (seconds + 1)).clip(max=1)),
                by.length * np.log(seconds + 10),
                by.hour * np.hstack([np.sin(angles), np.cos(angles)]),
                by.order * _root_shares(order),
                by.before * _root_shares(before),
                by.gap * np.log(np.hstack([gaps, lengths_before]) + 30),
            ]
        )

    def _fill(self, row: _Array, amounts: dict[str, float]) -> None:
        for name in amounts.keys() & self._columns.keys():
            row[self._columns[name]] = amounts[name]


def _relevance(features: _Array, targets: _Array, power: float) -> _Array:
    """By the share of each feature's variance that lies between activities. The whole is kept."""
    means = targets @ (targets.T @ features / targets.sum(0)[:, None])
    variances = features.var(0)
    scales = ((means.var(0) + _LEAST_VARIANCE) / (variances + 2 * _LEAST_VARIANCE)) ** power
    variances += _LEAST_VARIANCE**2
    return np.asarray(scales * np.sqrt(variances.sum() / (scales**2 @ variances)))


def _root_shares(amounts: _Array) -> _Array:
    """Roots, so that one chatty sensor does not drown the rest."""
    return np.asarray(np.sqrt(amounts / amounts.sum(1, keepdims=True).clip(1e-9)))
