"""Limits that apply from the first day, and then adapt within fixed bounds."""

from functools import lru_cache
from heapq import nlargest

from .config import LimitBounds


@lru_cache(maxsize=256)
def compute_limit(examples_s: tuple[float, ...], bounds: LimitBounds) -> float:
    """Raise the limit if three ordinary examples come close to it. Lower it if none does."""
    longest, limit = nlargest(3, examples_s), bounds.initial
    if len(examples_s) >= bounds.min_example_count:
        limit = min(limit, 1.6 * longest[0])
    if len(longest) == 3:
        limit = max(limit, 1.2 * longest[2])
    return min(max(limit, bounds.minimum), bounds.maximum)
