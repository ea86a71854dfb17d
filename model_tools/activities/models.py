"""The paper's two recognisers, on its six features, and Earshot's beside them."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.clock import DAY
from earshot_core.routine.recogniser import MOST_EXAMPLES, Emphasis, Recogniser

from .diary import Diary

_Array = NDArray[np.float64]
_Whole = NDArray[np.int_]
# How many values each feature but the previous activity takes.
_PLACES, _COUNT_BINS, _LENGTH_BINS = 10, 15, 10
_LEVELS = (_PLACES, 24, 7, _COUNT_BINS, _LENGTH_BINS)
_UNITS, _STEPS, _BATCH = 20, 3000, 128
_RATE, _MOMENTUM = 0.1, 0.9
_PSEUDO_COUNT = 0.1
_FOLDS = 3


class Task:
    def __init__(self, diary: Diary) -> None:
        self.episodes = diary.episodes()
        names, self.truth = np.unique([each.name for each in diary.activities], return_inverse=True)
        self.classes, self.previous = len(names), np.append(0, self.truth[:-1])
        sensors = sorted({each.name for each in diary.events}, key=_number_in)
        place = {name: index / max(len(sensors) - 1, 1) for index, name in enumerate(sensors)}
        self.counts = np.array([sum(each.events.values()) for each in self.episodes])
        sums = [sum(place[name] * n for name, n in each.events.items()) for each in self.episodes]
        self._place = sums / self.counts.clip(1)
        self._weekday = np.array([(each.start // DAY + 3) % 7 for each in diary.activities])

    def features(self, known: _Whole) -> _Array:
        """From 0 to 1. The bins are cut on the `known` activities alone."""

        def binned(values: _Array, bins: int) -> _Whole:
            return np.quantile(values[known], np.arange(1, bins) / bins).searchsorted(values)

        hours, lengths = np.array([(each.hour, each.seconds) for each in self.episodes]).T
        counted = binned(self.counts, _COUNT_BINS), binned(lengths, _LENGTH_BINS)
        levels = np.column_stack([self._place * (_PLACES - 1), hours // 1, self._weekday, *counted])
        return np.asarray(levels / np.subtract(_LEVELS, 1))


Model = Callable[[Task, _Whole, _Whole, bool], _Whole]
"""Learns from some activities and names others. If `live`, no true previous label is given."""


def earshot(
    task: Task, known: _Whole, asked: _Whole, live: bool, emphasis: Emphasis | None = None
) -> _Whole:
    latest = known[-MOST_EXAMPLES:]
    examples, labels = [task.episodes[i] for i in latest], list(map(str, task.truth[latest]))
    recogniser = Recogniser(examples, labels, emphasis=emphasis)
    return np.array(recogniser.name([task.episodes[i] for i in asked]), int)


def paper_rbf(task: Task, known: _Whole, asked: _Whole, live: bool) -> _Whole:
    top = max(task.classes - 1, 1)
    inputs = np.column_stack([task.features(known), task.previous / top])
    network = _RadialNetwork(inputs[known], np.eye(task.classes)[task.truth[known]])
    if not live:
        return network.name(inputs[asked])
    guesses = [network.name(inputs[known[-1:]])[0]]
    for row in inputs[asked]:
        guesses.append(network.name(np.append(row[:-1], guesses[-1] / top)[None])[0])
    return np.array(guesses[1:])


def hmm(task: Task, known: _Whole, asked: _Whole, live: bool) -> _Whole:
    """The activities are its states, and each gives the other five features independently."""
    levels = (task.features(known) * np.subtract(_LEVELS, 1)).round().astype(int)
    truth = task.truth[known]
    moves = _shares(task.previous[known], truth, task.classes, task.classes)
    fits = np.ones((len(asked), task.classes))
    for column, size in zip(levels.T, _LEVELS, strict=True):
        fits *= _shares(truth, column[known], task.classes, size)[:, column[asked]].T
    if not live:
        return np.asarray((moves[task.previous[asked]] * fits).argmax(1))
    belief = np.bincount(truth, minlength=task.classes) / len(truth)
    for row, fit in enumerate(fits):
        fits[row] = fit * (belief @ moves)
        belief = fits[row] / fits[row].sum()
    return np.asarray(fits.argmax(1))


MODELS: dict[str, Model] = {"earshot": earshot, "paper_rbf": paper_rbf, "hmm": hmm}


def accuracies(task: Task, model: Model, seed: int) -> tuple[float, float]:
    """By three stratified folds, as in the paper, and on the last third in time."""
    everything = np.arange(len(task.truth))
    dealt = np.lexsort([np.random.default_rng(seed).random(len(everything)), task.truth])
    right = 0
    for fold in range(_FOLDS):
        asked = dealt[fold::_FOLDS]
        right += (
            model(task, np.setdiff1d(everything, asked), asked, False) == task.truth[asked]
        ).sum()
    earlier, later = np.split(everything, [len(everything) * 2 // 3])
    return right / len(everything), (model(task, earlier, later, True) == task.truth[later]).mean()


class _RadialNetwork:
    """Centres, widths and output weights all follow the squared error, with momentum."""

    def __init__(self, inputs: _Array, targets: _Array) -> None:
        rng = np.random.default_rng(0)
        self._centres = inputs[rng.choice(len(inputs), _UNITS, len(inputs) < _UNITS)]
        self._widths = np.full(_UNITS, 0.5)
        self._weights = np.zeros((_UNITS, targets.shape[1]))
        parts = self._centres, self._widths, self._weights
        moves = [np.zeros_like(each) for each in parts]
        for batch in rng.integers(len(inputs), size=(_STEPS, _BATCH)):
            distances, units = self._units(rows := inputs[batch])
            errors = (targets[batch] - units @ self._weights) / _BATCH
            blame = errors @ self._weights.T * units / self._widths**2
            slopes = (
                blame.T @ rows - blame.sum(0)[:, None] * self._centres,
                (blame * distances).sum(0) / self._widths,
                units.T @ errors,
            )
            for part, move, slope in zip(parts, moves, slopes, strict=True):
                move[:] = _MOMENTUM * move + _RATE * slope
                part += move  # noqa: PLW2901
            self._widths.clip(0.05, None, self._widths)

    def name(self, inputs: _Array) -> _Whole:
        return np.asarray((self._units(inputs)[1] @ self._weights).argmax(1))

    def _units(self, inputs: _Array) -> tuple[_Array, _Array]:
        lengths = (inputs**2).sum(1)[:, None] + (self._centres**2).sum(1)
        distances = lengths - 2 * inputs @ self._centres.T
        return distances, np.exp(-distances / (2 * self._widths**2))


def _shares(given: _Whole, seen: _Whole, rows: int, columns: int) -> _Array:
    counts = np.full((rows, columns), _PSEUDO_COUNT)
    np.add.at(counts, (given, seen), 1)
    return np.asarray(counts / counts.sum(1, keepdims=True))


def _number_in(name: str) -> tuple[int, str]:
    return int(match[0][:9]) if (match := re.search(r"\d+", name)) else 0, name
