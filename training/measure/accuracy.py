"""Clip-level accuracy in simulated rooms. No clip is judged by a fit that its group helped make."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.common.sounds import NAMED, Sound
from earshot_core.hearing.model import METADATA_KEY, SoundModel
from earshot_core.hearing.onnx_file import read_graph
from model_tools.evaluation import Audio, Condition, Trial, f1, peak_scorer, run_trials
from model_tools.scenes.acoustics import floats
from model_tools.table import markdown

from ..model.calibration import THRESHOLDS, USUAL_THRESHOLD, Calibration, cross_validate, folds_of
from . import frigate, peers

_ROUNDS = 2
_THRESHOLDS = floats(list(THRESHOLDS.values()))
_MAIN = (Condition.QUIET, Condition.FAN)
_COUNTED = np.isin(list(NAMED), [Sound.DRYER_OR_SHAVER, Sound.MACHINE, Sound.MUSIC], invert=True)
URGENT = (Sound.FALL, Sound.HELP, Sound.DISTRESS)
_CONFUSERS = (Sound.DOOR, Sound.HANDLING, Sound.SPEECH, Sound.MUSIC)
_PAUSE_S = 1.5

_Trials = list[tuple[Condition, Trial]]


def tables(
    models: list[Path], recordings: Path, dev: Audio, yamnet: Path, seed: int
) -> Iterator[str]:
    rivals = {
        "YAMNet with Frigate's defaults": peers.by_its_classes(yamnet, gated=True),
        "YAMNet, thresholds tuned for each class": peers.by_its_classes(yamnet, gated=False),
        "YAMNet's embeddings with a trained head": peers.with_a_head(yamnet, recordings, seed),
    }
    loaded = [SoundModel(path) for path in models]
    ours = {
        f"Earshot {m.version} ({p.name})": peak_scorer(m)
        for m, p in zip(loaded, models, strict=True)
    }
    if len(ours) < len(models):
        raise EarshotError("Two of the models have the same version and file name. Rename one.")
    showered = any(clip.label == Sound.SHOWER for clip in dev)
    others = [c for c in Condition if c not in _MAIN and (showered or c is not Condition.SHOWER)]
    raw: dict[str, _Trials] = {name: [] for name in rivals | ours}
    for turn, condition in enumerate([*_MAIN * _ROUNDS, *others]):
        scorers = rivals | ours if condition in _MAIN else ours
        trials = run_trials(list(scorers.values()), dev, condition, seed + turn)
        for name, trial in zip(scorers, trials, strict=True):
            raw[name].append((condition, trial))

    groups, (default, tuned, head) = [clip.group for clip in dev], rivals
    judged = {
        default: _decided(raw[default], frigate.THRESHOLD),
        tuned: _tuned(raw[tuned], groups),
        # Our higher bar for a fall costs F1, and is no part of the peer.
        head: _decided(_calibrated(raw[head], groups, 0), USUAL_THRESHOLD),
    }
    for name, path in zip(ours, models, strict=True):
        about = json.loads(read_graph(path.read_bytes()).metadata[METADATA_KEY])
        judged[name] = _calibrated(raw[name], groups, floats(about.get("offsets", 0)))
    rows = [[name, *(_macro(trials, c) for c in Condition)] for name, trials in judged.items()]
    yield markdown(["Macro F1", *Condition], rows)
    first = judged[next(iter(ours))]
    yield _by_class(first, judged[head])
    yield from _urgent(first, dev)
    yield _reliability(_pooled(first, *_MAIN))


def _calibrated(trials: _Trials, groups: list[str], offsets: Floats | float) -> _Trials:
    """A model's own offsets were fitted on all of these clips, so they are taken off first."""
    undo = Calibration(1, -floats(offsets))
    conditions, plain = [c for c, _ in trials], [replace(t, peaks=undo(t.peaks)) for _, t in trials]
    main = [trial for trial, c in zip(plain, conditions, strict=True) if c in _MAIN]
    return list(zip(conditions, cross_validate(main, plain, groups), strict=True))


