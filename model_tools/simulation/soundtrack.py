"""What the sound model reports of a household, pieced together from its room's takes."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np

from earshot_core.common.signature import Signature

from ..sound_log import LoggedSound
from .household import Household
from .person import Cue
from .spans import Spans, draw_poisson_times
from .takes import FIXTURES, Background, Take, Takes
from .traits import Quirk, draw_log_uniform

_MISTAKEN_FOR = ("steps", "handling", "splash", "groan", "cough", "dropped", "knock", "speech")
# At a scale of 1, this noise moves a signature by about the distance at which it stops matching.
_LEVEL_NOISE_DB, _EMBEDDING_NOISE = 3.6, 0.1
# Other takes of one real object match about two times in three, and so do a fixture's here.
_FIXTURE_NOISE, _OTHER_NOISE, _NOISE_SIGMA = 0.6, 1.8, 0.45
_RELEASE_S = 0.45  # as in the listener: a sound that starts again this soon has not stopped


def soundtrack(household: Household, takes: Takes, rng: Random) -> list[LoggedSound]:
    cues = [*household.cues, *(cue for scene in household.scenes for cue in scene.cues)]
    shower = Spans((cue.start, cue.end) for cue in cues if cue.source == "shower" and cue.end)
    if Quirk.MISHEARD_SHOWER in household.quirks:
        cues = _misheard(cues, shower, rng)
    sounds: list[LoggedSound] = []
    for cue in cues:
        heard = takes[cue.source]
        if cue.end is not None:
            steady = _steady(cue, cue.end, heard[Background.QUIET][0], rng)
            # A shower drowns other steady sounds.
            sounds += (s for s in steady if cue.source == "shower" or s.start not in shower)
            continue
        if cue.start in shower:
            choices = heard.get(Background.SHOWER)
        else:
            under = Background.FAN if cue.start in household.fan else Background.QUIET
            choices = heard.get(under, heard[Background.QUIET])
        if choices:
            sounds += (_repeat_sound(each, cue) for each in rng.choice(choices).sounds)
    return _joined(sounds)


def _repeat_sound(sound: LoggedSound, cue: Cue) -> LoggedSound:
    """A take is one recording, so its signature is perturbed to stand in for another."""
    moved = sound.moved(cue.start)
    if not sound.signature:
        return moved
    rng = np.random.default_rng(round(1000 * moved.start))
    # A fall keeps its signature as a fixture does, so that it can match the room's lid.
    is_stable = cue.source in FIXTURES or cue.source == "fall"
    scale = (_FIXTURE_NOISE if is_stable else _OTHER_NOISE) * rng.lognormal(0, _NOISE_SIGMA)
    levels_db, embedding, model = sound.signature
    noisy_db = rng.normal(levels_db, scale * _LEVEL_NOISE_DB)
    noisy = rng.normal(embedding, scale * _EMBEDDING_NOISE)
    unit = tuple((noisy / np.linalg.norm(noisy)).tolist())
    return replace(moved, signature=Signature(tuple(noisy_db.tolist()), unit, model))


def _misheard(cues: list[Cue], shower: Spans, rng: Random) -> list[Cue]:
    """The model has trained on nearly every recorded shower, so other takes stand in for one."""
    sources, every_s = rng.sample(_MISTAKEN_FOR, rng.randint(1, 3)), draw_log_uniform(rng, 5, 90)
    also_heard = rng.random() < 0.4
    snatches = (at for span in shower for at in draw_poisson_times(rng, *span, every_s))
    kept = [cue for cue in cues if also_heard or cue.source != "shower"]
    return kept + [Cue(at, rng.choice(sources)) for at in snatches]


def _steady(cue: Cue, end: float, loop: Take, rng: Random) -> Iterator[LoggedSound]:
    """Stretches of the loop, from anywhere in it, so that its mistakes keep no rhythm."""
    at = cue.start
    while at < end:
        first = rng.uniform(0, 0.7 * loop.seconds)
        until = min(at + rng.uniform(0.4, 1) * (loop.seconds - first), end)
        for sound in loop.sounds:
            if sound.end > first and sound.start - first < until - at:
                yield _repeat_sound(sound, cue._replace(start=at - first)).moved(0, at, until)
        at = until


def _joined(sounds: list[LoggedSound]) -> list[LoggedSound]:
    joined: list[LoggedSound] = []
    latest: dict[str, int] = {}
    for sound in sorted(sounds, key=lambda each: each.start):
        index = latest.get(sound.label)
        if index is None or sound.start > joined[index].end + _RELEASE_S:
            latest[sound.label] = len(joined)
            joined.append(sound)
        else:
            known = joined[index]
            end, score = max(known.end, sound.end), max(known.score, sound.score)
            joined[index] = LoggedSound(
                known.start, end, known.label, score, known.cadence, known.signature
            )
    return joined
