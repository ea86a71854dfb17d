"""Compare models on the same audio, and find the safety sounds at which a candidate is worse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import sqrt
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.sounds import NAMED, Sound
from earshot_core.hearing.model import SoundModel
from model_tools.evaluation import Audio, Condition, Trial, by_sound, peak_scorer, run_trials, truth
from model_tools.scenes import acoustics
from model_tools.scenes.clips import Clip, read_all
from model_tools.sound_log import sounds_in
from model_tools.table import markdown

from .outputs import SAFETY_SOUNDS
from .sources import SYNTHETIC, synthesise_sources

_SEED = 200  # not one of calibration's
_CONDITIONS = (Condition.QUIET, Condition.FAN)
_MAX_PRECISION_DROP = 0.03
_MIN_CLIPS_FOR_PRECISION = 20
# A change counts when it exceeds this many standard deviations of a sign test.
_MAX_STANDARD_DEVIATIONS = 2
_NOISE_S = 8


@dataclass(frozen=True)
class Benchmark:
    name: str
    trials: list[Trial]
    """One for each model, with the same rows."""
    detections: list[NDArray[np.bool_]]
    """For each model, [clip, sound]."""
    hours: Floats
    """The duration of each clip."""


def run_in_rooms(name: str, models: Sequence[SoundModel], audio: Audio) -> Iterator[Benchmark]:
    """Play the clips in simulated rooms, in quiet and under a fan, and take peak scores."""
    hours = acoustics.floats([len(samples) / SAMPLE_RATE / 3600 for samples in audio.values()])
    for seed, condition in enumerate(_CONDITIONS, _SEED):
        trials = run_trials([peak_scorer(model) for model in models], audio, condition, seed)
        detections = [
            trial.peaks >= by_sound(model, model.thresholds, 1)
            for trial, model in zip(trials, models, strict=True)
        ]
        yield Benchmark(f"{name}, {condition}", trials, detections, hours)


def run_as_recorded(name: str, models: Sequence[SoundModel], clips: Sequence[Clip]) -> Benchmark:
    """Decode each whole clip into events, as `earshot detect` does."""
    audio = dict(read_all(clip.path for clip in clips))
    hours = acoustics.floats([len(audio[clip.path]) / SAMPLE_RATE / 3600 for clip in clips])
    trials, detections = [], []
    for model in models:
        detected = np.zeros((len(clips), len(NAMED)), bool)
        for row, clip in enumerate(clips):
            labels = {
                event.label for event in sounds_in(model, _split_chunks(model, audio[clip.path]))
            }
            detected[row] = [sound in labels for sound in NAMED]
        trials.append(Trial(acoustics.floats(detected), *truth(clips)))
        detections.append(detected)
    return Benchmark(name, trials, detections, hours)


def _split_chunks(model: SoundModel, samples: Floats) -> list[Floats]:
    """Append at least 1 s of silence. Equal chunks let the executor reuse one memory layout."""
    size = 8 * model.step_samples
    return list(
        np.pad(samples, (0, SAMPLE_RATE + -(len(samples) + SAMPLE_RATE) % size)).reshape(-1, size)
    )


def synthesise_audio() -> Audio:
    """Every safety sound but `help`, and look-alikes, for recordings that lack them."""
    sources = synthesise_sources([], 2, np.random.default_rng(_SEED))
    return {
        Clip(
            Path(excerpt.group),
            excerpt.label,
            excerpt.maybe,
            "dev",
            excerpt.group,
            SYNTHETIC,
            "open",
        ): samples
        for excerpt, samples in sources
    }


def find_sounds_in_noise(model: SoundModel) -> set[Sound]:
    """Return what `model` hears in a microphone's hiss and in room tone, apart from a machine."""
    rng, sounds = np.random.default_rng(_SEED), set[Sound]()
    for dbfs, high_hz in product((-75, -60), (300, 8000)):
        noise = acoustics.at_level(acoustics.noise(rng, _NOISE_S, 30, high_hz, order=1), dbfs)
        sounds |= {event.label for event in sounds_in(model, [noise])}
    return sounds - {Sound.MACHINE, Sound.OTHER}


def compute_average_precision(trial: Trial) -> Floats:
    """For each sound, or NaN for one without positive clips."""
    precisions = np.full(len(NAMED), np.nan, np.float32)
    for column in np.flatnonzero(trial.present.any(0)):
        rows = trial.present[:, column] | trial.absent[:, column]
        precisions[column] = average_precision_score(
            trial.present[rows, column], trial.peaks[rows, column]
        )
    return precisions


def has_scores(benchmark: Benchmark) -> bool:
    return not all(np.isin(trial.peaks, (0, 1)).all() for trial in benchmark.trials)


def format_table(benchmarks: Sequence[Benchmark], model_names: Sequence[str]) -> str:
    rows = []
    for benchmark in benchmarks:
        precisions = [compute_average_precision(trial) for trial in benchmark.trials]
        present, absent = benchmark.trials[0].present, benchmark.trials[0].absent
        if has_scores(benchmark) and present.any():
            rows.append(
                [benchmark.name, "all", "", *(f"mAP {np.nanmean(p):.3f}" for p in precisions)]
            )
        for sound in SAFETY_SOUNDS:
            column, cells = NAMED.index(sound), []
            positives, negatives = present[:, column], absent[:, column]
            for precision, detected in zip(precisions, benchmark.detections, strict=True):
                hits, false = detected[positives, column].sum(), detected[negatives, column].sum()
                cell = f"{hits} hits, {false} false"
                is_ranked = has_scores(benchmark) and positives.any()
                cells.append(f"{cell}, AP {precision[column]:.2f}" if is_ranked else cell)
            sizes = f"{positives.sum()}; {benchmark.hours[negatives].sum():.2f} h"
            rows.append([benchmark.name, f"`{sound}`", sizes, *cells])
    return markdown(["Audio", "Sound", "Positives; negatives", *model_names], rows)


def find_regressions(benchmarks: Sequence[Benchmark]) -> Iterator[str]:
    """The first model of each benchmark is the baseline, and the second the candidate."""
    for benchmark, sound in product(benchmarks, SAFETY_SOUNDS):
        column, trial = NAMED.index(sound), benchmark.trials[0]
        before, after = (detected[:, column] for detected in benchmark.detections)
        positives, negatives = trial.present[:, column], trial.absent[:, column]
        for error_name, old_errors, new_errors in (
            ("misses", ~before & positives, ~after & positives),
            ("false triggers", before & negatives, after & negatives),
        ):
            increase = int(new_errors.sum()) - int(old_errors.sum())
            if increase > _MAX_STANDARD_DEVIATIONS * sqrt((old_errors != new_errors).sum()):
                yield f"{sound} in {benchmark.name} ({increase:+} {error_name})"
        if has_scores(benchmark) and positives.sum() >= _MIN_CLIPS_FOR_PRECISION:
            old, new = (compute_average_precision(trial)[column] for trial in benchmark.trials)
            if old - new > _MAX_PRECISION_DROP:
                yield f"{sound} in {benchmark.name} (average precision {old:.2f} to {new:.2f})"
