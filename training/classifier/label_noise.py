"""Add the errors that the sound model makes on unseen recordings.

Fitting uses the model's own training clips, which score higher than unseen ones. Without this
noise, the classifier would trust every fall and expect every door.
"""

from dataclasses import replace
from random import Random

from earshot_core.common.signature import BAND_COUNT, Signature
from earshot_core.common.sounds import CALLS_FOR_HELP, Sound
from model_tools.simulation.takes import Take, Takes
from model_tools.sound_log import LoggedSound

# The fractions of a room's sources that get a false fall, and that lose their label.
_FALSE_FALL_FRACTION, _UNLABELLED_FRACTION = 0.15, 0.15
_AFFECTED_TAKE_FRACTION = 0.4
_MAX_BRIEF_S = 3
_FALSE_SCORES, _REDUCED_SCORES = (0.36, 0.95), (0.36, 0.85)


def add_label_noise(takes: Takes, rng: Random) -> Takes:
    changed = dict(takes)
    for source, by_background in takes.items():
        draw = rng.random()
        if source == "fall":
            change = _reduce_scores
        elif draw < _FALSE_FALL_FRACTION:
            change = _add_false_fall
        elif draw < _FALSE_FALL_FRACTION + _UNLABELLED_FRACTION:
            change = _remove_labels
        else:
            continue
        changed[source] = {
            name: [change(t, rng) if rng.random() < _AFFECTED_TAKE_FRACTION else t for t in heard]
            for name, heard in by_background.items()
        }
    return changed


def _reduce_scores(take: Take, rng: Random) -> Take:
    score = rng.uniform(*_REDUCED_SCORES)
    return replace(take, sounds=[replace(s, score=min(s.score, score)) for s in take.sounds])


def _add_false_fall(take: Take, rng: Random) -> Take:
    at = rng.uniform(0, take.seconds / 2)
    signature = Signature(tuple(rng.gauss(0, 8) for _ in range(BAND_COUNT)))
    fall = LoggedSound(at, at + 0.5, Sound.FALL, rng.uniform(*_FALSE_SCORES), signature=signature)
    return replace(take, sounds=[*take.sounds, fall])


def _remove_labels(take: Take, rng: Random) -> Take:
    def is_affected(sound: LoggedSound) -> bool:
        return sound.end - sound.start < _MAX_BRIEF_S and sound.label not in CALLS_FOR_HELP

    sounds = [replace(s, label=Sound.OTHER) if is_affected(s) else s for s in take.sounds]
    return replace(take, sounds=sounds)
