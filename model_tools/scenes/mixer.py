"""Mix clips into bathroom scenes, in which the time of every sound is known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.sounds import Sound

from ..annotations import Event, merged
from . import acoustics
from .bathroom import LEVELS_DBFS, Bathroom
from .clips import Clip
from .synthesis import as_heard

_FRAME_S = 0.02
_FRAME = round(_FRAME_S * SAMPLE_RATE)
_ONCE_AMID_NOISE = (Sound.FALL, Sound.HELP)
_SHORTEST_S = 0.25
_SHORTEST_PAUSE_S = 0.5
_WATER = (Sound.SHOWER, Sound.TAP)
_SECONDS_PER_SOUND = 2.5
_SHARE_OF_OTHER_SOUNDS = 0.25


@dataclass
class Scene:
    samples: Floats
    events: list[Event] = field(default_factory=list)
    maybe: set[str] = field(default_factory=set)
    """Sounds that may be in it, besides the events."""


class SceneMixer:
    """Each of `classes` is drawn equally often. Any other clip is there to distract."""

    def __init__(
        self, audio: Mapping[Clip, Floats], classes: Sequence[str], rooms: list[Floats]
    ) -> None:
        self._audio, self._rooms = audio, rooms
        self._pools: dict[str | None, list[Clip]] = {}
        for clip in audio:
            self._pools.setdefault(clip.label if clip.label in classes else None, []).append(clip)
        self._chances = {
            label: by_group([clip.group for clip in clips]) for label, clips in self._pools.items()
        }
        self._wanted = [label for label in classes if label in self._pools]
        self._water = [clip for clip in audio if clip.label in _WATER]

    def scene(self, rng: Generator, seconds: float, fan_below_db: float | None = None) -> Scene:
        """One seed gives the same scene with any fan. Without one given, a third have a fan."""
        bathroom, level = Bathroom.any(rng, self._rooms), rng.uniform(*LEVELS_DBFS)
        scene = Scene(acoustics.room_tone(rng, seconds, level - rng.uniform(20, 45)))
        for _ in range(max(1, rng.poisson(seconds / _SECONDS_PER_SOUND))):
            clip = self._draw(rng)
            dry = self._excerpt(clip, rng, len(scene.samples))
            first = int(rng.integers(len(scene.samples) - len(dry) + 1))
            _add(
                scene,
                clip,
                bathroom.play(dry, level + rng.uniform(-6, 6)),
                first,
                audible(dry, clip.label),
            )
        if self._water and rng.random() < 0.15:
            clip = self._water[rng.integers(len(self._water))]
            dry = np.resize(trimmed(acoustics.floats(self._audio[clip])), len(scene.samples))
            _add(scene, clip, bathroom.play(dry, level - rng.uniform(5, 20)), 0, [(0, seconds)])
        by_chance = rng.uniform(3, 20) if rng.random() < 1 / 3 else np.inf
        if (below_db := by_chance if fan_below_db is None else fan_below_db) < np.inf:
            scene.samples += acoustics.fan(rng, seconds, level - below_db)
            scene.events.append(Event(Sound.MACHINE, 0, seconds))
        return replace(scene, samples=bathroom.record(scene.samples), events=merged(scene.events))

    def _draw(self, rng: Generator) -> Clip:
        other = None in self._pools and (not self._wanted or rng.random() < _SHARE_OF_OTHER_SOUNDS)
        label = None if other else self._wanted[rng.integers(len(self._wanted))]
        return self._pools[label][rng.choice(len(self._pools[label]), p=self._chances[label])]

    def _excerpt(self, clip: Clip, rng: Generator, longest: int) -> Floats:
        """A stretch around a loud moment, so that it surely holds the sound."""
        dry = as_heard(clip.label, trimmed(acoustics.floats(self._audio[clip])), rng)
        dry = acoustics.change_speed(dry, np.exp(rng.uniform(-0.1, 0.1)))
        length = min(len(dry), round(rng.uniform(0.4, 1) * longest))
        energy = np.cumsum(dry.astype(np.float64) ** 2)
        loud = np.searchsorted(energy, rng.random() * energy[-1])
        first = np.clip(loud - round(rng.uniform(0.2, 0.6) * length), 0, len(dry) - length)
        return dry[first : first + length]


def _add(
    scene: Scene, clip: Clip, wet: Floats, first: int, times: Sequence[tuple[float, float]]
) -> None:
    heard = wet[: len(scene.samples) - first]
    scene.samples[first : first + len(heard)] += heard
    scene.maybe |= clip.maybe
    start, end = first / SAMPLE_RATE, len(scene.samples) / SAMPLE_RATE
    if clip.label:
        scene.events += [Event(clip.label, start + on, min(start + off, end)) for on, off in times]


def by_group(groups: Sequence[str]) -> list[float]:
    """Chances that favour variety: many clips of one recording count for less than their number."""
    sizes = Counter(groups)
    weights = np.array([sizes[group] ** -0.4 for group in groups])
    return list(weights / weights.sum())


def trimmed(samples: Floats) -> Floats:
    """Drop the silence that pads many clips."""
    loud = np.flatnonzero(np.abs(samples) >= np.abs(samples).max() / 300)
    return samples[max(0, loud[0] - _FRAME) : loud[-1] + _FRAME]


def audible(dry: Floats, label: str | None) -> list[tuple[float, float]]:
    """The seconds at which a clip's own sound starts and stops, judged by its energy."""
    frames = (np.pad(dry, (0, -len(dry) % _FRAME)).reshape(-1, _FRAME) ** 2).mean(1)
    power = np.convolve(frames, np.ones(5))[2:-2]  # so that a click does not set the peak
    # Near the peak, and 10 dB above the clip's own noise unless it is all one noise.
    faintest = power.max() / (8 if label in _ONCE_AMID_NOISE else 100)
    bar = np.clip(10 * np.quantile(power, 0.1), faintest, max(faintest, power.max() / 12))
    loud = np.flatnonzero(power >= bar)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) * _FRAME_S > _SHORTEST_PAUSE_S) + 1)
    energies = np.array([power[run].sum() for run in runs])
    least = energies.max() / (1 if label in _ONCE_AMID_NOISE else 20)
    return [
        (onset := float(run[0] * _FRAME_S), max(float(run[-1] * _FRAME_S), onset + _SHORTEST_S))
        for run, energy in zip(runs, energies, strict=True)
        if energy >= least
    ]
