"""What distinguishes one object's sound from another's.

A signature is an average over the whole sound, so no speech can be recovered from it.
"""

from math import dist, hypot, sqrt
from typing import NamedTuple

from .sounds import Sound

SIGNED_SOUNDS = (Sound.FALL, Sound.HELP, Sound.DISTRESS, Sound.KNOCK, Sound.OTHER)
BAND_COUNT, MAX_EMBEDDING_SIZE = 16, 32
MAX_MATCH_DISTANCE = 1.0
# The overall level counts for less than the spectrum, since a lid is not always dropped alike.
_OVERALL_LEVEL_WEIGHT = 0.3
# Each of these alone is a distance of 1. `scripts/train measure` reports how many falls match.
_LEVEL_SCALE_DB, _EMBEDDING_SCALE, _LEVEL_ONLY_SCALE_DB = 5.0, 0.75, 2.3


class Signature(NamedTuple):
    levels_db: tuple[float, ...]
    """The energy in each of `BAND_COUNT` bands."""
    embedding: tuple[float, ...] = ()
    """Of length 1 when it is heard, or empty if it is unknown."""
    model: str = ""
    """Identifies the sound model that made `embedding`."""

    def is_comparable(self, other: "Signature") -> bool:
        return self.model == other.model and 0 < len(self.embedding) == len(other.embedding)

    def compute_distance(self, other: "Signature") -> float:
        """Only the levels count if the embeddings are not comparable."""
        mean_db = (sum(self.levels_db) - sum(other.levels_db)) / BAND_COUNT
        mean_square = dist(self.levels_db, other.levels_db) ** 2 / BAND_COUNT
        distance_db = sqrt(max(mean_square - (1 - _OVERALL_LEVEL_WEIGHT**2) * mean_db**2, 0))
        if not self.is_comparable(other):
            return distance_db / _LEVEL_ONLY_SCALE_DB
        embedding_distance = dist(self.embedding, other.embedding)
        return hypot(distance_db / _LEVEL_SCALE_DB, embedding_distance / _EMBEDDING_SCALE)

    def interpolate(self, other: "Signature", weight: float) -> "Signature":
        """Move towards `other`, whose embedding replaces one that is not comparable."""
        levels_db = _interpolate(self.levels_db, other.levels_db, weight, 1)
        if self.is_comparable(other):
            embedding = _interpolate(self.embedding, other.embedding, weight, 2)
            return Signature(levels_db, embedding, self.model)
        return (other if other.embedding else self)._replace(levels_db=levels_db)


def _interpolate(
    start: tuple[float, ...], end: tuple[float, ...], weight: float, digits: int
) -> tuple[float, ...]:
    return tuple(round(a + (b - a) * weight, digits) for a, b in zip(start, end, strict=True))
