"""Notice audio that flows, and yet could not carry a fall: a loop, a wall of noise, bare hiss."""

import numpy as np

from ..common.audio import SAMPLE_RATE, Floats
from ..common.clock import HOUR, MINUTE
from ..common.faults import Fault

# Under noise at each level, a fall may be lost. A shower or a dryer is that loud for a while.
_DROWNING_DBFS, _LOUD_DBFS = -18, -30
_PATIENCE_S, _PATIENCE_IF_RUNNING_S = (MINUTE, 10 * MINUTE), (10 * MINUTE, 45 * MINUTE)
_LOOP_CHECK_S = 5
_PIECE, _SEARCHED = 4096, 26_624  # in samples, which finds loops of up to 1.25 s
_TELEPHONE_HZ = (200, 3400)  # which every codec keeps
_BAND_HZ = 200
# A codec blurs a loop. A buzz or an alarm repeats too, but the noise behind it does not.
_ALIKE, _EXACT = 0.5, 0.998
_BUZZ_LAGS, _BUZZ_SHARE = slice(40, 400), 0.7  # periods of up to 25 ms
# A very quiet room can sound just the same, but not for longer than a night.
_HISS_S, _HISS_AGAIN_S = 12 * HOUR, 5 * MINUTE


class Monotony:
    """It outlasts a connection, since connecting again seldom mends these."""

    def __init__(self) -> None:
        self._latest = np.zeros(0, np.float32)
        self._unchecked_s = self._drowning_s = self._loud_s = self._unchanged_s = 0.0
        self._likeness, self._buzzes = 0.0, False

    def flaw_in(
        self, samples: Floats, *, stood_out: bool, running: bool, alarm: bool
    ) -> Fault | None:
        """`running` is whether water or a dryer is heard. An `alarm` is loud, and repeats."""
        seconds = len(samples) / SAMPLE_RATE
        self._follow_loop(samples, seconds)
        dbfs = 10 * np.log10(float(samples.var()) + 1e-12)
        self._unchanged_s = 0 if stood_out else self._unchanged_s + seconds
        steady = not (stood_out or alarm)
        self._drowning_s = self._drowning_s + seconds if steady and dbfs > _DROWNING_DBFS else 0
        self._loud_s = self._loud_s + seconds if steady and dbfs > _LOUD_DBFS else 0
        if self._likeness > (_EXACT if alarm or self._buzzes else _ALIKE):
            return Fault.REPEATING
        drowning_s, loud_s = _PATIENCE_IF_RUNNING_S if running else _PATIENCE_S
        return Fault.DROWNED if self._drowning_s > drowning_s or self._loud_s > loud_s else None

    def has_long_been_hiss(self) -> bool:
        """True every few minutes, once nothing whatever has stood out for half a day."""
        if due := self._unchanged_s > _HISS_S:
            self._unchanged_s -= _HISS_AGAIN_S
        return due

    def _follow_loop(self, samples: Floats, seconds: float) -> None:
        self._unchecked_s += seconds
        if self._unchecked_s > _LOOP_CHECK_S:
            self._latest = np.concatenate([self._latest, samples])
        if len(self._latest) >= _PIECE + _SEARCHED:
            alike = likeness(self._latest[: _PIECE + _SEARCHED])
            self._likeness = float(alike[_PIECE:].max())
            self._buzzes = bool(alike[_BUZZ_LAGS].max() > _BUZZ_SHARE * self._likeness)
            self._latest, self._unchecked_s = np.zeros(0, np.float32), 0


def likeness(samples: Floats) -> Floats:
    """How nearly its start comes again after each lag, up to 1. Every band counts alike."""
    spectrum, hz = np.fft.rfft(samples), np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE)
    bands = (hz // _BAND_HZ).astype(int)
    spectrum /= np.sqrt(np.bincount(bands, np.abs(spectrum) ** 2) + 1e-20)[bands]
    spectrum[(hz < _TELEPHONE_HZ[0]) | (hz >= _TELEPHONE_HZ[1])] = 0
    whole = np.fft.irfft(spectrum)[_PIECE // 2 :]  # the filter smears its first moments
    start = whole[:_PIECE]
    products = np.fft.irfft(np.fft.rfft(whole) * np.fft.rfft(start, len(whole)).conj())[:-_PIECE]
    energy = np.square(whole).cumsum()
    scale = np.sqrt((energy[_PIECE:] - energy[:-_PIECE]) * np.square(start).sum())
    return np.asarray(products / (scale + 1e-12), np.float32)