def _tuned(trials: _Trials, groups: list[str]) -> _Trials:
    folds, candidates = folds_of(groups), np.geomspace(0.004, 0.95, 40)
    thresholds = np.empty((len(groups), len(NAMED)))
    for fold in np.unique(folds):
        rest = _pooled([(c, trial.of(folds != fold)) for c, trial in trials], *_MAIN)
        best = np.argmax([f1(*rest.counts(each)) for each in candidates], 0)
        thresholds[folds == fold] = candidates[best]
    return _decided(trials, floats(thresholds))


def _decided(trials: _Trials, thresholds: Floats | float) -> _Trials:
    return [(c, replace(trial, peaks=floats(trial.peaks >= thresholds))) for c, trial in trials]


def _pooled(trials: _Trials, *conditions: Condition) -> Trial:
    chosen = [(t.peaks, t.present, t.absent) for condition, t in trials if condition in conditions]
    return Trial(*map(np.concatenate, zip(*chosen, strict=True)))


def _f1(trials: _Trials, condition: Condition) -> Floats:
    return f1(*_pooled(trials, condition).counts(_THRESHOLDS))


def _macro(trials: _Trials, condition: Condition) -> str:
    if condition not in dict(trials):
        return ""
    return f"{_f1(trials, condition)[_COUNTED & trials[0][1].present.any(0)].mean():.3f}"


def _by_class(ours: _Trials, head: _Trials) -> str:
    scores = np.transpose(
        [_f1(trials, condition) for trials in (ours, head) for condition in _MAIN]
    )
    rows = [
        [f"`{sound}`", str(clips), *(f"{score:.2f}" for score in each)]
        for sound, clips, each in zip(NAMED, ours[0][1].present.sum(0), scores, strict=True)
    ]
    return markdown(["F1", "Clips", "Quiet", "Fan", "Head, quiet", "Head, fan"], rows)


def _urgent(trials: _Trials, dev: Audio) -> Iterator[str]:
    hours = np.array([len(samples) / SAMPLE_RATE + _PAUSE_S for samples in dev.values()]) / 3600

    def figures(condition: Condition, sound: Sound, threshold: float | None) -> str:
        trial, column = _pooled(trials, condition), NAMED.index(sound)
        hits, misses, false = (each[column] for each in trial.counts(threshold or _THRESHOLDS))
        played = np.resize(hours, len(trial.peaks))[trial.absent[:, column]].sum()
        return f"{hits / max(1, hits + misses):.0%}, {false / played:.1f}"

    settings: list[tuple[Condition, float | None]] = [
        (Condition.QUIET, at) for at in (0.1, 0.36, 0.7)
    ]
    settings += [(condition, None) for condition in dict(trials)]
    rows = [
        [c, str(at or "its own"), *(figures(c, sound, at) for sound in URGENT)]
        for c, at in settings
    ]
    yield markdown(["Heard, and false an hour", "Threshold", *(f"`{s}`" for s in URGENT)], rows)

    def confusions(among: NDArray[np.bool_], trial: Trial) -> list[str]:
        false, tried = trial.of(among).counts(_THRESHOLDS)[2], trial.of(among).absent.sum(0)
        return [f"{false[i]:.0f} of {tried[i]}" for i in map(NAMED.index, URGENT)]

    rows = [
        [f"`{sound}`, {condition}", *confusions(trial.present[:, NAMED.index(sound)], trial)]
        for sound in _CONFUSERS
        for condition in (Condition.QUIET, Condition.SHOWER)
        if condition in dict(trials) and (trial := _pooled(trials, condition))
    ]
    yield markdown(["Playings taken for", *(f"`{sound}`" for sound in URGENT)], rows)


def _reliability(trial: Trial) -> str:
    known, edges = trial.present | trial.absent, (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
    bins = np.digitize(trial.peaks[known], edges[1:-1])
    shares = np.bincount(bins, trial.present[known], 6) / np.bincount(bins, minlength=6).clip(1)
    header = [f"{low} to {high}" for low, high in pairwise(edges)]
    return markdown(
        ["Peak score", *header], [["The sound was there", *(f"{s:.0%}" for s in shares)]]
    )
