"""What a room and a microphone do to a sound."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from earshot_core.common.audio import SAMPLE_RATE, Floats


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32)


def timeline(seconds: float) -> Floats:
    """The time of each sample."""
    return floats(np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE)


def at_level(samples: Floats, dbfs: float) -> Floats:
    """Scale to this RMS level."""
    return floats(samples * 10 ** (dbfs / 20) / (np.sqrt(np.mean(samples**2)) + 1e-9))


def band_pass(samples: Floats, low_hz: float, high_hz: float, order: int = 2) -> Floats:
    size = _fft_size(len(samples))
    hz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE) + 1
    gain = ((1 + (low_hz / hz) ** (2 * order)) * (1 + (hz / high_hz) ** (2 * order))) ** -0.5
    return floats(np.fft.irfft(np.fft.rfft(samples, size) * gain)[: len(samples)])


def noise(rng: Generator, seconds: float, low_hz: float, high_hz: float, order: int = 2) -> Floats:
    """Band-limited noise with an RMS of 1."""
    white = rng.standard_normal(round(seconds * SAMPLE_RATE), np.float32)
    return at_level(band_pass(white, low_hz, high_hz, order), 0)


def room_tone(rng: Generator, seconds: float, dbfs: float) -> Floats:
    """A rumble, and a microphone's hiss beneath it."""
    rumble = noise(rng, seconds, 30, rng.uniform(100, 1500), order=1)
    return at_level(rumble + rng.uniform(0.05, 0.6) * noise(rng, seconds, 30, 8000), dbfs)


def fan(rng: Generator, seconds: float, dbfs: float) -> Floats:
    """Rushing air, and the hum of the blades."""
    air = noise(rng, seconds, rng.uniform(40, 120), rng.uniform(500, 2000), order=1)
    phase = 2 * np.pi * rng.uniform(50, 240) * timeline(seconds)
    hum = sum(rng.uniform(0, 0.4) / n * np.sin(n * phase) for n in range(1, 5))
    return at_level(floats(air + hum), dbfs)


def tiled_room(rng: Generator) -> Floats:
    """The impulse response of a small, hard room, with the source near or far."""
    decay_s = rng.uniform(0.25, 0.9)
    time = timeline(decay_s)
    bright = noise(rng, decay_s, 1500, 8000) * 10 ** (-3 * time / decay_s / rng.uniform(0.6, 1))
    tail = bright + 0.5 * noise(rng, decay_s, 30, 1500) * 10 ** (-3 * time / decay_s)
    tail[: rng.integers(20, 100)] = 0
    tail[0] = np.linalg.norm(tail) * 10 ** (rng.uniform(-12, 6) / 20)
    return floats(tail)


def reverberate(samples: Floats, response: Floats) -> Floats:
    """Play `samples` in a room. The result is longer by the room's tail."""
    length = len(samples) + len(response) - 1
    size = _fft_size(length)
    return floats(np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[:length])


def change_speed(samples: Floats, speed: float) -> Floats:
    """Play faster or slower, which moves the pitch too."""
    size = _fft_size(len(samples))
    stretched = 256 * max(1, round(size / speed / 256))
    kept = len(samples) * stretched // size
    return floats(np.fft.irfft(np.fft.rfft(samples, size), stretched)[:kept])


def quantise(samples: Floats, bits: int) -> Floats:
    step = (np.abs(samples).max() + 1e-9) / 2 ** (bits - 1)
    return floats(np.round(samples / step) * step)


def _fft_size(length: int) -> int:
    """An even size with small factors only, which keeps the transform fast."""
    unit = 2 ** max(1, length.bit_length() - 3)
    return int(-(-length // unit) * unit)
