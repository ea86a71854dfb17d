"""All training audio in one tensor on the training device, with labels and sampling weights."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from earshot_core.common.sounds import Sound
from earshot_core.hearing.model import FIRE_ALARM
from model_tools.scenes.acoustics import at_level
from model_tools.scenes.mixer import by_group

from .outputs import OUTPUTS
from .sources import DISTRESS_NEGATIVE, FALL_NEGATIVE, SYNTHETIC, Excerpt, Source

NO_LABEL = -1
Weights = Mapping[str | None, float]
# Relative sampling frequency of each kind. None is every unlabelled sound.
_EVENT_WEIGHTS: Weights = {
    **dict.fromkeys(OUTPUTS, 1.0),
    None: 7.5,
    DISTRESS_NEGATIVE: 2.2,
    FALL_NEGATIVE: 1.6,
    Sound.SPEECH: 5.5,
    Sound.HELP: 3.0,
    Sound.DISTRESS: 1.8,
    Sound.HANDLING: 2.0,
    Sound.MACHINE: 1.3,
    Sound.FALL: 2.6,
    Sound.DOOR: 1.9,
    Sound.FOOTSTEPS: 1.5,
    Sound.COUGH: 1.4,
    Sound.BREATHING: 1.2,
    Sound.SPLASH: 1.2,
    Sound.ALARM: 0.6,
    FIRE_ALARM: 1.1,
    Sound.DRIP: 0.6,
    Sound.SHOWER: 0.6,
    Sound.DRYER_OR_SHAVER: 0.5,
    Sound.TOOTH_BRUSHING: 0.7,
    Sound.MUSIC: 0.7,
}
_BACKGROUND_WEIGHTS: Weights = {
    Sound.MACHINE: 3,
    Sound.SHOWER: 4,
    Sound.TAP: 2,
    **dict.fromkeys([Sound.MUSIC, Sound.DRYER_OR_SHAVER, FIRE_ALARM], 1),
}
_IMPACT_WEIGHTS: Weights = {FALL_NEGATIVE: 2, Sound.DOOR: 2, Sound.KNOCK: 1, Sound.FOOTSTEPS: 1}
# Synthetic weight over recorded weight. Falls come from one corpus, and fire alarms lack patterns.
_SYNTHETIC_RATIOS: Weights = {Sound.FALL: 0.5, FIRE_ALARM: 1.0, Sound.DISTRESS: 0.2}
_CORPUS_BALANCE_EXPONENT = 0.3
# The first phonemes of a call also begin harmless words, so its label starts at this energy.
_HELP_ENERGY_FRACTION = 0.8


class AudioLibrary:
    """Each array attribute but `samples` has one row for each excerpt."""

    def __init__(self, sources: Sequence[Source], device: torch.device) -> None:
        excerpts = [excerpt for excerpt, _ in sources]
        self.lengths = np.array([len(samples) for _, samples in sources])
        self.offsets = self.lengths.cumsum() - self.lengths
        self.samples = torch.empty(int(self.lengths.sum()), dtype=torch.float16, device=device)
        for offset, (_, samples) in zip(self.offsets, sources, strict=True):
            self.samples[offset : offset + len(samples)] = torch.from_numpy(at_level(samples, 0))
        self.labels = np.array([_get_label_indices(excerpt) for excerpt in excerpts])
        """[excerpt, 2] indices into `OUTPUTS`, or `NO_LABEL`. A fire alarm has two labels."""
        self.possible = np.array(
            [[name in {e.label, e.kind, *e.maybe} for name in OUTPUTS] for e in excerpts]
        )
        """[excerpt, output]: the sounds that are or may be present."""
        self.label_delays = np.array([_get_label_delay(*source) for source in sources])
        self.event_probabilities = _compute_probabilities(excerpts, _EVENT_WEIGHTS)
        self.background_probabilities = _compute_probabilities(excerpts, _BACKGROUND_WEIGHTS)
        self.impact_probabilities = _compute_probabilities(excerpts, _IMPACT_WEIGHTS)

    def read(self, indices: NDArray[np.int_], positions: Tensor) -> Tensor:
        """Interpolate each excerpt at fractional `positions` [row, sample], which wrap around."""
        offsets, lengths = (
            torch.as_tensor(values[indices], device=positions.device)[:, None]
            for values in (self.offsets, self.lengths)
        )
        whole, fraction = positions.floor().long(), positions - positions.floor()
        windows = self.samples.unfold(0, 4, 1)  # at an excerpt's ends, these include its neighbour
        starts = (offsets - 1 + whole % lengths).clamp(0, len(windows) - 1)
        a, b, c, d = windows.index_select(0, starts.flatten()).T.reshape(4, *starts.shape).float()
        cubic = 2 * a - 5 * b + 4 * c - d + fraction * (3 * (b - c) + d - a)
        return torch.addcmul(b, fraction, c - a + fraction * cubic, value=0.5)  # Catmull-Rom


def _get_label_indices(excerpt: Excerpt) -> tuple[int, int]:
    return (
        OUTPUTS.index(excerpt.label) if excerpt.label else NO_LABEL,
        OUTPUTS.index(FIRE_ALARM) if excerpt.kind == FIRE_ALARM else NO_LABEL,
    )


def _get_label_delay(excerpt: Excerpt, samples: NDArray[np.float32]) -> int:
    if excerpt.label != Sound.HELP:
        return 0
    energy = np.cumsum(samples**2)
    return int(np.searchsorted(energy, _HELP_ENERGY_FRACTION * energy[-1]))


def _compute_probabilities(excerpts: list[Excerpt], kind_weights: Weights) -> NDArray[np.float64]:
    """Within a kind, large groups and large corpora count for less than their size."""
    indices_by_kind = defaultdict(list)
    for index, excerpt in enumerate(excerpts):
        indices_by_kind[excerpt.kind or excerpt.label].append(index)
    probabilities = np.zeros(len(excerpts))
    for kind, indices in indices_by_kind.items():
        corpora = [excerpts[index].corpus for index in indices]
        corpus_sizes = Counter(corpora)
        weights = np.array(by_group([excerpts[index].group for index in indices]))
        weights /= np.array([corpus_sizes[name] for name in corpora]) ** _CORPUS_BALANCE_EXPONENT
        is_synthetic = np.array(corpora) == SYNTHETIC
        if is_synthetic.any() and not is_synthetic.all():
            default_ratio = np.clip(20 / np.count_nonzero(~is_synthetic), 0.08, 0.4)
            ratio = _SYNTHETIC_RATIOS.get(kind, default_ratio)
            weights[is_synthetic] *= (
                ratio * weights[~is_synthetic].sum() / weights[is_synthetic].sum()
            )
        probabilities[indices] = kind_weights.get(kind, 0) * weights / weights.sum()
    return np.asarray(probabilities / probabilities.sum())
