"""A small network that corrects a model's scores from its embeddings, near the user's sounds only.

It also learns to change nothing that the model remembers, nor any made-up sound.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from torch.nn.utils.rnn import pad_sequence
from tqdm import trange

from earshot_core.common.sounds import CALLS_FOR_HELP, Sound

from ..model.objective import SUSTAINED
from .examples import Window
from .memory import Memory

SAFETY = (*sorted(CALLS_FOR_HELP), Sound.ALARM)
_UNITS = 128
# How many of each a step learns from.
_WINDOWS, _REMEMBERED, _MADE_UP = 32, 2048, 256
_RATE, _DECAY = 3e-3, 0.1
_MARGIN = 1.0
_JITTER = 0.3
# Against an error in a window: changing other sounds' scores, and their log-odds however low.
_FORGETTING_COST, _DRIFT_COST = 30.0, 0.3
# A false safety sound counts as this many errors, since it may wake a carer.
_ALARMING = 5
_OUT_OF_PLAY = -50.0


class Correction(nn.Module):
    """It cannot lower a safety sound's score, nor raise that of a sound with no examples."""

    def __init__(self, seeds: Tensor, labels: Sequence[str], taught: Tensor) -> None:
        """Each unit starts out answering to one of the embeddings in `seeds`."""
        super().__init__()
        self.units = nn.Linear(seeds.shape[1], len(seeds))
        self.votes = nn.Linear(len(seeds), len(labels), bias=False)
        directions = seeds / seeds.square().sum(1, keepdim=True).clamp(min=1)
        self.units.load_state_dict({"weight": 3 * directions, "bias": -torch.ones(len(seeds))})
        nn.init.zeros_(self.votes.weight)
        self._lowest = torch.tensor([[0.0 if s in SAFETY else -torch.inf] for s in labels])
        self._highest = torch.where(taught, torch.inf, 0)[:, None]

    def forward(self, embeddings: Tensor) -> Tensor:
        """What to add to each sound's log-odds."""
        changes: Tensor = self.votes(self.units(embeddings).relu())
        return changes

    @torch.no_grad()
    def keep_in_bounds(self) -> None:
        """No unit is ever negative, so a vote's sign is that of its effect on any sound."""
        self.votes.weight.clamp_(self._lowest, self._highest)


class _Examples:
    def __init__(self, windows: Sequence[Window], labels: Sequence[str]) -> None:
        embeddings = [torch.from_numpy(each.embeddings) for each in windows]
        margins = [torch.from_numpy(each.margins) for each in windows]
        self.steps = torch.cat(embeddings)
        self.present = torch.from_numpy(np.array([each.present for each in windows]))
        absent = torch.from_numpy(np.array([each.absent for each in windows]))
        self._false_costs = absent * _costs(labels)
        self._embeddings, self._margins = embeddings, margins
        # Half of what full training asks, since these recordings are not trimmed.
        shares = torch.tensor([SUSTAINED.get(sound, 0.0) / 2 for sound in labels])
        lengths = torch.tensor([[len(each)] for each in margins])
        self._needed = (shares * lengths).round().clamp(min=2).minimum(lengths)
        _, kinds, counts = torch.unique(self.present, False, True, True, dim=0)
        self._chances = counts[kinds].float().rsqrt()  # so that a rare class is drawn more

    def loss(self, correction: Correction) -> Tensor:
        """A sound must score at its best steps if it is present, and at none if it is absent."""
        rows = torch.multinomial(self._chances, _WINDOWS, replacement=True)
        embeddings = pad_sequence([self._embeddings[row] for row in rows.tolist()], True)
        before = pad_sequence([self._margins[row] for row in rows.tolist()], True, _OUT_OF_PLAY)
        after = before + correction(embeddings + _JITTER * torch.randn_like(embeddings))
        ranked = after.where(before > _OUT_OF_PLAY, _OUT_OF_PLAY).sort(1, descending=True).values
        needed = self._needed[rows]
        best = torch.arange(ranked.shape[1])[:, None] < needed[:, None]
        misses = (softplus(_MARGIN - ranked) * best).sum(1) / needed * self.present[rows]
        false_triggers = softplus(ranked[:, :2] + _MARGIN).mean(1) * self._false_costs[rows]
        return (misses + false_triggers).sum(1).mean()


def learn(
    own: Sequence[Window],
    made_up: Sequence[Window],
    memory: Memory,
    labels: Sequence[str],
    steps: int,
) -> Correction:
    examples, costs = _Examples(own, labels), _costs(labels)
    other_embeddings = torch.from_numpy(np.vstack([each.embeddings for each in made_up]))
    other_margins = torch.from_numpy(np.vstack([each.margins for each in made_up]))
    seeds = examples.steps[torch.randint(len(examples.steps), (_UNITS,))]
    correction = Correction(seeds, labels, examples.present.any(0))
    optimiser = torch.optim.AdamW(correction.parameters(), weight_decay=_DECAY, fused=True)
    for step in trange(steps, desc="Learning"):
        rows = torch.randint(len(other_margins), (_MADE_UP,))
        embeddings, margins = memory.recall(_REMEMBERED)
        changes = correction(torch.cat([embeddings, other_embeddings[rows]]))
        before = torch.cat([margins, other_margins[rows]])
        forgotten = binary_cross_entropy_with_logits(
            before + changes, before.sigmoid(), costs, reduction="none"
        )
        harm = _FORGETTING_COST * forgotten + _DRIFT_COST * changes.abs()
        loss = examples.loss(correction) + harm.sum(1).mean()
        optimiser.param_groups[0]["lr"] = _RATE * (1 - step / steps)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        correction.keep_in_bounds()
    return correction


def _costs(labels: Sequence[str]) -> Tensor:
    return torch.tensor([_ALARMING if sound in SAFETY else 1.0 for sound in labels])
