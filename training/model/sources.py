"""The dry audio to train on: excerpts of recordings, their variants and synthetic sounds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.sounds import Sound
from earshot_core.hearing.model import FIRE_ALARM
from model_tools.parallel import parallel_map
from model_tools.scenes import alarms
from model_tools.scenes.acoustics import change_speed
from model_tools.scenes.clips import WATER, Clip, read_all
from model_tools.scenes.mixer import trimmed
from model_tools.scenes.synthesis import SYNTHESISERS, as_heard

from . import synthetic

SYNTHETIC = "synthetic"
DISTRESS_NEGATIVE, FALL_NEGATIVE = "distress negative", "fall negative"
# Unlabelled look-alikes of a safety sound, identified by substrings of `source_label`.
_HARD_NEGATIVES = {
    DISTRESS_NEGATIVE: ("laugh", "baby", "yawn", "sigh", "cat", "dog", "children"),
    FALL_NEGATIVE: ("non_fall", "medicineball", "hammerdrop", "hammerhit", "chairdrag"),
}
_NOT_FIRE_ALARMS = ("alarm", "clock_alarm")
_IMPACTS = ("impact", "footstep", "knock", "door_knock", "book", "doorclapping")
_EXCERPT_SAMPLES = 5 * SAMPLE_RATE
_SCREAM_TO_GROAN_SPEED = (0.5, 0.75)
_BABY_TO_ADULT_SPEED = (0.52, 0.66)
_ALARM_S = 7
_CLIPS_PER_JOB = 400
_CLIPS_PER_SYNTHESIS_ROUND = 130


@dataclass(frozen=True)
class Excerpt:
    label: str | None
    maybe: frozenset[str]
    group: str
    corpus: str
    kind: str | None = None
    """Its sampling class, if that is narrower than its label."""


Source = tuple[Excerpt, Floats]


def load_sources(clips: list[Clip], seed: int) -> list[Source]:
    """Decode and synthesise on every core. The result does not depend on the core count."""
    job_count = -(-len(clips) // _CLIPS_PER_JOB)
    jobs = [(index, clips[index::job_count]) for index in range(job_count)]
    results = parallel_map(partial(_run_job, seed), jobs)
    return [source for sources in results for source in sources]


def _run_job(seed: int, job: tuple[int, list[Clip]]) -> list[Source]:
    index, clips = job
    rng = np.random.default_rng([seed, index])
    round_count = len(clips) // _CLIPS_PER_SYNTHESIS_ROUND + 1
    return [*_cut_excerpts(clips, rng), *synthesise_sources(clips, round_count, rng)]


def _cut_excerpts(clips: list[Clip], rng: Generator) -> Iterator[Source]:
    clip_by_path = {clip.path: clip for clip in clips}
    for path, recording in read_all(clip_by_path):
        clip = clip_by_path[path]
        excerpt, samples = _describe_clip(clip), as_heard(clip.label, trimmed(recording), rng)
        pieces = np.array_split(samples, max(1, round(len(samples) / _EXCERPT_SAMPLES)))
        max_power = max(np.mean(piece**2) for piece in pieces)
        for index, piece in enumerate(pieces):
            # Many fire alarms sound in only a part of their recording.
            if np.mean(piece**2) <= max_power / (4 if excerpt.kind == FIRE_ALARM else 100):
                continue
            if clip.label == Sound.TOILET_FLUSH and index > 1:  # by now the cistern is refilling
                maybe = clip.maybe | {*WATER, Sound.TOILET_FLUSH}
                yield replace(excerpt, label=None, maybe=maybe), piece
            else:
                yield excerpt, piece
                yield from _create_variants(excerpt, piece, rng)
            if "baby" in clip.source_label and Sound.DISTRESS in clip.maybe:  # slowed, it is a sob
                slowed = change_speed(piece, rng.uniform(*_BABY_TO_ADULT_SPEED))
                yield replace(excerpt, label=Sound.DISTRESS, kind=None), slowed


def _describe_clip(clip: Clip) -> Excerpt:
    name, label, maybe = clip.source_label, clip.label, clip.maybe
    kinds = (kind for kind, words in _HARD_NEGATIVES.items() if any(w in name for w in words))
    if "baby" in name:
        maybe -= {Sound.DISTRESS}
    if name == "rain":  # few showers have been recorded, and indoors only they sound like it
        label = Sound.SHOWER
    if (
        clip.unlabelled
        or name == "siren"
        or (label == Sound.ALARM and name not in _NOT_FIRE_ALARMS)
    ):
        maybe |= {FIRE_ALARM}
    kind = None if label else next(kinds, None)
    return Excerpt(label, maybe, clip.group, clip.corpus, name if name == FIRE_ALARM else kind)


def _create_variants(excerpt: Excerpt, piece: Floats, rng: Generator) -> Iterator[Source]:
    if excerpt.label == Sound.FALL:
        for _ in range(4):
            yield excerpt, synthetic.vary_floor(synthetic.crop_to_impact(piece, rng), rng)
    elif excerpt.kind == FALL_NEGATIVE:  # otherwise cropping alone would identify a fall
        yield excerpt, synthetic.crop_to_impact(piece, rng)
    elif excerpt.kind == FIRE_ALARM:  # sounders of other pitches
        yield from ((excerpt, change_speed(piece, speed)) for speed in (0.75, 1.25))
    elif excerpt.label == Sound.DISTRESS and len(piece) < _EXCERPT_SAMPLES * 0.7:
        yield excerpt, change_speed(piece, rng.uniform(*_SCREAM_TO_GROAN_SPEED))


def synthesise_sources(clips: list[Clip], round_count: int, rng: Generator) -> Iterator[Source]:
    """Yield about 70 sounds a round. Synthetic falls reuse the impacts among `clips`."""

    def describe(sound: Sound | None, *maybe: str, kind: str | None = None) -> Excerpt:
        group = f"{SYNTHETIC} {rng.integers(2**32)}"
        return Excerpt(sound, frozenset(maybe), group, SYNTHETIC, kind)

    def synthesise_alarm(pattern: alarms.Pattern) -> Floats:
        return synthetic.add_hall_reverb(alarms.sound(pattern, rng, _ALARM_S), rng)

    maybe: dict[str, list[str]] = {
        Sound.DRYER_OR_SHAVER: [Sound.MACHINE],
        Sound.ALARM: [FIRE_ALARM],
    }
    for _ in range(round_count):
        for sound, synthesise in SYNTHESISERS.items():
            yield describe(sound, *maybe.get(sound, ())), synthesise(rng)
        for pattern in [*alarms.ALARM_CLOCKS.values()] * 2:
            yield describe(Sound.ALARM), synthesise_alarm(pattern)
        for _ in range(2):  # otherwise cloth noise alone would identify a fall
            rustle = synthetic.synthesise_rustle(rng, rng.uniform(0.5, 2))
            yield describe(None, Sound.HANDLING, Sound.BREATHING, kind=FALL_NEGATIVE), rustle
            sigh = synthetic.synthesise_sigh(rng)
            yield describe(None, Sound.BREATHING, kind=DISTRESS_NEGATIVE), sigh
        for _ in range(5):
            yield describe(Sound.DISTRESS, Sound.BREATHING), synthetic.synthesise_groans(rng)
    for pattern in [*alarms.FIRE_ALARMS.values()] * (round_count // 2 + 1):
        yield describe(Sound.ALARM, kind=FIRE_ALARM), synthesise_alarm(pattern)
    paths = [clip.path for clip in clips if clip.source_label.startswith(_IMPACTS)]
    impacts = [samples for _, samples in read_all(paths)]
    for _ in range(20 * round_count):
        fall = synthetic.vary_floor(synthetic.synthesise_fall(impacts, rng), rng)
        yield describe(Sound.FALL, Sound.HANDLING), fall
