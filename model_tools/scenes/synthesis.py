"""Bathroom sounds made from noise and sine waves, different at every call.

They widen thin classes in training and let the demo run without recordings. No accuracy
figure rests on them.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.sounds import Sound

from .acoustics import at_level, floats, noise, timeline


def overlay(parts: Iterable[tuple[float, Floats]]) -> Floats:
    """Add sounds together, each starting at its own second."""
    placed = [(round(start * SAMPLE_RATE), part) for start, part in parts]
    mix = np.zeros(max(first + len(part) for first, part in placed), np.float32)
    for first, part in placed:
        mix[first : first + len(part)] += part
    return mix


def as_heard(label: str | None, recorded: Floats, rng: Generator) -> Floats:
    """Make a few paces of a single recorded step. Any other recording is complete."""
    if label != Sound.FOOTSTEPS or len(recorded) >= SAMPLE_RATE:
        return recorded
    pace_s = rng.uniform(0.45, 0.8)
    return overlay((n * pace_s, rng.uniform(0.5, 1) * recorded) for n in range(4))


def strike(rng: Generator, low_hz: float, high_hz: float, decay_s: float) -> Floats:
    seconds = 6 * decay_s
    return floats(noise(rng, seconds, low_hz, high_hz) * np.exp(-timeline(seconds) / decay_s))


def _bubbles(rng: Generator, seconds: float, per_s: float, low_hz: float, high_hz: float) -> Floats:
    """Each is a damped tone that rises as the bubble nears the surface."""

    def bubble() -> Floats:
        hz = np.exp(rng.uniform(np.log(low_hz), np.log(high_hz)))
        cycles = timeline(40 / hz) * hz
        tone = np.sin(2 * np.pi * cycles * (1 + cycles / 300))
        return floats(rng.exponential() * tone * np.exp(-cycles / 8))

    starts = rng.uniform(0, seconds, round(seconds * per_s))
    cloud = overlay([(0, 0 * timeline(seconds)), *((start, bubble()) for start in starts)])
    return at_level(cloud[: round(seconds * SAMPLE_RATE)], 0)


def _fall(rng: Generator) -> Floats:
    def thud(weight: float) -> Floats:
        body = strike(rng, 35, rng.uniform(130, 320), rng.uniform(0.09, 0.17))
        slap = strike(rng, 200, rng.uniform(900, 3000), rng.uniform(0.04, 0.08))
        return weight * overlay([(0, body), (0, rng.uniform(0.1, 0.3) * slap)])

    slide = noise(rng, 0.5, 300, 4000, order=1) * timeline(0.5) * rng.uniform(0.01, 0.06)
    limbs = 0.5 + np.cumsum(rng.uniform(0.08, 0.3, rng.integers(2, 4)))
    return overlay(
        [(0, slide), (0.5, thud(1)), *((t, thud(rng.uniform(0.15, 0.5))) for t in limbs)]
    )


def _door(rng: Generator) -> Floats:
    def latch() -> Floats:
        hz = rng.uniform(1200, 3500)
        return strike(rng, hz, 1.5 * hz, rng.uniform(0.006, 0.02))

    seconds = rng.uniform(0.5, 1.1)
    hinge_hz = np.interp(timeline(seconds), [0, seconds / 2, seconds], rng.uniform(250, 700, 3))
    creak = (np.cumsum(hinge_hz) / SAMPLE_RATE % 1 - 0.5) * np.hanning(len(hinge_hz))
    panel = strike(rng, 90, rng.uniform(500, 1200), rng.uniform(0.03, 0.06))
    swing = (0.15, floats(rng.uniform(0.1, 0.5) * creak))
    return overlay([(0, 0.5 * latch()), swing, (seconds + 0.2, panel), (seconds + 0.24, latch())])


def _footsteps(rng: Generator) -> Floats:
    heel_hz, pace_s = rng.uniform(400, 1500), rng.uniform(0.45, 0.75)

    def step() -> Floats:
        heel, toe = strike(rng, 80, heel_hz, 0.02), strike(rng, 600, 3 * heel_hz, 0.015)
        return rng.uniform(0.6, 1) * overlay([(0, heel), (rng.uniform(0.05, 0.11), 0.35 * toe)])

    return overlay((n * pace_s + rng.uniform(0, 0.04), step()) for n in range(rng.integers(5, 8)))


def _tap(rng: Generator) -> Floats:
    hiss = noise(rng, 5, rng.uniform(300, 900), rng.uniform(3000, 7000), order=1)
    return rng.uniform(0.5, 1) * hiss + _bubbles(rng, 5, rng.uniform(80, 250), 500, 4000)


def _shower(rng: Generator) -> Floats:
    patter = noise(rng, 5, rng.uniform(600, 1800), 8000, order=1) * np.abs(noise(rng, 5, 5, 150))
    return floats(patter + rng.uniform(0.4, 0.9) * _bubbles(rng, 5, 600, 1500, 6500))


def _flush(rng: Generator) -> Floats:
    swell = np.interp(timeline(5), [0, rng.uniform(0.3, 0.8), 3, 5], [0, 1, 0.8, 0.15])
    rush = noise(rng, 5, rng.uniform(120, 300), rng.uniform(1500, 3500), order=1)
    water = rush * (1 + 0.3 * noise(rng, 5, 1, 10)) + 0.6 * _bubbles(rng, 5, 90, 150, 1200)
    return overlay([(0, strike(rng, 400, 3000, 0.02)), (0.15, floats(water * swell))])


def _dryer_or_shaver(rng: Generator) -> Floats:
    is_dryer = rng.random() < 0.5
    hz = rng.uniform(500, 1400) if is_dryer else rng.uniform(90, 220)
    phase = 2 * np.pi * np.cumsum(hz * (1 + 0.003 * noise(rng, 4, 1, 4))) / SAMPLE_RATE
    motor = sum(rng.exponential() * np.sin(n * phase) for n in range(1, int(7000 / hz)))
    air = noise(rng, 4, 200, rng.uniform(2500, 7000), order=1)
    return at_level(floats(motor), -8 if is_dryer else 10) + air


def _alarm(rng: Generator) -> Floats:
    """The three long beeps of a smoke alarm, or the four short ones of a CO alarm."""
    count, seconds = (3, 0.5) if rng.random() < 0.7 else (4, 0.1)
    hz = rng.uniform(2700, 3600) if rng.random() < 0.8 else 520
    phase = 2 * np.pi * hz * timeline(seconds)
    beep = floats(sum(np.sin(n * phase) / n for n in range(1, int(8000 / hz) + 1, 2)))
    return overlay((2 * seconds * n, beep) for n in range(count))


SYNTHESISERS: dict[Sound, Callable[[Generator], Floats]] = {
    Sound.FALL: _fall,
    Sound.DOOR: _door,
    Sound.FOOTSTEPS: _footsteps,
    Sound.TAP: _tap,
    Sound.SHOWER: _shower,
    Sound.TOILET_FLUSH: _flush,
    Sound.DRYER_OR_SHAVER: _dryer_or_shaver,
    Sound.ALARM: _alarm,
}
