"""The loss. A label says what is in an excerpt but not when, and events follow the peak score."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, softplus

from earshot_core.common.sounds import Sound
from earshot_core.hearing.model import FIRE_ALARM

from ..fit import Tensors
from .library import NO_LABEL
from .outputs import OUTPUTS, SAFETY_SOUNDS

STEPS_PER_FEATURE_FRAME = 2
# The network is causal, so it predicts a frame's features this many steps after the frame starts.
FEATURE_DELAY_STEPS = 3
# The fraction of an excerpt's steps that must score. For the other sounds, two steps are enough.
SUSTAINED: dict[str, float] = {
    FIRE_ALARM: 0.3,
    **dict.fromkeys([Sound.SHOWER, Sound.TAP, Sound.DRYER_OR_SHAVER], 0.7),
    **dict.fromkeys([Sound.MACHINE, Sound.MUSIC, Sound.TOOTH_BRUSHING], 0.5),
    **dict.fromkeys([Sound.TOILET_FLUSH, Sound.SPEECH, Sound.ALARM, Sound.SPLASH], 0.3),
}
_CLASS_WEIGHTS: dict[str, float] = {
    Sound.FALL: 3,
    Sound.HELP: 2.5,
    Sound.DISTRESS: 2,
    Sound.ALARM: 1.5,
}
_POSITIVE_WEIGHT = 2.0
_TEMPERATURE = 2.0
_NEGATIVE_WINDOW_STEPS = 32
_MASKED_LOGIT = -30.0
_MAX_RULED_OUT_LOGIT = -3.0


@dataclass(frozen=True)
class LossWeights:
    """The weight of each part of the loss.

    Args:
        labels: The clips' labels.
        soft_targets: The teacher ensemble's peak score of each sound in each event.
        features: The principal components of YAMNet's and Whisper's features.
        embeddings: The embeddings of `teacher_model`, so that its lessons translate well.
        detector: The detector's scores.
        assistant: The assistant's score of each sound at each step.
    """

    labels: float = 2.0
    soft_targets: float = 3.0
    features: float = 40.0
    embeddings: float = 4.0
    detector: float = 0.2
    assistant: float = 12.0


def create_span_mask(spans: Tensor, step_count: int) -> Tensor:
    """From [segment, slot, 2] to [segment, slot, step]."""
    steps = torch.arange(step_count, device=spans.device)
    return (steps >= spans[..., :1]) & (steps < spans[..., 1:])


def compute_peaks(logits: Tensor, spans: Tensor) -> Tensor:
    """From [segment, step, output] to each span's maximum, [segment, slot, output]."""
    inside = create_span_mask(spans, logits.shape[1])
    return torch.where(inside[..., None], logits[:, None], _MASKED_LOGIT).amax(2)


def find_ruled_out(batch: Tensors) -> Tensor:
    """[segment, slot, output]: the sounds that labels exclude from the whole of a span."""
    inside = create_span_mask(batch["spans"], batch["absent"].shape[1])
    return inside.float() @ (~batch["absent"]).float() == 0


def limit_safety_targets(logits: Tensor, batch: Tensors) -> Tensor:
    """The teachers may not claim a safety sound that the labels rule out."""
    is_safety = torch.tensor([name in SAFETY_SOUNDS for name in OUTPUTS], device=logits.device)
    return torch.where(
        find_ruled_out(batch) & is_safety, logits.clamp(max=_MAX_RULED_OUT_LOGIT), logits
    )


def compute_distillation_loss(logits: Tensor, target_logits: Tensor) -> Tensor:
    """The element-wise cross-entropy at `_TEMPERATURE`."""
    targets = (target_logits / _TEMPERATURE).sigmoid()
    return binary_cross_entropy_with_logits(logits / _TEMPERATURE, targets, reduction="none")


