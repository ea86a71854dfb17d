"""What a student learns from labels, and from its teacher: a running average of itself."""

from collections.abc import Callable, Sequence
from functools import partial
from math import exp
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, mse_loss, pad

from .recipe import Objective

_SURE, _SURELY_NOT = 0.7, 0.3


class Outputs(NamedTuple):
    frames: Tensor
    """[clip, frame, class]"""
    clips: Tensor
    """[clip, class]"""

    def of(self, rows: slice) -> "Outputs":
        return Outputs(self.frames[rows], self.clips[rows])


def ramp(progress: float) -> float:
    return exp(-5 * (1 - min(progress, 1)) ** 2)


def median_filter(frames: Tensor, widths: Sequence[int]) -> Tensor:
    """Over time, with an odd width for each class."""
    filtered = torch.empty_like(frames)
    for width in set(widths):
        columns = [column for column, each in enumerate(widths) if each == width]
        padded = pad(frames[..., columns].mT, (width // 2, width // 2), "replicate")
        filtered[..., columns] = padded.unfold(2, width, 1).median(3).values.mT
    return filtered


def labelled(probabilities: Tensor, targets: Tensor, known: Tensor) -> Tensor:
    """The mean cross-entropy over what is labelled. `known` is 0 for a masked class."""
    known = known.expand_as(targets)
    total = binary_cross_entropy(probabilities, targets, known, reduction="sum")
    return total / known.sum().clamp(min=1)


def mean_teacher(student: Outputs, teacher: Outputs, _: Sequence[int]) -> Tensor:
    return mse_loss(student.frames, teacher.frames) + mse_loss(student.clips, teacher.clips)


def confident(student: Outputs, teacher: Outputs, widths: Sequence[int]) -> Tensor:
    """Only what the teacher believes to be present is taught."""
    clips = (teacher.clips > 0.5).float()
    frames = median_filter(clips[:, None] * (teacher.frames > 0.5), widths)
    frame_weights = teacher.frames * teacher.clips[:, None] * frames
    clip_loss = binary_cross_entropy(student.clips, clips, teacher.clips * clips)
    return clip_loss + binary_cross_entropy(student.frames, frames, frame_weights)


def two_thresholds(
    student: Outputs, teacher: Outputs, widths: Sequence[int], *, balance: bool
) -> Tensor:
    """What the teacher believes to be absent is taught too."""
    frames = median_filter(teacher.frames, widths)
    return _sure(student.clips, teacher.clips, balance) + _sure(student.frames, frames, balance)


def _sure(student: Tensor, teacher: Tensor, balance: bool) -> Tensor:
    present, absent = teacher * (teacher >= _SURE), (1 - teacher) * (teacher <= _SURELY_NOT)
    if balance:
        smaller = torch.minimum(present.sum(), absent.sum())
        present, absent = (
            each * smaller / each.sum().clamp(min=1e-9) for each in (present, absent)
        )
    return binary_cross_entropy(student, (teacher >= _SURE).float(), present + absent)


CONSISTENCY: dict[Objective, Callable[[Outputs, Outputs, Sequence[int]], Tensor]] = {
    "mean_teacher": mean_teacher,
    "confident": confident,
    "two_thresholds": partial(two_thresholds, balance=False),
    "balanced": partial(two_thresholds, balance=True),
}
