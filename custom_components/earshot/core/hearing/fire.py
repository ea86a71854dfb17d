"""Tell a fire, smoke or CO alarm from other beepers, by the model's score or by its rhythm."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ..common.audio import SAMPLE_RATE, Floats
from ..common.sounds import Sound
from . import cadence
from .listener import SoundEvent
from .model import FIRE_ALARM, SoundModel
from .scorer import Steps

_CHECK_SAMPLES = 3 * SAMPLE_RATE
_WINDOW_SAMPLES = cadence.SECONDS * SAMPLE_RATE
_LEAST_BEEPING_S = 4
_SURE = 0.5
# Once it has sounded for longer than a phone rings, only a plain alarm clock is ignored.
_LONG_SAMPLES, _PLAINLY_NOT = 100 * SAMPLE_RATE, 0.15


class _Chunk(NamedTuple):
    samples: Floats
    steps: Steps


class FireAlarmCheck:
    """Audio is held back only around a beep, and only for `cadence.SECONDS`."""

    def __init__(self, model: SoundModel) -> None:
        self._model = model
        self._recent: deque[_Chunk] = deque()
        self._beeping, self._beeped_for = False, 0
        self._since_beep, self._since_check, self._held = _WINDOW_SAMPLES, 0, 0

    def hears_one(self, samples: Floats, steps: Steps, events: list[SoundEvent]) -> bool:
        """Take the next chunk. It is true every few seconds while such an alarm sounds."""
        self._since_beep += len(samples)
        for event in events:
            if event.sound is Sound.ALARM:
                self._beeping, self._since_beep = not event.over, 0
        if not self._beeping and self._since_beep >= _WINDOW_SAMPLES:
            self._recent.clear()
            self._held = self._beeped_for = 0
            return False
        if self._beeping:
            self._beeped_for += len(samples)
        self._recent.append(_Chunk(samples, steps))
        self._held, self._since_check = self._held + len(samples), self._since_check + len(samples)
        while self._held - len(self._recent[0].samples) >= _WINDOW_SAMPLES:
            self._held -= len(self._recent.popleft().samples)
        if self._since_check < _CHECK_SAMPLES:
            return False
        self._since_check = 0
        return self._is_scored_so() or self._has_the_rhythm()

    def _is_scored_so(self) -> bool:
        model, is_long = self._model, self._beeped_for >= _LONG_SAMPLES
        if FIRE_ALARM not in model.outputs:
            return is_long
        column = model.labels.index(Sound.ALARM)
        scores = np.concatenate(
            [s.fire_alarm[s.scores[:, column] >= model.thresholds[column]] for _, s in self._recent]
        )
        beeping_s = scores.size * model.step_samples / SAMPLE_RATE
        return beeping_s >= _LEAST_BEEPING_S and bool(
            scores.mean() >= (_PLAINLY_NOT if is_long else _SURE)
        )

    def _has_the_rhythm(self) -> bool:
        """A CO alarm's pauses are longer than the model's memory."""
        before = np.zeros(max(_WINDOW_SAMPLES - self._held, 0), np.float32)
        return cadence.has_alarm_cadence(np.concatenate([before, *(s for s, _ in self._recent)]))