class LabelLoss(nn.Module):
    """Multiple-instance loss: high scores somewhere within a span, and low ones where absent."""

    class_weights: Tensor
    sustained: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer(
            "class_weights", torch.tensor([_CLASS_WEIGHTS.get(n, 1.0) for n in OUTPUTS])
        )
        self.register_buffer("sustained", torch.tensor([SUSTAINED.get(n, 0.0) for n in OUTPUTS]))

    def forward(self, logits: Tensor, batch: Tensors) -> tuple[Tensor, Tensor]:
        """Return the loss per span, and the false-trigger loss of each [segment, output]."""
        step_count, labels = logits.shape[1], batch["labels"]
        inside = create_span_mask(batch["spans"], step_count)[:, :, None]
        columns = labels.clamp(min=0)
        scores = logits.mT.gather(1, columns.flatten(1)[..., None].expand(-1, -1, step_count))
        ranked = (
            scores.view(*labels.shape, -1)
            .masked_fill(~inside, _MASKED_LOGIT)
            .sort(descending=True)
            .values
        )
        required = (self.sustained[columns] * inside.sum(3)).round().clamp(min=2)
        required = required.minimum(inside.sum(3)).clamp(min=1)[..., None]
        is_best = torch.arange(step_count, device=logits.device) < required
        misses = (softplus(-ranked) * is_best / required).sum(3)
        misses = (misses * self.class_weights[columns] * (labels != NO_LABEL)).sum()
        # The two worst steps of each window, and the mean of all.
        penalties = softplus(logits.masked_fill(~batch["absent"], _MASKED_LOGIT))
        windows = penalties.reshape(len(logits), -1, _NEGATIVE_WINDOW_STEPS, len(OUTPUTS))
        false_triggers = (0.5 * windows.topk(2, 2).values.mean(2) + windows.mean(2)).sum(1)
        total = _POSITIVE_WEIGHT * misses + (false_triggers * self.class_weights).sum()
        return total / inside.any(3).sum().clamp(min=1), false_triggers.detach()


class Objective(nn.Module):
    """Holds the regression heads, which only training needs."""

    def __init__(self, width: int, cache: Tensors, weights: LossWeights) -> None:
        super().__init__()
        self._weights, self.label_loss, self.heads = weights, LabelLoss(), nn.ModuleDict()
        if "features" in cache:
            output = nn.Linear(512, cache["features"].shape[2])
            self.heads["features"] = nn.Sequential(nn.Linear(width, 512), nn.ReLU(), output)
        if "embeddings" in cache:
            self.heads["embeddings"] = nn.Linear(width, cache["embeddings"].shape[2])

    def forward(self, logits: Tensor, hidden: Tensor, batch: Tensors) -> tuple[Tensors, Tensor]:
        """Both are [segment, step, *]. Return the named losses, and `LabelLoss`'s second result."""
        label_loss, false_triggers = self.label_loss(logits, batch)
        losses, delayed = (
            {"labels": label_loss},
            hidden[:, FEATURE_DELAY_STEPS::STEPS_PER_FEATURE_FRAME],
        )
        for name, head in self.heads.items():
            targets, is_known = batch[name][:, : delayed.shape[1]].float(), batch[f"has_{name}"]
            errors = mse_loss(head(delayed), targets, reduction="none").mean((1, 2))
            losses[name] = (errors * is_known).sum() / is_known.sum().clamp(min=1)
        peaks = compute_peaks(logits, batch["spans"])
        is_used = batch["spans"][..., 1:] > batch["spans"][..., :1]
        span_count = is_used.sum().clamp(min=1)
        if "soft_targets" in batch:
            entropy = compute_distillation_loss(peaks, batch["soft_targets"])
            is_known = batch["has_soft_targets"][:, None, None]
            losses["soft_targets"] = (entropy * is_used * is_known).sum() / span_count
        if "detector" in batch:
            targets = batch["detector"]
            is_labelled = batch["labels"][..., :1] == torch.arange(
                len(OUTPUTS), device=logits.device
            )
            is_open = ~find_ruled_out(batch) & ~is_labelled & ~targets.isnan()
            entropy = binary_cross_entropy_with_logits(
                peaks, targets.nan_to_num(), reduction="none"
            )
            losses["detector"] = (entropy * is_open).sum() / span_count
        weighted = {name: getattr(self._weights, name) * loss for name, loss in losses.items()}
        return weighted, false_triggers
