"""What the starting model makes of the user's recordings, and of made-up sounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import logit
from tqdm import tqdm

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.sounds import Sound
from earshot_core.hearing.model import SoundModel
from earshot_core.hearing.scorer import Scorer, Steps, joined
from model_tools.scenes import acoustics
from model_tools.scenes.acoustics import floats
from model_tools.scenes.bathroom import LEVELS_DBFS, Bathroom
from model_tools.scenes.clips import Clip
from model_tools.scenes.synthesis import overlay, strike

from ..model.sources import SYNTHETIC, Excerpt, Source, synthesise_sources

_WINDOW_STEPS = 64
_QUIETEST_SHARE = 0.1
_LEAST_CHANCE = 1e-7
_CLATTERS, _CLATTER_S = 75, 4
_LONGEST_TAKE = 60 * SAMPLE_RATE


@dataclass(frozen=True)
class Window:
    """Up to ten seconds of a recording."""

    embeddings: Floats
    """[step, feature]"""
    margins: Floats
    """[step, sound]: by how many log-odds each score is above its threshold."""
    present: NDArray[np.bool_]
    absent: NDArray[np.bool_]


def _listen(model: SoundModel, samples: Floats) -> Steps:
    scorer, step = Scorer(model), model.step_samples
    whole, size = np.pad(samples, (0, -len(samples) % step)), _WINDOW_STEPS * step
    return joined([scorer.feed(whole[at : at + size]) for at in range(0, len(whole), size)])


def windows(model: SoundModel, rows: Sequence[Clip], samples: Floats) -> Iterator[Window]:
    """`rows` label one file. Its labels are taken to be in each window that is not far quieter."""
    steps = _listen(model, samples)
    margins = logit(steps.scores.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)) - logit(model.thresholds)
    present = np.array([any(s == row.label for row in rows) for s in model.labels])
    absent = ~present & ~np.array([any(s in row.maybe for row in rows) for s in model.labels])
    parts = np.array_split(np.arange(len(margins)), -(-len(margins) // _WINDOW_STEPS))
    loudest = max(steps.power[part].mean() for part in parts)
    for part in parts:
        loud = steps.power[part].mean() >= _QUIETEST_SHARE * loudest
        yield Window(steps.embeddings[part], floats(margins[part]), present & loud, absent)


def varied(samples: Floats, rng: Generator) -> Floats:
    """The same sound on another day: nearer or farther, higher or lower, over other noise."""
    if len(samples) > _LONGEST_TAKE:
        first = np.clip(np.abs(samples).argmax() - rng.integers(_LONGEST_TAKE), 0, None)
        samples = samples[first : first + _LONGEST_TAKE]
    own_dbfs = 10 * np.log10(np.mean(samples**2) + 1e-12)
    dbfs = own_dbfs + rng.uniform(-8, 6) if rng.random() < 0.7 else rng.uniform(*LEVELS_DBFS)
    samples = acoustics.change_speed(np.pad(samples, (0, 1600)), np.exp(rng.uniform(-0.1, 0.1)))
    return in_a_room(samples, dbfs, rng, echo=rng.random() < 0.4)


def in_a_room(samples: Floats, dbfs: float, rng: Generator, *, echo: bool) -> Floats:
    bathroom = Bathroom.any(rng, [])
    wet = bathroom.play(samples, dbfs) if echo else acoustics.at_level(samples, dbfs)
    wet = np.pad(wet, (rng.integers(SAMPLE_RATE), rng.integers(SAMPLE_RATE // 2)))
    background = acoustics.fan if rng.random() < 0.3 else acoustics.room_tone
    noise = background(rng, len(wet) / SAMPLE_RATE, dbfs - rng.uniform(15, 45))
    return bathroom.record(wet + noise)


def made_up_sounds(count: int, rng: Generator, doing: str) -> Iterator[Source]:
    """Falls, groans, alarms, water, steps, doors and clatter, about 120 for each of `count`.

    `doing` names the progress bar.
    """
    knocks = frozenset({Sound.KNOCK, Sound.HANDLING, Sound.DOOR, Sound.FOOTSTEPS, Sound.DRIP})
    unnamed = Excerpt(None, knocks, "", SYNTHETIC)
    clatters = ((unnamed, _clatter(rng)) for _ in range(count * _CLATTERS))
    for excerpt, dry in tqdm([*synthesise_sources([], count, rng), *clatters], doing):
        yield excerpt, in_a_room(dry, rng.uniform(*LEVELS_DBFS), rng, echo=rng.random() < 0.6)


def _clatter(rng: Generator) -> Floats:
    """Something is struck up to a dozen times. Or else every impact would become the user's."""

    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    low_hz, decay_s, pace_s = between(40, 3000), between(0.005, 0.2), between(0.08, 1)
    high_hz, unevenness = low_hz * between(1.5, 40), rng.random()
    rings_hz = [between(low_hz, min(high_hz, 7500)) for _ in range(rng.integers(5))]

    def hit() -> Floats:
        noise = strike(rng, low_hz, high_hz * between(0.8, 1.25), decay_s * between(0.7, 1.4))
        time = np.arange(len(noise)) / SAMPLE_RATE
        ring = sum(rng.exponential() * np.sin(2 * np.pi * hz * time) for hz in rings_hz)
        return floats((noise + ring * np.exp(-time / decay_s)) * between(0.3, 1))

    times = (pace_s * (n + unevenness * rng.random()) for n in range(rng.integers(1, 12)))
    return overlay((at, hit()) for at in times if at < _CLATTER_S)
