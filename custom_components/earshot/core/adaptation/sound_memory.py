"""The harmless sounds of a room, such as a lid, a creaking door or a towel rail."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from ..common.signature import MAX_MATCH_DISTANCE, Signature
from ..common.sounds import Sound

_MIN_FAMILIAR_VISITS = 3
_MAX_AVERAGED_EXAMPLES = 10
# Each count is for one label, so that frequent sounds cannot evict the impacts.
_MAX_KNOWN_COUNTS = {Sound.FALL: 40, Sound.OTHER: 20}
_MAX_RECENT_COUNTS = {Sound.FALL: 20, Sound.OTHER: 20}
_DEFAULT_MAX_COUNT = 10
_MAX_HEARD_TIMES = 50
_MAX_MARK_OFFSET_S = 5
# Novelty rises from 0 to 1 between these distances.
_MIN_NOVEL_DISTANCE, _MAX_NOVEL_DISTANCE = 0.8 * MAX_MATCH_DISTANCE, 1.3 * MAX_MATCH_DISTANCE


class SoundExample(NamedTuple):
    at: float
    sound: Sound
    signature: Signature


class KnownSound(NamedTuple):
    id: int
    sound: Sound
    signature: Signature
    heard_times: tuple[float, ...] = ()
    """The occurrences that it was learned from."""
    visit_count: int = 0
    is_marked: bool = False
    """A carer said that it was only a noise. That counts as one more example."""

    @property
    def confidence(self) -> float:
        return 1.0 if self.is_marked else min(self.visit_count / _MIN_FAMILIAR_VISITS, 1)

    @property
    def is_familiar(self) -> bool:
        return self.confidence == 1


class SoundMemory(NamedTuple):
    known: tuple[KnownSound, ...] = ()
    recent: tuple[SoundExample, ...] = ()
    """Not yet learned, since their visit may not end well."""
    last_id: int = 0

    def add_recent(self, example: SoundExample) -> "SoundMemory":
        same = [other for other in self.recent if other.sound is example.sound]
        is_full = len(same) >= _MAX_RECENT_COUNTS.get(example.sound, _DEFAULT_MAX_COUNT)
        kept = (other for other in self.recent if not (is_full and other is same[0]))
        return self._replace(recent=(*kept, example))

    def get_recent(self, start_at: float, end_at: float) -> list[SoundExample]:
        return [example for example in self.recent if start_at <= example.at <= end_at]

    def assess_novelty(self, sound: Sound, signature: Signature) -> tuple[float, bool]:
        """Return a score from 0 (well known) to 1 (new), and whether a familiar sound matches."""
        novelty, is_familiar = 1.0, False
        for distance, known in self._find_neighbours(sound, signature, _MAX_NOVEL_DISTANCE):
            similarity = (_MAX_NOVEL_DISTANCE - distance) / (
                _MAX_NOVEL_DISTANCE - _MIN_NOVEL_DISTANCE
            )
            novelty = min(novelty, 1 - known.confidence * min(similarity, 1))
            is_familiar |= known.is_familiar and distance <= MAX_MATCH_DISTANCE
        return novelty, is_familiar

    def learn_visit(
        self, examples: Sequence[SoundExample], started_at: float = inf
    ) -> "SoundMemory":
        """Count each known sound once in the visit, although a check-in may have counted it too."""
        memory, started_at = self, min([started_at, *(example.at for example in examples)])
        for example in sorted(examples, reverse=True):
            known = memory._find_or_create(example)
            if known.heard_times and known.heard_times[-1] >= started_at:
                continue
            example_count = known.visit_count + (2 if known.is_marked else 1)
            weight = 1 / min(example_count, _MAX_AVERAGED_EXAMPLES)
            signature = known.signature.interpolate(example.signature, weight)
            known = known._replace(signature=signature, visit_count=known.visit_count + 1)
            memory = memory._store(known, example.at)
        return memory

    def revert_visit(self, started_at: float) -> "SoundMemory":
        """Take back what check-ins have counted since `started_at`."""
        kept = []
        for known in self.known:
            if known.is_marked or known.heard_times[-1] < started_at:
                kept.append(known)
            elif times := known.heard_times[:-1]:
                kept.append(known._replace(heard_times=times, visit_count=known.visit_count - 1))
        return self._replace(known=tuple(kept))

    def mark_harmless(self, at: float) -> "SoundMemory":
        nearby = self.get_recent(at - _MAX_MARK_OFFSET_S, at + _MAX_MARK_OFFSET_S)
        if not (impacts := [example for example in nearby if example.sound is Sound.FALL]):
            return self
        known = self._find_or_create(min(impacts, key=lambda impact: abs(impact.at - at)))
        return self._store(known._replace(is_marked=True), at)

    def remove(self, known_id: int | None) -> "SoundMemory":
        """Remove one known sound, or all if `known_id` is None."""
        return self._replace(known=tuple(k for k in self.known if known_id not in (None, k.id)))

    def remove_matches(self, examples: Iterable[SoundExample]) -> "SoundMemory":
        ids = {
            known.id
            for _, sound, signature in examples
            for _, known in self._find_neighbours(sound, signature, MAX_MATCH_DISTANCE)
        }
        return self._replace(known=tuple(known for known in self.known if known.id not in ids))

    def unlearn_period(self, start_at: float, end_at: float) -> "SoundMemory":
        """Remove every known sound that was learned from, or matches, a sound in the period."""
        examples = self.get_recent(start_at, end_at)
        kept = tuple(
            known
            for known in self.remove_matches(examples).known
            if not any(start_at <= at <= end_at for at in known.heard_times)
        )
        recent = tuple(example for example in self.recent if example not in examples)
        return SoundMemory(kept, recent, self.last_id)

    def _find_neighbours(
        self, sound: Sound, signature: Signature, max_distance: float
    ) -> list[tuple[float, KnownSound]]:
        candidates = (known for known in self.known if known.sound is sound)
        pairs = ((signature.compute_distance(known.signature), known) for known in candidates)
        return [pair for pair in pairs if pair[0] <= max_distance]

    def _find_or_create(self, example: SoundExample) -> KnownSound:
        matches = self._find_neighbours(example.sound, example.signature, MAX_MATCH_DISTANCE)
        if matches:
            return min(matches)[1]
        return KnownSound(self.last_id + 1, example.sound, example.signature)

    def _store(self, known: KnownSound, heard_at: float) -> "SoundMemory":
        others = [other for other in self.known if other.id != known.id]
        same = [other for other in others if other.sound is known.sound]
        if len(same) >= _MAX_KNOWN_COUNTS.get(known.sound, _DEFAULT_MAX_COUNT):
            others.remove(min(same, key=lambda other: (other.is_familiar, other.heard_times[-1])))
        known = known._replace(heard_times=(*known.heard_times, heard_at)[-_MAX_HEARD_TIMES:])
        last_id = max(self.last_id, known.id)
        return SoundMemory(tuple(sorted([*others, known])), self.recent, last_id)


def select_harmless(examples: Iterable[SoundExample], cried_at: float) -> list[SoundExample]:
    """An impact that a cry follows may be a fall."""
    return [e for e in examples if e.sound is not Sound.FALL or e.at >= cried_at]
