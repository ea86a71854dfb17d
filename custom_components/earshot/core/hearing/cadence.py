"""Tell a smoke or CO alarm from other beepers by its rhythm."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..common.audio import SAMPLE_RATE, Floats

SECONDS = 12
_FRAME = 320
_HANN = np.hanning(_FRAME).astype(np.float32)
_PITCH_HZ = (400, 4500)
_LIKENESS = 0.7
# Twice the audio's length, so that it can slide along a pattern.
_TIME = np.arange(0, 2 * SECONDS, _FRAME / SAMPLE_RATE)


def has_alarm_cadence(samples: Floats) -> bool:
    """Whether the last `SECONDS` of audio are three long beeps, or four short, over and over."""
    frames = samples[-SECONDS * SAMPLE_RATE :].reshape(-1, _FRAME)
    low, high = (hz * _FRAME // SAMPLE_RATE for hz in _PITCH_HZ)
    spectra = np.abs(np.fft.rfft(frames * _HANN, norm="forward")[:, low:high])
    loudness = spectra[:, spectra.std(0).argmax()]  # at the pitch that comes and goes most
    loudness = np.minimum(loudness, np.quantile(loudness, 0.9))
    loudness -= loudness.mean()
    spectrum = np.fft.rfft(loudness, len(_TIME)).conj()
    alarm, other = (np.fft.irfft(each * spectrum)[:, : len(frames)].max() for each in _patterns())
    return bool(alarm > max(other, _LIKENESS * np.linalg.norm(loudness)))


@cache
def _patterns() -> tuple[NDArray[np.complex128], ...]:
    """The alarms' rhythms at each likely tempo, and those that come nearest to them."""
    beats, periods = np.arange(0.85, 1.16, 0.01)[:, None], np.arange(5.2, 6.3, 0.1)[:, None]
    even, ringing = _TIME % beats < beats / 2, _TIME % periods < 2
    smoke = even & (_TIME % (4 * beats) < 3 * beats)
    co = _TIME % periods < 0.8  # a room's echo runs the four short beeps into one
    return _spectra(np.vstack([smoke, co])), _spectra(np.vstack([even, ringing]))


def _spectra(rhythms: NDArray[np.bool_]) -> NDArray[np.complex128]:
    """Scaled to a length of 1 over `SECONDS`."""
    centred = rhythms - rhythms.mean(1, keepdims=True)
    return np.fft.rfft(centred * np.sqrt(2) / np.linalg.norm(centred, axis=1, keepdims=True))
