"""Follow a stream's background: what stands out from it, and when nothing is changing.

Everything is relative to the last few seconds, so a faint sound in a quiet room counts as much
as a loud one over a fan. Decisions fall on fixed steps, whatever the size of the chunks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..common.audio import Floats
from ..common.signature import BAND_COUNT

Levels = Sequence[Sequence[float]]
"""[step, band] in dB."""
REVIEW_STEPS = 12
_FIRST_REVIEW_STEP = 3
_MEMORY_STEPS = 36  # longer than the network's own
_LONGEST_REST_STEPS = 64 * REVIEW_STEPS  # so that no one mistake is held for long
# A sound stands out if two bands are this far above their medians, and above their usual range.
_STANDS_OUT_DB, _STANDS_OUT_RANGES = 6.0, 5.0
# Steady sound varies by less than this from step to step. Noise alone does by up to 1.5 dB.
_STEADY_DB, _LEAST_SPREAD_DB = 2.5, 0.3
# In standard deviations. Noise dips further than it peaks.
_ABOVE, _BELOW, _ALL_ABOVE = 4.5, 7.0, 1.6
# Each band's level, its negative, and the sum of them all.
_MEASURES = np.hstack(
    [np.eye(BAND_COUNT), -np.eye(BAND_COUNT), np.ones((BAND_COUNT, 1))], dtype=np.float32
)


class _Rest(NamedTuple):
    """The bounds within which a steady sound has not changed."""

    bounds: Floats
    """The most that each of `_MEASURES` may be."""
    until_step: int


class Background:
    def __init__(self) -> None:
        self._recent = np.zeros((_MEMORY_STEPS, BAND_COUNT), np.float32)
        self._ceiling = np.full(BAND_COUNT, np.inf, np.float32)
        self._step = self._woken_step = 0
        self._rest: _Rest | None = None

    def follow(self, levels: Floats) -> tuple[list[bool], Floats]:
        """Take [step, band] in dB. Say of each step if it may be new, and how far it stands out."""
        new: list[bool] = []
        excess = np.zeros(len(levels), np.float32)
        while (first := len(new)) < len(levels):
            period = _FIRST_REVIEW_STEP if self._step < _FIRST_REVIEW_STEP else REVIEW_STEPS
            part = levels[first : first + period - self._step % period]
            unchanged = self._count_unchanged(part)
            if unchanged < len(part):
                above = part[unchanged:] - self._ceiling
                above.sort()
                excess[first + unchanged : first + len(part)] = above[:, -2]
            new += [False] * unchanged + [True] * (len(part) - unchanged)
            place = self._step % _MEMORY_STEPS
            self._recent[place : place + len(part)] = part
            self._step += len(part)
            if self._step % period == 0:
                self._review()
        return new, excess

    def _count_unchanged(self, levels: Floats) -> int:
        if not (rest := self._rest):
            return 0
        outside = levels @ _MEASURES > rest.bounds
        if not np.count_nonzero(outside):
            return len(levels)
        unchanged = int(outside.any(1).argmax())
        self._rest, self._woken_step = None, self._step + unchanged
        return unchanged

    def _review(self) -> None:
        if self._rest:
            if self._step >= self._rest.until_step:
                self._rest, self._woken_step = None, self._step
            return
        ranked = np.sort(self._recent[: self._step], 0)
        low, median = ranked[len(ranked) // 4], ranked[len(ranked) // 2]
        self._ceiling = median + np.maximum(_STANDS_OUT_DB, _STANDS_OUT_RANGES * (median - low))
        settled = self._step >= max(_MEMORY_STEPS, self._woken_step + REVIEW_STEPS)
        if not settled or (ranked[-1] > self._ceiling).any():
            return
        mean, spread = ranked.mean(0), np.maximum(ranked.std(0), _LEAST_SPREAD_DB)
        if spread.max() < _STEADY_DB:
            highest = np.minimum(mean + _ABOVE * spread, self._ceiling)
            bounds = [highest, _BELOW * spread - mean, (mean + _ALL_ABOVE * spread).sum()]
            self._rest = _Rest(np.hstack(bounds), self._step + _LONGEST_REST_STEPS)
