"""Stretches of time."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from math import inf
from random import Random

Span = tuple[float, float]


class Spans:
    """In order, with those that overlap joined."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self._spans: list[Span] = []
        for start, end in sorted(spans):
            if self._spans and start <= self._spans[-1][1]:
                self._spans[-1] = self._spans[-1][0], max(self._spans[-1][1], end)
            elif end > start:
                self._spans.append((start, end))

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans)

    def __contains__(self, moment: float) -> bool:
        index = bisect_right(self._spans, (moment, inf))
        return index > 0 and moment < self._spans[index - 1][1]


def draw_poisson_times(rng: Random, start: float, end: float, every_s: float) -> Iterator[float]:
    while (start := start + rng.expovariate(1 / every_s)) < end:
        yield start
