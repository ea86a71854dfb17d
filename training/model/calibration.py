"""Calibrate a peak score as the probability that its sound is in the clip."""

from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from earshot_core.common.audio import Floats
from earshot_core.common.sounds import NAMED, Sound
from model_tools.evaluation import Trial
from model_tools.scenes.acoustics import floats

# For calibrated probabilities, F1 is highest at a threshold of half that F1.
USUAL_THRESHOLD = 0.36
# A missed fall or cry costs more than a false one.
THRESHOLDS = dict.fromkeys(NAMED, USUAL_THRESHOLD) | {Sound.FALL: 0.15, Sound.DISTRESS: 0.2}
# Classes with fewer positive clips share one offset.
MIN_CLIPS_FOR_OWN_OFFSET = 20
# Pulls every offset towards the mean of all.
_L2_PENALTY = 1.0
# Positives are weighted up to this count. A corpus may hold three taps, but a bathroom hears one
# every day, and a sound with a low prior is missed.
_MIN_EFFECTIVE_CLIPS = 8
_FOLDS = 5


@dataclass(frozen=True)
class Calibration:
    """For logits."""

    slope: float
    offsets: Floats

    def __call__(self, scores: Floats) -> Floats:
        return floats(expit(self.slope * _to_logits(scores) + self.offsets))


def calibrate(trials: list[Trial]) -> Calibration:
    """Platt scaling, with one slope for all classes. Each trial plays the same clips."""
    logits = _to_logits(np.concatenate([trial.peaks for trial in trials]))
    present = np.concatenate([trial.present for trial in trials])
    weights = (present | np.concatenate([trial.absent for trial in trials])) / len(trials)
    clip_counts = trials[0].present.sum(0)
    weights *= np.where(present, np.maximum(_MIN_EFFECTIVE_CLIPS / clip_counts.clip(1), 1), 1)
    # [class, offset]: each large class has a column of its own, and the last is the shared one.
    is_large = clip_counts >= MIN_CLIPS_FOR_OWN_OFFSET
    membership = np.column_stack([np.eye(len(is_large))[:, is_large], ~is_large])

    def compute_loss(parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        slope, common, offsets = parameters[0], parameters[1], parameters[2:]
        mapped = slope * logits + common + membership @ offsets
        errors = (expit(mapped) - present) * weights
        entropy = (np.logaddexp(0, np.where(present, -mapped, mapped)) * weights).sum()
        offset_gradients = errors.sum(0) @ membership + 2 * _L2_PENALTY * offsets
        gradients = np.array([(errors * logits).sum(), errors.sum(), *offset_gradients])
        return entropy + _L2_PENALTY * (offsets**2).sum(), gradients

    initial = np.append(1.0, np.zeros(membership.shape[1] + 1))
    bounds = [(0.1, 10), *[(None, None)] * (len(initial) - 1)]
    slope, common, *offsets = minimize(compute_loss, initial, jac=True, bounds=bounds).x
    return Calibration(float(slope), floats(common + membership @ offsets))


def cross_validate(fitted_on: list[Trial], trials: list[Trial], groups: list[str]) -> list[Trial]:
    """Calibrate `trials` so that no clip is judged by a fit that its own group helped make."""
    folds = folds_of(groups)
    peaks = [trial.peaks.copy() for trial in trials]
    for fold in np.unique(folds):
        calibration = calibrate([trial.of(folds != fold) for trial in fitted_on])
        for scores in peaks:
            scores[folds == fold] = calibration(scores[folds == fold])
    return [replace(trial, peaks=scores) for trial, scores in zip(trials, peaks, strict=True)]


def folds_of(groups: list[str]) -> NDArray[np.int_]:
    return np.array([crc32(group.encode()) % _FOLDS for group in groups])


def _to_logits(scores: Floats) -> NDArray[np.float64]:
    return np.asarray(logit(scores.astype(np.float64).clip(1e-7, 1 - 1e-7)))
