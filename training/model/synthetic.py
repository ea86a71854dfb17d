"""Synthesise the sounds that the recordings lack, or have from one corpus only.

A model trained on falls from one corpus learns its floor, microphone and timing.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE, Floats
from model_tools.scenes.acoustics import (
    at_level,
    band_pass,
    change_speed,
    floats,
    noise,
    reverberate,
    timeline,
)
from model_tools.scenes.synthesis import overlay, strike

# The first three formants of "ah", "oh", "uh", "oo", "eh" and a hum.
_VOWELS_HZ = (
    (750, 1200, 2600),
    (520, 880, 2500),
    (600, 1300, 2500),
    (350, 750, 2400),
    (560, 1750, 2550),
    (260, 1100, 2300),
)


def crop_to_impact(samples: Floats, rng: Generator) -> Floats:
    """Keep up to 0.7 s before and 1.4 s after the low-frequency peak, with fades."""
    peak = int(np.abs(band_pass(samples, 40, 400)).argmax())
    before, after = (round(rng.uniform(*s) * SAMPLE_RATE) for s in ((0.12, 0.7), (0.45, 1.4)))
    piece = samples[max(0, peak - before) : peak + after]
    ramp = np.arange(len(piece)) / SAMPLE_RATE
    return floats(piece * np.minimum(1, np.minimum(ramp / 0.03, ramp[::-1] / 0.15)))


def vary_floor(fall: Floats, rng: Generator) -> Floats:
    """Resample and filter, for a lighter or heavier body on a mat or on tiles."""
    fall = change_speed(fall, np.exp(rng.uniform(-0.25, 0.45)))
    if rng.random() < 0.4:
        return band_pass(fall, 20, rng.uniform(300, 2500), order=1)
    return band_pass(fall, rng.uniform(60, 350), 8000, order=int(rng.integers(1, 4)))


def synthesise_fall(impacts: Sequence[Floats], rng: Generator) -> Floats:
    """Mix one to four unevenly spaced impacts with cloth noise. `impacts` may be empty."""

    def synthesise_impact(weight: float) -> Floats:
        if impacts and rng.random() < 0.7:
            real = impacts[int(rng.integers(len(impacts)))]
            first = max(0, int(np.abs(real).argmax()) - 300)
            hit = change_speed(real[first : first + 5000], rng.uniform(0.4, 0.85))
            hit = hit * np.exp(-np.arange(len(hit)) / SAMPLE_RATE / rng.uniform(0.05, 0.25))
            hit = band_pass(floats(hit), 30, rng.uniform(250, 1500), order=1)
        else:
            hit = strike(rng, 40, rng.uniform(120, 600), rng.uniform(0.025, 0.12))
        slap = strike(rng, 200, rng.uniform(900, 5000), rng.uniform(0.01, 0.05))
        return weight * overlay([(0, hit / np.abs(hit).max()), (0, rng.uniform(0, 0.08) * slap)])

    count = rng.choice([1, 2, 3, 4], p=[0.2, 0.35, 0.3, 0.15])
    times = rng.uniform(0.3, 0.8) + np.cumsum([0, *rng.uniform(0.05, 0.45, count - 1)])
    weights = rng.permutation([1, *rng.uniform(0.12, 0.7, count - 1)])
    parts = [(at, synthesise_impact(weight)) for at, weight in zip(times, weights, strict=True)]
    for at, seconds in (0, times[0] + 0.2), (times[0], rng.uniform(0.5, 1.4)):
        if rng.random() < 0.6:
            parts.append((at, synthesise_rustle(rng, seconds) * 10 ** rng.uniform(-2.8, -1.5)))
    return overlay(parts)


def synthesise_rustle(rng: Generator, seconds: float) -> Floats:
    cloth = noise(rng, seconds, rng.uniform(100, 700), rng.uniform(700, 5000), order=1)
    swell = np.abs(noise(rng, seconds, 1, rng.uniform(4, 30))) * np.hanning(len(cloth))
    return floats(cloth * swell)


def add_hall_reverb(samples: Floats, rng: Generator) -> Floats:
    """With probability 0.5, add the reverberation of a corridor."""
    if rng.random() < 0.5:
        return samples
    decay_s = rng.uniform(0.4, 2)
    echo = noise(rng, decay_s, 50, rng.uniform(2000, 8000), order=1) * 10 ** (
        -3 * timeline(decay_s) / decay_s
    )
    return reverberate(samples, floats(echo))[: len(samples)]


def synthesise_groans(rng: Generator) -> Floats:
    """Return one to three long, rough vowels with falling pitch."""
    pitch_hz = np.exp(rng.uniform(np.log(95), np.log(360)))
    lengths = rng.uniform(0.55, 1.7, rng.integers(1, 4))
    starts = np.cumsum([0, *(lengths[:-1] + rng.uniform(0.2, 0.7, len(lengths) - 1))])
    return overlay(
        (at, _synthesise_groan(rng, pitch_hz, s)) for at, s in zip(starts, lengths, strict=True)
    )


def synthesise_sigh(rng: Generator) -> Floats:
    """Return a decaying exhalation, of which at most the start is voiced."""
    seconds = rng.uniform(0.5, 1.6)
    progress = timeline(seconds) / seconds
    breath = noise(rng, seconds, rng.uniform(200, 700), rng.uniform(1200, 4000))
    for formant_hz in _VOWELS_HZ[rng.integers(3)]:
        breath += rng.uniform(0.2, 1.2) * noise(rng, seconds, formant_hz * 0.9, formant_hz * 1.1, 4)
    envelope = np.interp(progress, [0, rng.uniform(0.05, 0.3), 1], [0, 1, 0]) ** rng.uniform(1, 2)
    voice = _synthesise_groan(rng, rng.uniform(95, 260), rng.uniform(0.15, 0.4))
    return overlay([(0, floats(breath * envelope)), (0.03, rng.uniform(0, 1.2) * voice)])


def _synthesise_groan(rng: Generator, pitch_hz: float, seconds: float) -> Floats:
    time = timeline(seconds)
    knots = [0, rng.uniform(0.1, 0.5) * seconds, seconds]
    contour = np.interp(time, knots, rng.uniform([0.85, 1, 0.6], [1.1, 1.4, 1]))
    tremor = rng.uniform(0.003, 0.03) * noise(rng, seconds, 3, 9)
    jitter = rng.uniform(0.002, 0.02) * noise(rng, seconds, 20, 150)
    cycles = np.cumsum(pitch_hz * contour * (1 + tremor + jitter)) / SAMPLE_RATE
    pulses = np.exp(-(cycles % 1) * rng.uniform(6, 25))
    pulses *= 1 - rng.choice([0, rng.uniform(0, 0.6)]) * (cycles.astype(int) % 2)  # a creak
    breath = rng.uniform(0.01, 0.2) * noise(rng, seconds, 400, 5000) * (pulses + 0.1)
    source, size = floats(np.diff(pulses, prepend=1) * 3 + breath), 1 + (pitch_hz > 170) * 0.15

    def filter_as_vowel() -> Floats:
        hz, gain = np.fft.rfftfreq(len(time), 1 / SAMPLE_RATE), np.ones(len(time) // 2 + 1)
        for formant in (*_VOWELS_HZ[rng.integers(len(_VOWELS_HZ))], 3500, 4500):
            ratio = hz / (formant * size * rng.uniform(0.9, 1.1))
            gain /= np.hypot(1 - ratio**2, ratio * rng.uniform(0.12, 0.4))
        # Higher formants hold up the treble, and a low voice has little of it.
        gain = (gain + rng.uniform(0.01, 0.3)) / np.hypot(1, hz / rng.uniform(150, 2000))
        return at_level(floats(np.fft.irfft(np.fft.rfft(source) * gain, len(time))), 0)

    blend = time / seconds * rng.uniform(0, 1)
    swell = np.interp(time / seconds, [0, rng.uniform(0.04, 0.3), 0.7, 1], [0, 1, 0.7, 0])
    return floats((filter_as_vowel() * (1 - blend) + filter_as_vowel() * blend) * swell)
