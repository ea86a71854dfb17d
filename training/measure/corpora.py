"""Accuracy on each set as it was recorded, by the events that `earshot detect` would print."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.sounds import NAMED
from earshot_core.hearing.model import SoundModel
from model_tools.evaluation import read_clips
from model_tools.scenes.clips import Clip, load_sounds
from model_tools.sound_log import sounds_in
from model_tools.table import markdown

from . import peers
from .accuracy import URGENT

_MOST_OF_A_KIND = 60
_FEWEST_SHOWN = 5
_PAUSE = SAMPLE_RATE
_YAMNET_THRESHOLD = 0.2  # far kinder than Frigate's

_Hearer = Callable[[Floats], set[str]]


@dataclass(frozen=True)
class _Result:
    clip: Clip
    seconds: float
    heard: list[set[str]]
    """By each hearer."""


def tables(
    models: list[Path], folders: list[Path], left_out: list[str], yamnet: Path
) -> Iterator[str]:
    """With `left_out`, all of those sets. Otherwise every set's `dev` clips."""
    splits = ("train", "dev") if left_out else ("dev",)
    clips = [clip for folder in folders for split in splits for clip in load_sounds(folder, split)]
    kinds: dict[tuple[str, str], list[Clip]] = {}
    for clip in clips:
        if not clip.unlabelled and (not left_out or clip.corpus in left_out):
            kinds.setdefault((clip.corpus, clip.source_label), []).append(clip)
    chosen = [clip for each in kinds.values() for clip in each[:: -(-len(each) // _MOST_OF_A_KIND)]]
    loaded = [SoundModel(path) for path in models]
    hearers = [*map(_earshot, loaded), _yamnet(yamnet)]
    names = [*(f"Earshot {model.version}" for model in loaded), "YAMNet"]
    results = [
        _Result(clip, len(samples) / SAMPLE_RATE, [hear(samples) for hear in hearers])
        for clip, samples in tqdm(read_clips(chosen).items(), "Hearing", mininterval=5)
    ]
    yield markdown(["Heard", "Set", "Clips", *names], list(_hits(results)))
    yield markdown(["False an hour", "Hours", *names], list(_false_triggers(results)))


def _earshot(model: SoundModel) -> _Hearer:
    def hear(samples: Floats) -> set[str]:
        return {each.label for each in sounds_in(model, [np.pad(samples, (0, _PAUSE))])}

    return hear


def _yamnet(tflite: Path) -> _Hearer:
    peaks = peers.by_its_classes(tflite, gated=False)

    def hear(samples: Floats) -> set[str]:
        scores = zip(NAMED, peaks(np.pad(samples, (0, _PAUSE))), strict=True)
        return {sound for sound, score in scores if score >= _YAMNET_THRESHOLD}

    return hear


def _hits(results: list[_Result]) -> Iterator[list[str]]:
    rows: dict[tuple[str, str], list[list[bool]]] = {}
    for each in results:
        if label := each.clip.label:
            hits = [label in heard for heard in each.heard]
            rows.setdefault((label, each.clip.corpus), []).append(hits)
    for (label, corpus), row in sorted(rows.items()):
        if len(row) >= _FEWEST_SHOWN:
            yield [f"`{label}`", corpus, str(len(row)), *(f"{s:.0%}" for s in np.mean(row, 0))]


def _false_triggers(results: list[_Result]) -> Iterator[list[str]]:
    """Clips that may hold none of the urgent sounds, one straight after another."""
    harmless = [each for each in results if not {each.clip.label, *each.clip.maybe} & {*URGENT}]
    if hours := sum(each.seconds for each in harmless) / 3600:
        for sound in URGENT:
            counts = np.sum([[sound in heard for heard in each.heard] for each in harmless], 0)
            yield [f"`{sound}`", f"{hours:.1f}", *(f"{count / hours:.1f}" for count in counts)]
