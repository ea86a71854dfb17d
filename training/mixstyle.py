"""Give a clip part of another's style, so that a network leans less on rooms and microphones.

A style is the mean and the deviation over time of [clip, channel, time, frequency].
"""

import torch
from torch import Tensor, nn

_CHANCE = 0.5
_CONCENTRATION = 0.1


def restyle(x: Tensor, share: Tensor, partners: Tensor, strength: Tensor | float = 1.0) -> Tensor:
    """Keep `share` of each clip's own style, and move towards that mix by `strength`."""
    with torch.no_grad():
        variance, mean = torch.var_mean(x.float(), 2, correction=0, keepdim=True)
        deviation = (variance + 1e-6).sqrt()
        share = share.view(-1, 1, 1, 1)
        scale = deviation[partners].lerp(deviation, share) / deviation
        shift = mean[partners].lerp(mean, share) - mean * scale
    # x + strength * (scale * x + shift - x), in one pass over x
    return torch.addcmul((strength * shift).to(x), (1 + strength * (scale - 1)).to(x), x)


class MixStyle(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        if not self.training or torch.rand(()) >= _CHANCE:
            return x
        concentration = torch.full((len(x),), _CONCENTRATION, device=x.device)
        share = torch.distributions.Beta(concentration, concentration).sample()
        return restyle(x, share, torch.randperm(len(x), device=x.device), self.strength(x))

    def strength(self, x: Tensor) -> Tensor | float:
        return 1.0


class WeightedMixStyle(MixStyle):
    """A small CNN decides how strongly each frequency is mixed.

    The residual adds the change that mixing makes, and not the mixed input itself, which would
    double the activations in training alone.
    """

    def __init__(self, channels: int, hidden: int = 8) -> None:
        super().__init__()
        self.weigh = nn.Sequential(
            nn.Conv1d(channels, hidden, 3, padding=1), nn.ReLU(), nn.Conv1d(hidden, 1, 1)
        )
        self.latest = torch.tensor(0.5)
        """The mean strength of the last step that mixed, for the logs."""

    def strength(self, x: Tensor) -> Tensor:
        weights: Tensor = self.weigh(x.mean(2)).sigmoid()[:, :, None]
        self.latest = weights.detach().mean()
        return weights
