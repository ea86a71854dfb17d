"""Turn the scores of one stream into sound events."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import compress
from math import inf

import numpy as np

from ..common.audio import SAMPLE_RATE, Floats
from ..common.signature import BAND_COUNT, SIGNED_SOUNDS, Signature
from ..common.sounds import CALLS_FOR_HELP, Sound
from .lessons import TaughtSounds
from .model import SoundModel
from .scorer import Scorer, Steps
from .signatures import HISTORY_STEPS, compute_signature
from .unnamed import Unnamed

# A sound lasts until its score has stayed below the model's release level for this long.
_RELEASE_S = 0.45
# While its level holds, a steady sound is waited for as long as it has lasted, within these bounds.
_PATIENCE_S = {
    Sound.SHOWER: (2, 30),
    Sound.TAP: (1, 30),
    Sound.DRYER_OR_SHAVER: (1, 30),
    Sound.MACHINE: (600, 3600),
}
_STOPPED_DB, _LEVEL_STEPS = 3, 30
# Once water has run this long, a new name needs something new to have been heard as well.
_RUNNING_S, _STOOD_OUT_S = 5, 3
_MAX_LATENCY_STEPS = 4  # from a sound to the model's first score for it
_WATER = (Sound.SHOWER, Sound.TAP)
_FIXTURES = (Sound.TOILET_FLUSH, Sound.TAP)
_NEVER_HELD_BACK = {*CALLS_FOR_HELP, Sound.ALARM, Sound.KNOCK, Sound.SPEECH, Sound.SHOWER}


@dataclass(frozen=True, slots=True)
class SoundEvent:
    """Each sound is reported twice: as it starts, and with its peak score when it is over."""

    sound: Sound
    start: float
    end: float
    score: float
    over: bool = False
    taught: bool = False
    """So far only a lesson has heard it. If the model does too, it is reported once more."""
    confirmed: bool = False
    signature: Signature | None = None
    """Of each of `SIGNED_SOUNDS`, once it is over."""
    level_db: float | None = None
    """The loudest moment of a flush or a tap, by which a fading microphone is noticed."""


@dataclass(slots=True)
class _Sounding:
    sound: Sound
    start: float
    taught: bool
    embedding_sum: Floats
    """Weighted by the score."""
    end: float = 0.0
    peak: float = 0.0
    steps: int = 0
    level_db: float = 0.0
    loudest_db: float = -inf

    def extend(self, end: float, score: float, level_db: float) -> None:
        self.end, self.peak, self.steps = end, max(self.peak, score), self.steps + 1
        self.level_db += (level_db - self.level_db) / min(self.steps, _LEVEL_STEPS)
        self.loudest_db = max(self.loudest_db, level_db)

    def has_stopped(self, now: float, level_db: float) -> bool:
        patience_s = _RELEASE_S
        if (bounds := _PATIENCE_S.get(self.sound)) and level_db > self.level_db - _STOPPED_DB:
            patience_s = min(max(self.end - self.start, bounds[0]), bounds[1])
        return now - self.end >= patience_s

    def event(
        self, *, over: bool = False, confirmed: bool = False, signature: Signature | None = None
    ) -> SoundEvent:
        level_db = round(self.loudest_db, 1) if over and self.sound in _FIXTURES else None
        return SoundEvent(
            self.sound,
            self.start,
            self.end,
            self.peak,
            over,
            self.taught,
            confirmed,
            signature,
            level_db,
        )


class Listener:
    """Times are seconds from the first sample."""

    def __init__(self, model: SoundModel, taught: TaughtSounds | None = None) -> None:
        self._model, self._scorer, self._taught = (
            model,
            Scorer(model),
            taught or TaughtSounds(model),
        )
        self._thresholds: list[float] = model.thresholds.tolist()
        self._samples = self._steps = 0
        self._open: dict[int, _Sounding] = {}
        self._levels: deque[list[float]] = deque(maxlen=HISTORY_STEPS)
        self._unnamed, self._stood_out_at = Unnamed(), -inf
        self._burst_embedding_sum = np.zeros(model.embedding_size, np.float32)
        self.latest: Steps | None = None
        """What the model made of the last chunk, before any lesson."""

    @property
    def sounding(self) -> set[Sound]:
        return {each.sound for each in self._open.values()}

    def feed(self, samples: Floats) -> list[SoundEvent]:
        self._samples += len(samples)
        return self._follow(samples)

    def finish(self) -> list[SoundEvent]:
        """Hear the last part of a step, and end every sound."""
        events = self._follow(np.zeros(-self._samples % self._model.step_samples, np.float32))
        events += map(self._close, list(self._open))
        return events + self._other()

    def _follow(self, samples: Floats) -> list[SoundEvent]:
        self.latest = steps = self._scorer.feed(samples)
        scores, levels = self._taught.correct(steps), steps.levels.tolist()
        excesses, events = steps.excess.tolist(), []
        pending = self._open or self._unnamed.burst
        if not (
            pending
            or max(excesses, default=0) > 0
            or np.count_nonzero(scores >= self._model.releases)
        ):
            self._steps += len(scores)
            self._levels += levels
            return []
        rows = np.where(scores >= self._model.releases, scores, 0).tolist()
        for step in range(len(scores)):
            start = self._seconds(self._steps)
            self._steps += 1
            end = self._seconds(self._steps)
            self._levels.append(levels[step])
            if excesses[step] > 0:
                self._stood_out_at = end
            if self._open or any(rows[step]):
                events += self._name(
                    rows[step], steps.scores[step], steps.embeddings[step], start, end
                )
            if excesses[step] > 0 or self._unnamed.burst:
                self._burst_embedding_sum += steps.embeddings[step]
                events += self._follow_unnamed(start, end, excesses[step])
        return events

    def _seconds(self, steps: int) -> float:
        return min(steps * self._model.step_samples, self._samples) / SAMPLE_RATE

    def _name(
        self, row: list[float], own: Floats, embedding: Floats, start: float, end: float
    ) -> list[SoundEvent]:
        """`own` is the model's scores, and `row` those after lessons, or 0 if below release."""
        events, level_db = [], sum(self._levels[-1]) / BAND_COUNT
        for index, score in compress(enumerate(row), row):
            sound, threshold = self._model.labels[index], self._thresholds[index]
            if known := self._open.get(index):
                # After a gap, water needs a full score, or faint blips would keep it running.
                if score < threshold and start - known.end >= _RELEASE_S and sound in _WATER:
                    continue
                known.extend(end, score, level_db)
                if known.taught and own[index] >= threshold:
                    known.taught = False
                    events.append(known.event(confirmed=True))
            elif score >= threshold and not self._is_only_the_water(sound, end):
                is_taught = bool(own[index] < threshold)
                known = _Sounding(sound, start, is_taught, np.zeros_like(embedding))
                self._open[index] = known
                known.extend(end, score, level_db)
                events.append(known.event())
            if known and sound in SIGNED_SOUNDS:
                known.embedding_sum += score * embedding
        stopped = [i for i, s in self._open.items() if s.end < end and s.has_stopped(end, level_db)]
        return events + [self._close(index) for index in stopped]

    def _is_only_the_water(self, sound: Sound, now: float) -> bool:
        if sound in _NEVER_HELD_BACK or now - self._stood_out_at < _STOOD_OUT_S:
            return False
        return any(s.sound in _WATER and now - s.start > _RUNNING_S for s in self._open.values())

    def _follow_unnamed(self, start: float, end: float, excess_db: float) -> list[SoundEvent]:
        """A steady sound explains its own start, and nothing that stands out from it later."""
        burst = self._unnamed.burst
        since = burst.start if burst else start
        named = bool(burst and burst.named) or any(
            each.sound not in _PATIENCE_S or each.start >= since for each in self._open.values()
        )
        self._unnamed.follow(start, end, excess_db, named=named)
        if not self._unnamed.is_over(end):
            return []
        return self._other()

    def _other(self) -> list[SoundEvent]:
        embedding_sum = self._burst_embedding_sum
        self._burst_embedding_sum = np.zeros_like(embedding_sum)
        if not (burst := self._unnamed.finish()):
            return []
        event = SoundEvent(Sound.OTHER, burst.start, burst.end, burst.score)
        signature = self._compute_signature(burst.start, embedding_sum)
        return [event, replace(event, over=True, signature=signature)]  # known only when over

    def _close(self, index: int) -> SoundEvent:
        sounding = self._open.pop(index)
        if sounding.sound not in SIGNED_SOUNDS:
            return sounding.event(over=True)
        signature = self._compute_signature(sounding.start, sounding.embedding_sum)
        return sounding.event(over=True, signature=signature)

    def _compute_signature(self, start: float, embedding_sum: Floats) -> Signature:
        first_step = round(start * SAMPLE_RATE / self._model.step_samples) - _MAX_LATENCY_STEPS
        step_count = self._steps - first_step
        return compute_signature(self._levels, step_count, embedding_sum, self._model.checksum)
