"""Train the collapse classifier on its maximum within each episode.

One sample above zero is an alert. The maximum should therefore be low in an ordinary visit, and
high before each deadline of a collapse.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from tqdm import tqdm

from earshot_core.detection.classifier import CollapseClassifier

from .episodes import MAX_TARGETS, Episode

_HIDDEN_SIZES, _MEMBER_COUNT = (96, 40), 2
_BATCH_SIZE, _WARM_UP_STEPS = 96, 100
_WEIGHT_DECAY, _INPUT_DROPOUT = 0.07, 0.01
_INITIAL_LOG_ODDS = -4.0
_POOLING_SHARPNESS = 2.0
# Of the mean loss of a collapse's samples after its first deadline.
_LATE_SAMPLE_WEIGHT = 0.7


class Ensemble(nn.Module):
    """Independent networks, whose errors partly cancel in their mean."""

    def __init__(self, weights: Sequence[Tensor], biases: Sequence[Tensor]) -> None:
        """For each layer, weights [member, input, output] and biases [member, 1, output]."""
        super().__init__()
        self.weights, self.biases = nn.ParameterList(weights), nn.ParameterList(biases)

    @classmethod
    def create_random(cls, input_count: int) -> Self:
        shapes = list(pairwise([input_count, *_HIDDEN_SIZES, 1]))
        biases = [torch.zeros(_MEMBER_COUNT, 1, n) for _, n in shapes]
        biases[-1] += _INITIAL_LOG_ODDS
        return cls([torch.randn(_MEMBER_COUNT, m, n) / m**0.5 for m, n in shapes], biases)

    @classmethod
    def from_classifier(cls, classifier: CollapseClassifier) -> Self:
        """Return an ensemble of one member."""
        weights = [torch.tensor(weight)[None] for weight, _ in classifier.layers]
        return cls(weights, [torch.tensor(bias)[None, None] for _, bias in classifier.layers])

    def forward(self, inputs: Tensor) -> Tensor:
        """From [sample, input] to log-odds [member, sample]."""
        x = inputs.expand(len(self.weights[0]), -1, -1)
        for index, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, x.relu() if index else x, weight)
        return x[..., 0]

    @torch.no_grad()
    def export(self) -> CollapseClassifier:
        """Return one network that computes the members' mean."""
        first, *middle, last = self.weights
        weights = [torch.hstack([*first]), *(torch.block_diag(*weight) for weight in middle)]  # type: ignore[no-untyped-call]
        layers = [(w, b.flatten()) for w, b in zip(weights, self.biases, strict=False)]
        layers.append((last.flatten(0, 1) / len(last), self.biases[-1].mean(0)[0]))
        return CollapseClassifier([(w.detach().numpy(), b.detach().numpy()) for w, b in layers])


def compute_loss(log_odds: Tensor, batch: Sequence[Episode]) -> Tensor:
    """`log_odds` is [member, sample], for the concatenated inputs of `batch`."""
    lengths = torch.tensor([len(episode.inputs) for episode in batch])
    is_collapse = torch.tensor([episode.is_collapse for episode in batch])
    padded = [e.targets + [(1, 0.0)] * (MAX_TARGETS - len(e.targets)) for e in batch]
    prefix_lengths, weights = torch.tensor(padded, dtype=torch.float32).unbind(2)
    positions = torch.arange(int(lengths.max()))
    indices = ((lengths.cumsum(0) - lengths)[:, None] + positions).clamp(max=lengths.sum() - 1)
    values = log_odds[:, indices, None]  # [member, episode, position, target]
    is_inside = positions[:, None] < prefix_lengths[:, None]
    masked = values.detach().masked_fill(~is_inside, -torch.inf)
    # The value is the maximum, and its gradient is shared among the samples that are near it.
    shares = (_POOLING_SHARPNESS * masked).softmax(2)
    maxima = masked.amax(2) + (shares * (values - values.detach())).sum(2)
    labels = is_collapse[:, None].float().expand_as(maxima)
    loss = binary_cross_entropy_with_logits(maxima, labels, weights, reduction="sum")
    is_late = is_collapse[:, None] & ~is_inside[..., 0] & (positions < lengths[:, None])
    late_loss = (softplus(-values[..., 0]) * is_late / lengths[:, None]).sum()
    return (loss + _LATE_SAMPLE_WEIGHT * late_loss) / len(batch)


def train_classifier(
    episodes: Sequence[Episode],
    start: CollapseClassifier | None,
    epochs: int,
    learning_rate: float,
    seed: int,
) -> CollapseClassifier:
    torch.manual_seed(seed)
    rng, input_count = np.random.default_rng(seed), episodes[0].inputs.shape[1]
    ensemble = Ensemble.from_classifier(start) if start else Ensemble.create_random(input_count)
    groups: list[dict[str, Any]] = [
        {"params": ensemble.weights},
        {"params": ensemble.biases, "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(
        groups, learning_rate, (0.9, 0.995), 1e-6, _WEIGHT_DECAY, fused=True
    )
    order = np.concatenate([rng.permutation(len(episodes)) for _ in range(epochs)])
    batches = np.array_split(order, max(len(order) // _BATCH_SIZE, 1))
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / len(batches))
    )
    for indices in tqdm(batches, "Training the classifier", mininterval=5):
        batch = [episodes[index] for index in indices]
        inputs = torch.from_numpy(np.concatenate([episode.inputs for episode in batch])).float()
        # One mask for a whole episode, or its maximum would select the most favourable mask.
        masks = nn.functional.dropout(torch.ones(len(batch), inputs.shape[1]), _INPUT_DROPOUT)
        inputs *= masks.repeat_interleave(torch.tensor([len(e.inputs) for e in batch]), 0)
        optimiser.zero_grad()
        compute_loss(ensemble(inputs), batch).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        scheduler.step()
    return ensemble.export()
