"""Judge what a model heard in each labelled recording, and add it up."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.clock import HOUR
from earshot_core.common.sounds import NAMED, Sound
from earshot_core.hearing.model import SoundModel

from .batch import for_all
from .evaluation import Condition, by_sound, peak_scorer, play, played_along, read_clips
from .scenes.clips import Clip
from .sound_log import sounds_in_file


@dataclass(frozen=True)
class Verdict:
    path: Path
    seconds: float
    hits: list[str]
    misses: list[str]
    false_triggers: list[str]
    """A sound stands here once for each time that it was heard."""

    @property
    def right(self) -> bool:
        return not (self.misses or self.false_triggers)


class Tally:
    """Counts by sound."""

    def __init__(self, verdicts: Sequence[Verdict]) -> None:
        self.hits = Counter(sound for each in verdicts for sound in each.hits)
        self.misses = Counter(sound for each in verdicts for sound in each.misses)
        self.false_triggers = Counter(sound for each in verdicts for sound in each.false_triggers)
        self.hours = sum(each.seconds for each in verdicts) / HOUR
        self.files, self.wrong = len(verdicts), [each for each in verdicts if not each.right]
        self.labelled = [sound for sound in NAMED if self.hits[sound] + self.misses[sound]]

    @property
    def errors(self) -> int:
        return self.misses.total() + self.false_triggers.total()

    def f1(self, sound: str) -> float:
        twice = 2 * self.hits[sound]
        return twice / max(twice + self.misses[sound] + self.false_triggers[sound], 1)

    @property
    def macro_f1(self) -> float | None:
        """Over the sounds that some file is labelled with."""
        return float(np.mean(list(map(self.f1, self.labelled)))) if self.labelled else None


def judge(clips: Sequence[Clip], heard: Iterable[str], seconds: float) -> Verdict:
    """`clips` are the rows of one file, which may have several labels."""
    labels, heard = sorted({clip.label for clip in clips if clip.label}), list(heard)
    allowed = {Sound.OTHER, *labels}.union(*(clip.maybe for clip in clips))
    return Verdict(
        clips[0].path,
        seconds,
        [label for label in labels if label in heard],
        [label for label in labels if label not in heard],
        [sound for sound in heard if sound not in allowed],
    )


def by_file(clips: Iterable[Clip]) -> dict[Path, list[Clip]]:
    files: dict[Path, list[Clip]] = {}
    for clip in clips:
        files.setdefault(clip.path, []).append(clip)
    return files


def as_recorded(model: SoundModel, clips: Iterable[Clip]) -> Iterator[Verdict]:
    """By the sounds that `earshot detect` prints for each whole file."""
    files = by_file(clips)

    for path, (sounds, seconds) in for_all(partial(sounds_in_file, model), files):
        yield judge(files[path], (each.label for each in sounds), seconds)


def in_rooms(
    model: SoundModel, clips: Iterable[Clip], condition: Condition, seed: int
) -> list[Verdict]:
    """By the peak scores of each file's first seconds, played in a simulated room."""
    files = list(by_file(clips).values())
    audio, peaks = read_clips([rows[0] for rows in files]), peak_scorer(model)
    thresholds, verdicts = by_sound(model, model.thresholds, missing=1), {}
    for index, scene in play(audio, condition, np.random.default_rng(seed)):
        labels = {clip.label for clip in files[index]}
        heard = [
            sound
            for sound, reached in zip(NAMED, peaks(scene) >= thresholds, strict=True)
            if reached and (sound in labels or sound not in played_along(condition))
        ]
        verdicts[index] = judge(files[index], heard, len(scene) / SAMPLE_RATE)
    return [verdicts[index] for index in sorted(verdicts)]
