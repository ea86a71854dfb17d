"""Measure a sound model on clips played one after another in simulated tiled rooms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.common.sounds import NAMED, Sound
from earshot_core.hearing.model import SoundModel
from earshot_core.hearing.scorer import Scorer

from .scenes import acoustics
from .scenes.bathroom import LEVELS_DBFS, ROOM_TONE_DBFS, Bathroom, transmit
from .scenes.clips import WATER, Clip, read_all

_MAX_CLIP_S = 10
_LONGEST_S = _MAX_CLIP_S + 2
_BACKGROUND_BELOW_DB = 10
_FAINTER_DB = 18

Audio = dict[Clip, Floats]
PeakScorer = Callable[[Floats], Floats]
"""Takes the next stretch of one stream; gives its highest score for each `Sound`."""


class Condition(StrEnum):
    QUIET = "quiet"
    FAN = "fan"
    SHOWER = "shower"
    G711 = "g711"
    FAINT = "faint"


@dataclass(frozen=True)
class Trial:
    """Each array is [clip, sound]."""

    peaks: Floats
    present: NDArray[np.bool_]
    absent: NDArray[np.bool_]
    """Not the opposite of `present`: a sound that may be in a clip is neither."""

    def of(self, clips: NDArray[np.bool_]) -> "Trial":
        return Trial(self.peaks[clips], self.present[clips], self.absent[clips])

    def counts(self, thresholds: Floats | float) -> tuple[Floats, Floats, Floats]:
        """Hits, misses and false triggers for each sound."""
        heard = self.peaks >= thresholds
        return (
            acoustics.floats((heard & self.present).sum(0)),
            acoustics.floats((~heard & self.present).sum(0)),
            acoustics.floats((heard & self.absent).sum(0)),
        )


def f1(hits: Floats, misses: Floats, false_triggers: Floats) -> Floats:
    return acoustics.floats(2 * hits / np.maximum(2 * hits + misses + false_triggers, 1e-9))


def read_clips(clips: Sequence[Clip]) -> Audio:
    audio = dict(read_all(clip.path for clip in clips))
    return {clip: audio[clip.path][: _MAX_CLIP_S * SAMPLE_RATE].copy() for clip in clips}


def by_sound(model: SoundModel, values: Floats, missing: float = 0) -> Floats:
    """From the order of the model's labels to that of `Sound`."""
    known = dict(zip(model.labels, values, strict=True))
    return acoustics.floats([known.get(sound, missing) for sound in NAMED])


def peak_scorer(model: SoundModel) -> PeakScorer:
    scorer = Scorer(model)

    def peaks(scene: Floats) -> Floats:
        # In chunks, as a stream comes, since each new length would be laid out afresh.
        chunks = np.split(scene, range(size := 4 * model.step_samples, len(scene), size))
        return by_sound(model, np.concatenate([scorer.feed(each).scores for each in chunks]).max(0))

    return peaks


def run_trial(scorer: PeakScorer, audio: Audio, condition: Condition, seed: int) -> Trial:
    (trial,) = run_trials([scorer], audio, condition, seed)
    return trial


def run_trials(
    scorers: Sequence[PeakScorer], audio: Audio, condition: Condition, seed: int
) -> list[Trial]:
    """Play all clips to each scorer alike, in a random order. Rows follow `audio`."""
    peaks = np.empty((len(scorers), len(audio), len(NAMED)), np.float32)
    for index, scene in play(audio, condition, np.random.default_rng(seed)):
        peaks[:, index] = [scorer(scene) for scorer in scorers]
    present, absent = truth(list(audio))
    absent[:, [sound in played_along(condition) for sound in NAMED]] = False
    return [Trial(each, present, absent) for each in peaks]


def played_along(condition: Condition) -> tuple[Sound, ...]:
    """What may rightly be heard in any clip."""
    return WATER if condition is Condition.SHOWER else ()


def truth(clips: Sequence[Clip]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which sounds are present in each clip, and which are absent."""
    present = np.array([[each == clip.label for each in NAMED] for clip in clips])
    return present, ~present & ~np.array([[each in clip.maybe for each in NAMED] for clip in clips])


def play(audio: Audio, condition: Condition, rng: Generator) -> Iterator[tuple[int, Floats]]:
    """Yield each clip's index, and its sound in a room with the pause that follows it."""
    tone = acoustics.room_tone(rng, _LONGEST_S, ROOM_TONE_DBFS)
    # Drawn in every condition, so that the random numbers after it are the same in all.
    fan = acoustics.noise(rng, _LONGEST_S, 60, 900, order=1)
    backgrounds = [fan] if condition is Condition.FAN else []
    if condition is Condition.SHOWER:
        backgrounds = [samples for clip, samples in audio.items() if clip.label == Sound.SHOWER]
        if not backgrounds:
            raise EarshotError("There is no recording of a shower to play behind the others.")
    clips = list(audio.values())
    for turn, index in enumerate(rng.permutation(len(clips))):
        dry, bathroom, dbfs = clips[index], Bathroom.tiled(rng), rng.uniform(*LEVELS_DBFS)
        length = len(dry) + int(rng.integers(SAMPLE_RATE, 2 * SAMPLE_RATE))
        wet = bathroom.play(dry, dbfs)
        scene = np.pad(wet, (0, length - len(wet))) + tone[:length]
        if backgrounds:
            steady = np.resize(backgrounds[turn % len(backgrounds)], length)
            if condition is Condition.SHOWER:
                steady = bathroom.play(steady, 0)[:length]
            scene += acoustics.at_level(steady, dbfs - _BACKGROUND_BELOW_DB)
        if condition is Condition.G711:
            scene = transmit(scene, "g711")
        if condition is Condition.FAINT:  # and 16 bits leave less of it
            scene = np.round(scene * 10 ** (-_FAINTER_DB / 20) * 2**15) / 2**15
        yield index, scene
