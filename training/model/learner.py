"""One training step of the streaming model, on cached segments."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from ..fit import Batches, Learner, Tensors
from .cache import decode_log_mel
from .network import FRONT_END, Network
from .objective import Objective, compute_distillation_loss
from .optimiser import MuonAndAdam
from .outputs import OUTPUTS, SAFETY_SOUNDS
from .recipe import ModelRecipe

_MAX_HEAD_WARM_UP_STEPS = 200
# The upper limit keeps a few mislabelled clips from dominating the hard negatives.
_MIN_PRIORITY, _MAX_PRIORITY = 0.01, 2.0


class _SegmentIndices(Batches):
    def __init__(self, segment_count: int, batch_size: int) -> None:
        self._segment_count, self._batch_size = segment_count, batch_size

    def draw(self, rng: Generator) -> Tensors:
        return {"rows": torch.from_numpy(rng.integers(self._segment_count, size=self._batch_size))}


class ModelLearner(Learner):
    priorities: Tensor
    """For hard-negative mining: each segment's latest false-trigger loss on the safety sounds."""
    is_safety_sound: Tensor

    def __init__(
        self,
        cache: Tensors,
        recipe: ModelRecipe,
        start: Network | None = None,
        assistant: Network | None = None,
    ) -> None:
        segment_count, schedule = len(cache["log_mel"]), recipe.schedule
        super().__init__(
            _SegmentIndices(segment_count, recipe.batch_size), replace(schedule, workers=0)
        )
        torch.manual_seed(schedule.seed)
        self._cache, self.network = cache, start or Network(recipe.channels)
        self.objective = Objective(self.network.width, cache, recipe.loss_weights)
        self.assistant = assistant and assistant.requires_grad_(False)
        self._peak_rate, self._assistant_weight = (
            recipe.learning_rate,
            recipe.loss_weights.assistant,
        )
        self._hard_negative_count = int(recipe.hard_negative_fraction * recipe.batch_size)
        self.register_buffer("priorities", torch.full((segment_count,), _MIN_PRIORITY))
        self.register_buffer("is_safety_sound", torch.tensor([n in SAFETY_SOUNDS for n in OUTPUTS]))
        # The regression heads start from random weights, and would damage a trained network.
        self._warm_up_steps = min(_MAX_HEAD_WARM_UP_STEPS, schedule.steps // 10) if start else 0

    def on_fit_start(self) -> None:
        self._cache = {name: values.to(self.device) for name, values in self._cache.items()}

    def losses(self, batch: Tensors) -> Tensors:
        rows = batch["rows"]
        if count := self._hard_negative_count:
            rows = torch.cat([rows[count:], torch.multinomial(self.priorities, count, True)])
        batch = {}
        for name, values in self._cache.items():  # a teacher may have heard only the first rows
            batch[name] = values[rows.clamp(max=len(values) - 1)]
            batch[f"has_{name}"] = rows < len(values)
        log_mel = _augment_spectrum(decode_log_mel(batch["log_mel"]))
        if self.assistant:  # only the assistant labels these additional rows
            log_mel = torch.cat([log_mel, _distort_spectrum(log_mel[: len(rows) // 2 + 1])])
        log_mel = log_mel[..., None].permute(0, 3, 1, 2)  # channels last is faster
        logits, hidden = (output[..., 0].mT.float() for output in self.network(log_mel)[:2])
        if self.global_step < self._warm_up_steps:
            logits, hidden = logits.detach(), hidden.detach()
        with torch.autocast(self.device.type, enabled=False):
            losses, false_triggers = self.objective(logits[: len(rows)], hidden[: len(rows)], batch)
        if self.assistant:
            targets = self.assistant.eval()(log_mel)[0][..., 0].mT.float()
            entropy = compute_distillation_loss(logits, targets)
            losses["assistant"] = self._assistant_weight * entropy.sum(2).mean()
        priorities = (false_triggers * self.is_safety_sound).sum(1)
        self.priorities[rows] = priorities.clamp(_MIN_PRIORITY, _MAX_PRIORITY)
        return dict(losses)

    def learning_rate(self) -> float:
        return self._peak_rate * float(np.interp(self.progress, [0, 0.02, 0.3, 1], [0.03, 1, 1, 0]))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        network = self.network
        layers = [*network.causal[1:], network.collapse]
        kernels = [weight for layer in layers for weight in layer.parameters() if weight.ndim == 4]
        rest = [
            weight
            for weight in self.parameters()
            if weight.requires_grad and all(weight is not kernel for kernel in kernels)
        ]
        return MuonAndAdam(kernels, rest)


def _augment_spectrum(log_mel: Tensor) -> Tensor:
    """Apply a random gain, frequency response and notch, so that no two epochs are the same."""
    count, device = len(log_mel), log_mel.device
    bands = torch.arange(FRONT_END.mels, device=device)
    cosines = (torch.pi * torch.arange(8, device=device)[:, None] * bands / len(bands)).cos()
    log_gain = (0.25 * torch.randn(count, 8, 1, device=device) * cosines).sum(1)
    centres, widths, chances = torch.rand(3, count, 1, device=device)
    is_notched = ((bands - centres * len(bands)).abs() < 1 + 3 * widths) & (chances < 0.25)
    power = (log_mel.exp() - FRONT_END.floor).clamp(min=0)
    return torch.log(power * (log_gain - 2.5 * is_notched).exp()[:, None] + FRONT_END.floor)


def _distort_spectrum(log_mel: Tensor) -> Tensor:
    """Stretch time, shift pitch and overlay half of the rows, to give sounds that no clip has."""
    count, device = len(log_mel), log_mel.device
    band_scale, time_scale, band_shift, mixing = 2 * torch.rand(4, count, device=device) - 1
    transforms = torch.zeros(count, 2, 3, device=device)
    transforms[:, 0, 0], transforms[:, 0, 2] = (0.12 * band_scale).exp(), 0.15 * band_shift
    transforms[:, 1, 1] = (0.3 * time_scale).exp()
    with torch.autocast(device.type, enabled=False):
        grid = affine_grid(transforms, [count, 1, *log_mel.shape[1:]], align_corners=False)
        warped = grid_sample(log_mel[:, None], grid, "bilinear", "reflection", False)[:, 0]
    overlaid = torch.logaddexp(warped, log_mel.roll(1, 0))
    return torch.where(mixing[:, None, None] > 0, overlaid, warped)
