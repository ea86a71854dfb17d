"""The CRNN: convolutions and a frozen encoder's embeddings, into a GRU, into frames and clips."""

from collections.abc import Callable
from math import log2

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool1d

from ..mixstyle import MixStyle, WeightedMixStyle
from .recipe import FRAME_SAMPLES, Mixing, Shape

_MIXED_DEPTHS = 3  # the input, and what the first two blocks give
_MIXERS: dict[Mixing, Callable[[int], nn.Module]] = {
    "none": nn.Identity,
    "frequency": lambda _: MixStyle(),
    "weighted": WeightedMixStyle,
}


class _Gate(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.linear = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        gated: Tensor = self.linear(x) * x.sigmoid()
        return gated


class Crnn(nn.Module):
    def __init__(self, shape: Shape, classes: int, embedding_size: int, mixing: Mixing) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels, bands, width = 1, shape.mels, shape.filters[-1]
        for depth, filters in enumerate(shape.filters):
            pool = (2 if depth < log2(FRAME_SAMPLES / shape.hop) else 1, min(2, bands))
            layers += [
                nn.Identity(),
                nn.Conv2d(channels, filters, 3, padding=1, bias=False),
                nn.BatchNorm2d(filters),
                _Gate(filters),
                nn.Dropout(shape.dropout),
                nn.AvgPool2d(pool),
            ]
            channels, bands = filters, bands // pool[1]
        # Projecting each and adding is projecting their concatenation, at a part of the cost.
        self.from_convolutions = nn.Linear(width * bands, width)
        self.from_encoder = nn.Linear(embedding_size, width, False) if embedding_size else None
        self.recurrent = nn.GRU(
            width, shape.recurrent, shape.layers, batch_first=True, bidirectional=True
        )
        self.dropout = nn.Dropout(shape.dropout)
        self.classify = nn.Linear(2 * shape.recurrent, classes)
        self.attend = nn.Linear(2 * shape.recurrent, classes)
        nn.init.constant_(self.classify.bias, -2)
        # Last, so that one seed gives every method the same weights to begin with.
        per_block = len(layers) // len(shape.filters)
        for depth, size in enumerate((1, *shape.filters[:-1])[:_MIXED_DEPTHS]):
            layers[depth * per_block] = _MIXERS[mixing](size)
        self.convolutions = nn.Sequential(*layers)

    def forward(self, log_mel: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Take [clip, time, *]; give probabilities for [clip, frame, class] and [clip, class]."""
        image = (log_mel / 4 + 0.5)[..., None].permute(0, 3, 1, 2)  # channels last is faster
        x = self.from_convolutions(self.convolutions(image).permute(0, 2, 3, 1).flatten(2))
        if self.from_encoder is not None:
            encoded = self.from_encoder(self.dropout(embeddings))
            x = x + adaptive_avg_pool1d(encoded.mT, x.shape[1]).mT
        with torch.autocast(x.device.type, enabled=False):  # probabilities need full precision
            x = self.dropout(self.recurrent(x.float())[0])
            frames = self.classify(x).sigmoid()
            attention = self.attend(x).log_softmax(2).softmax(1)
        return frames, (frames * attention).sum(1).clamp(0, 1)
