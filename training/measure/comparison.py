"""Several models on the same audio: unseen recording sessions, and corpora left out whole."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.sounds import NAMED
from earshot_core.hearing.model import SoundModel
from model_tools.evaluation import Audio
from model_tools.scenes.clips import Clip, load_sounds, read_all
from model_tools.table import markdown

from ..model import comparison
from ..model.dataset import select_test_clips

_EXCERPT_SAMPLES = 10 * SAMPLE_RATE


def create_tables(
    model_paths: list[Path],
    dev_audio: Audio,
    recordings: Path,
    more: list[Path],
    left_out: list[str],
) -> Iterator[str]:
    models = [SoundModel(path) for path in model_paths]
    names = [
        f"{model.version} ({path.name})" for model, path in zip(models, model_paths, strict=True)
    ]
    more_clips = [clip for directory in more for clip in load_sounds(directory, None)]
    test_clips = select_test_clips(load_sounds(recordings, None), more_clips, left_out)
    benchmarks = list(comparison.run_in_rooms("dev", models, dev_audio))
    yield _format_precision_by_sound(benchmarks, names)
    # Evaluation-only corpora are never trained on, and average precision needs no calibration.
    dev_clips = [clip for clip in dev_audio if clip.terms == "evaluation-only"]
    unseen = list(
        dict.fromkeys([*dev_clips, *(clip for clip in test_clips if clip.corpus in left_out)])
    )
    if unseen:
        in_rooms = list(
            comparison.run_in_rooms("unseen corpora", models, _read_around_peaks(unseen))
        )
        yield _format_precision_by_sound(in_rooms, names)
        benchmarks += in_rooms
    benchmarks.append(comparison.run_as_recorded("dev, as recorded", models, list(dev_audio)))
    get_corpus = attrgetter("corpus")
    for corpus, clips in groupby(sorted(test_clips, key=get_corpus), get_corpus):
        benchmarks.append(comparison.run_as_recorded(f"{corpus}, as recorded", models, list(clips)))
    yield comparison.format_table(benchmarks, names)


def _read_around_peaks(clips: list[Clip]) -> Audio:
    """Keep 10 s around each clip's peak, since a long clip's sound may come late."""
    recordings, audio = dict(read_all(clip.path for clip in clips)), {}
    for clip in clips:
        samples = recordings[clip.path]
        start = int(np.abs(samples).argmax()) - _EXCERPT_SAMPLES // 2
        start = max(0, min(start, len(samples) - _EXCERPT_SAMPLES))
        audio[clip] = samples[start : start + _EXCERPT_SAMPLES]
    return audio


def _format_precision_by_sound(benchmarks: list[comparison.Benchmark], names: list[str]) -> str:
    """Each cell lists the benchmarks in order."""
    precisions = np.array(
        [list(map(comparison.compute_average_precision, b.trials)) for b in benchmarks]
    )
    clip_counts = benchmarks[0].trials[0].present.sum(0)
    rows = [
        [
            f"`{NAMED[column]}`",
            str(clip_counts[column]),
            *(", ".join(f"{value:.2f}" for value in cell) for cell in precisions[..., column].T),
        ]
        for column in np.flatnonzero(clip_counts)
    ]
    return markdown([f"AP: {'; '.join(b.name for b in benchmarks)}", "Clips", *names], rows)
