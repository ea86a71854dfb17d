"""Fire alarms and alarm clocks made from sine waves, different at every call."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE, Floats

from .acoustics import at_level, band_pass, floats, noise, timeline

Pattern = Callable[[Generator, Floats], Floats]
"""Gives the sound at each of some times."""


def _tone(rng: Generator, hz: Floats, brightness: float) -> Floats:
    """Each harmonic is `brightness` times as strong as the last, give or take."""
    cycles = np.cumsum(hz, dtype=np.float64) / SAMPLE_RATE
    phase, tone = floats(2 * np.pi * (cycles % 1)), np.zeros_like(hz)
    for number in range(1, 31, rng.choice([1, 2])):
        gain = brightness ** (number - 1) * rng.lognormal(0, 0.6)
        tone += np.where(number * hz < 7800, np.float32(gain) * np.sin(number * phase), 0)
    return at_level(tone, 0)


def _piezo(rng: Generator, time: Floats) -> Floats:
    warble = rng.choice([0, 0, 0.06]) * (time * rng.uniform(20, 60) % 1)
    return _tone(rng, floats(rng.uniform(2600, 3700) * (1 + warble)), rng.uniform(0.03, 0.4))


def _horn(rng: Generator, time: Floats) -> Floats:
    """A buzzing plate, or a speaker that imitates one."""
    hz, seconds = np.exp(rng.uniform(np.log(80), np.log(800))), len(time) / SAMPLE_RATE
    unsteady = hz * (1 + rng.choice([0, 0.01, 0.04]) * noise(rng, seconds, 5, 200))
    buzz = np.diff(np.floor(np.cumsum(unsteady, dtype=np.float64) / SAMPLE_RATE), prepend=0)
    return _through_a_speaker(rng, floats(buzz - buzz.mean()), rng.uniform(900, 3400))


def _through_a_speaker(rng: Generator, samples: Floats, centre_hz: float) -> Floats:
    """A small one rings at a few pitches, and is driven hard."""
    samples = band_pass(samples, centre_hz / 2.5, centre_hz * 2.5)
    hz = np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE)
    peaks = centre_hz * np.array([1, *rng.uniform(0.4, 2.5, 3)])
    gains = [rng.uniform(3, 30), *rng.uniform(0, 6, 3)]
    ringing = sum(
        gain / np.hypot(1, (hz - peak) / rng.uniform(40, 250))
        for peak, gain in zip(peaks, gains, strict=True)
    )
    rung = at_level(floats(np.fft.irfft(np.fft.rfft(samples) * (1 + ringing), len(samples))), 0)
    return floats(np.tanh(rung * rng.uniform(0.1, 2)))


def _low_tone(rng: Generator, time: Floats) -> Floats:
    hz = rng.choice([520, 660, 800, 970]) * rng.uniform(0.95, 1.05)
    return _tone(rng, np.full_like(time, hz), rng.uniform(0.3, 0.9))


def _any_sounder(rng: Generator, time: Floats) -> Floats:
    return (_piezo, _piezo, _horn, _horn, _low_tone)[rng.integers(5)](rng, time)


def _three_beeps(rng: Generator, time: Floats) -> Floats:
    beats = time / rng.uniform(0.85, 1.15)
    return _any_sounder(rng, time) * ((beats % 1 < rng.uniform(0.45, 0.7)) & (beats % 4 < 3))


def _four_pips(rng: Generator, time: Floats) -> Floats:
    return _piezo(rng, time) * ((time % rng.uniform(5.4, 6) < 0.8) & (time % 0.2 < 0.1))


def _even_beeps(rng: Generator, time: Floats) -> Floats:
    tone = _piezo(rng, time)
    return np.where(time * rng.uniform(1, 7) % 1 < rng.uniform(0.5, 0.8), tone, 0)


def _march_time(rng: Generator, time: Floats) -> Floats:
    beats = time * rng.uniform(0.8, 2.2)
    sounding = (beats % 1 < rng.uniform(0.5, 0.7)) & (beats % 6 < rng.choice([4, 6, 6]))
    return floats(_horn(rng, time) * sounding)


def _sweep(from_hz: float, to_hz: float, per_s: float, rng: Generator, time: Floats) -> Floats:
    turn = time * per_s * rng.uniform(0.8, 1.25) % 1
    if per_s > 1 and rng.random() < 0.4:  # up and down again
        turn = 2 * np.abs(turn - 0.5)
    hz = floats(
        (from_hz + (to_hz - from_hz) * turn ** rng.uniform(0.6, 1.1)) * rng.uniform(0.8, 1.1)
    )
    sounding = turn < (0.88 if per_s < 0.6 else 2)  # a slow whoop pauses
    tone = _tone(rng, hz, rng.uniform(0.3, 0.95))
    if rng.random() < 0.5:
        tone = _through_a_speaker(rng, tone, max(from_hz, to_hz) * rng.uniform(0.8, 2.5))
    return tone * floats(sounding)


def _two_tones(hz: tuple[float, float], share: float, rng: Generator, time: Floats) -> Floats:
    first = time * rng.choice([1, 2, 2]) % 1 < share
    return _tone(rng, floats(np.where(first, *hz) * rng.uniform(0.93, 1.07)), rng.uniform(0.3, 0.9))


FIRE_ALARMS: dict[str, Pattern] = {
    "three beeps (ISO 8201)": _three_beeps,
    "four pips (carbon monoxide)": _four_pips,
    "even beeps": _even_beeps,
    "march time": _march_time,
    "continuous horn": _horn,
    "continuous tone": _any_sounder,
    "slow whoop (NEN 2575)": partial(_sweep, 500, 1200, 0.25),
    "quick whoop": partial(_sweep, 450, 1200, 0.45),
    "falling sweep (DIN 33404)": partial(_sweep, 1200, 500, 1),
    "slow sweep (BS 5839)": partial(_sweep, 800, 970, 1),
    "fast sweep (BS 5839)": partial(_sweep, 800, 970, 7),
    "high sweep": partial(_sweep, 2400, 3000, 4),
    "two tones (BS 5839)": partial(_two_tones, (800, 970), 0.5),
    "two tones (NF S 32-001)": partial(_two_tones, (554, 440), 0.2),
}


def _clock_bursts(rng: Generator, time: Floats) -> Floats:
    """A few pips, about every second."""
    hz = rng.choice([2048, 4096, rng.uniform(800, 4200)])
    pips = time % rng.uniform(0.8, 1.5) / rng.uniform(0.1, 0.15)
    sounding = (pips % 1 < 0.55) & (pips < rng.choice([1, 2, 3, 4, 4, 4]))
    return _tone(rng, np.full_like(time, hz), rng.uniform(0.05, 0.6)) * floats(sounding)


def _clock_radio(rng: Generator, time: Floats) -> Floats:
    tone = _tone(rng, np.full_like(time, rng.uniform(400, 2200)), rng.uniform(0.2, 0.9))
    return np.where(time * rng.uniform(0.9, 2.5) % 1 < rng.uniform(0.3, 0.6), tone, 0)


ALARM_CLOCKS: dict[str, Pattern] = {"bursts of pips": _clock_bursts, "clock radio": _clock_radio}


def sound(pattern: Pattern, rng: Generator, seconds: float) -> Floats:
    return at_level(pattern(rng, timeline(seconds)), 0)
