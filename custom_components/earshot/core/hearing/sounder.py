"""Know an electronic sounder without the network: a strong tone that repeats as only a circuit can.

The network misses some makes and rooms altogether, and a fire alarm must not depend on that.
"""

from enum import IntEnum

import numpy as np

from ..common.audio import Floats

_WINDOW_STEPS, _REVIEW_STEPS = 60, 12  # two turns of a smoke alarm's three beeps
_PITCHES = slice(10, None)  # mels from about 400 Hz
_LEAST_PEAK = 0.03
# Shares: of the energy that is in its tone, of the time that it sounds, and of what repeats.
_LEAST_TONE, _LEAST_SOUNDING, _LEAST_REPEATED = 0.2, 0.25, 0.85
_LEAST_CHANGE, _LEAST_GLIDE = 0.1, 0.25
# Clocks and telephones pause, and tunes take longer to come round.
_UNBROKEN, _LONGEST_SWEEP_STEPS = 0.95, 8
_SHORTEST_SWEEP_STEPS = 0.65  # a quicker one is a stuck stream


class Sounder(IntEnum):
    NONE = 0
    BEEPER = 1
    SWEEP = 2
    """Its pitch goes quickly to and fro without a pause, as European fire alarms' does."""


class SounderCheck:
    """Decisions fall on fixed steps, whatever the size of the chunks."""

    def __init__(self, step_size: int, mels: int) -> None:
        self._recent, self._mels = np.zeros((_WINDOW_STEPS, step_size), np.float32), mels
        self._step, self._found = 0, Sounder.NONE

    def follow(self, mel: Floats) -> list[Sounder]:
        """Take [step, frame and mel] of power, and say what sounds at each step."""
        found: list[Sounder] = []
        while len(part := mel[len(found) :][: _REVIEW_STEPS - self._step % _REVIEW_STEPS]):
            place = self._step % _WINDOW_STEPS
            self._recent[place : place + len(part)] = part
            self._step += len(part)
            found += [self._found] * len(part)
            if self._step % _REVIEW_STEPS == 0:
                self._found = self._review()
        return found

    def _review(self) -> Sounder:
        frames = self._recent.reshape(-1, self._mels)
        # Most other sound has no one pitch that stands out all along, and is spared the rest.
        halves = np.ones(len(frames) // 2, np.float32) @ frames.reshape(2, -1, self._mels)
        if halves.min(0)[_PITCHES].max() <= _LEAST_PEAK * halves.sum():
            return Sounder.NONE
        per_step = len(frames) // _WINDOW_STEPS
        return sounder_in(np.roll(frames, -(self._step % _WINDOW_STEPS) * per_step, 0), per_step)


def sounder_in(frames: Floats, frames_per_step: int) -> Sounder:
    pitches = frames[:, _PITCHES]
    power = pitches.sum(1)
    loudest = np.sort(power)[-len(power) // 20]
    sounding = power > loudest / 6
    if sounding.mean() < _LEAST_SOUNDING:
        return Sounder.NONE
    tone = (pitches[:, 1:] + pitches[:, :-1]).max(1)
    if tone[sounding].sum() < _LEAST_TONE * frames[sounding].sum():
        return Sounder.NONE
    if not (period := _period(np.sqrt(pitches))):
        return Sounder.NONE
    # A room rings on at a beep's own pitch, so only a change of pitch counts as unbroken.
    shape = np.sqrt(pitches / (power[:, None] + 1e-12))
    glides = (power > loudest / 30).mean() > _UNBROKEN and shape.var(0).sum() > _LEAST_GLIDE
    quick = (
        _SHORTEST_SWEEP_STEPS * frames_per_step < period <= _LONGEST_SWEEP_STEPS * frames_per_step
    )
    return Sounder.SWEEP if glides and quick else Sounder.BEEPER


def _period(magnitudes: Floats) -> int:
    """In frames, or 0 if it is steady or does not repeat."""
    changes, count = magnitudes - magnitudes.mean(0), len(magnitudes)
    energy = np.square(changes).sum(1).cumsum()
    if energy[-1] < _LEAST_CHANGE * np.square(magnitudes).sum():
        return 0
    spectrum = np.square(np.abs(np.fft.rfft(changes, 2 * count, 0))).sum(1)
    lags = np.arange(1, count // 2)
    overlap = np.sqrt(energy[count - 1 - lags] * (energy[-1] - energy[lags - 1]))
    likeness = np.fft.irfft(spectrum)[lags] / (overlap + 1e-12)
    has_changed = np.minimum.accumulate(likeness) < 0
    repeats = lags[has_changed & (likeness > _LEAST_REPEATED)]
    return int(repeats[0]) if len(repeats) else 0
