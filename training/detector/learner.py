"""One step of training a detector. All of it, augmentation too, runs on the device."""

from copy import deepcopy
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from earshot_core.common.errors import EarshotError

from ..fit import Batches, Learner, Tensors
from ..mixstyle import WeightedMixStyle
from .data import Data
from .network import Crnn
from .objectives import CONSISTENCY, Outputs, labelled, ramp
from .recipe import Recipe

_MIXUP_CONCENTRATION = 0.2


class _Mixture(Batches):
    """Strong clips, then weak, then unlabelled."""

    def __init__(self, data: Data, sizes: dict[str, int]) -> None:
        self._data, self._sizes = data, sizes

    def draw(self, rng: Generator) -> Tensors:
        clips = [self._data.train[kind].draw(rng, n) for kind, n in self._sizes.items() if n]
        fields = clips[0].dtype.names or ()
        return {f: torch.from_numpy(np.concatenate([each[f] for each in clips])) for f in fields}


def mixup(batch: Tensors, rows: slice, share: float, partners: Tensor) -> None:
    """Blend clips as sound adds up, and their labels in the same shares."""
    for name, every in batch.items():
        own, other = every[rows], every[rows][partners]
        if name == "log_mel":
            every[rows] = other.exp().lerp(own.exp(), share).log()
        else:
            every[rows] = own * other if name == "known" else other.lerp(own, share)


class DetectorLearner(Learner):
    def __init__(self, recipe: Recipe, data: Data) -> None:
        sizes = {kind: n * (kind in data.train) for kind, n in asdict(recipe.batch).items()}
        sizes["unlabelled"] *= recipe.objective in CONSISTENCY
        if recipe.objective not in ("supervised", "mean_teacher") and not sizes["unlabelled"]:
            raise EarshotError(
                f"{recipe.objective} learns from unlabelled clips, and there are none. "
                "Add some, or choose --objective supervised."
            )
        super().__init__(_Mixture(data, sizes), recipe.schedule)
        self._recipe, self._widths = recipe, data.median_widths
        self._strong = slice(sizes["strong"])
        self._weak = slice(sizes["strong"], sizes["strong"] + sizes["weak"])
        # Mean Teacher asks for consistency on every clip; the others, where there is no label.
        self._taught = slice(0 if recipe.objective == "mean_teacher" else self._weak.stop, None)
        torch.manual_seed(recipe.schedule.seed)
        self.student = Crnn(recipe.shape, len(data.classes), data.embedding_size, recipe.mixstyle)
        self.teacher = deepcopy(self.student).requires_grad_(False).eval()

    def losses(self, batch: Tensors) -> Tensors:
        recipe, strong, weak = self._recipe, self._strong, self._weak
        batch = {name: each.float() for name, each in batch.items()}
        if torch.rand(()) < recipe.mixup:
            for rows in strong, weak:
                share = torch.distributions.Beta(
                    _MIXUP_CONCENTRATION, _MIXUP_CONCENTRATION
                ).sample()
                mixup(batch, rows, float(share), torch.randperm(len(batch["known"][rows])))
        inputs, known = (batch["log_mel"], batch["embeddings"]), batch["known"]
        student, teacher = Outputs(*self.student(*inputs)), None
        if recipe.objective in CONSISTENCY:
            teacher = Outputs(*self.teacher(*(each[self._taught] for each in inputs)))
        with torch.autocast(self.device.type, enabled=False):
            frames, clips = batch["frames"][strong], batch["clips"][weak]
            losses = {
                "strong": labelled(student.frames[strong], frames, known[strong, None]),
                "weak": labelled(student.clips[weak], clips, known[weak]),
            }
            if teacher:
                gap = CONSISTENCY[recipe.objective](student.of(self._taught), teacher, self._widths)
                losses["teacher"] = recipe.consistency * self._ramp * gap
        for name, layer in self.student.convolutions.named_children():
            if isinstance(layer, WeightedMixStyle):
                self.log(f"mixing/layer_{name}", layer.latest, batch_size=1)
        return losses

    @torch.no_grad()
    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        # Early on, a plain mean: else the random first weights would linger for a thousand steps.
        share = max(1 - self._recipe.averaging, 1 / (self.global_step + 1))
        with torch.enable_grad():
            super().optimizer_step(*args, **kwargs)
        latest = self.student.state_dict()
        for name, average in self.teacher.state_dict().items():
            if average.is_floating_point():
                average.lerp_(latest[name], share)

    @property
    def _ramp(self) -> float:
        return ramp(self.progress / max(self._recipe.ramp, 1e-9))

    def learning_rate(self) -> float:
        return self._recipe.learning_rate * self._ramp

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.student.parameters(), foreach=True)
