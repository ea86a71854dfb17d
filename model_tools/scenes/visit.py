"""A short bathroom scene, from recordings or from synthesis."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.common.sounds import Sound

from .bathroom import Bathroom
from .clips import load_clips
from .synthesis import SYNTHESISERS

ENDS_IN_A_FALL = (Sound.DOOR, Sound.FOOTSTEPS, Sound.TOILET_FLUSH, Sound.TAP, Sound.FALL)
_LEVEL_DBFS = -26
_PAUSE_S = 2
_USUAL_CLIP_S = 5


def recorded(folder: Path, sounds: Sequence[Sound]) -> list[Floats]:
    """For each sound, the `dev` clip that is nearest five seconds long; of equals, the last."""
    clips = load_clips(folder, "dev")
    clips.sort(key=lambda clip: -abs((clip.seconds or 0) - _USUAL_CLIP_S))
    best = {clip.label: clip for clip in clips}
    if missing := set(sounds) - best.keys():
        raise EarshotError(f"{folder} has no `dev` recording of: {', '.join(sorted(missing))}.")
    return [best[sound].read() for sound in sounds]


def synthesised(sounds: Sequence[Sound], rng: Generator) -> list[Floats]:
    return [SYNTHESISERS[sound](rng) for sound in sounds]


def in_a_bathroom(parts: Iterable[Floats], rng: Generator) -> Floats:
    """One after another in the same room, with a pause after each."""
    bathroom, pause = Bathroom.tiled(rng), np.zeros(_PAUSE_S * SAMPLE_RATE, np.float32)
    heard = (bathroom.play(part, _LEVEL_DBFS) for part in parts)
    return np.concatenate([piece for part in heard for piece in (part, pause)])
