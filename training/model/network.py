"""The sound model: a small causal network whose only memory is the state that it hands back."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from earshot_core.hearing.frontend import FrontEnd

from .outputs import OUTPUTS

FRONT_END = FrontEnd(hop=320)
# The channels of the four spectral layers, and then of the temporal layers.
DEFAULT_CHANNELS = (32, 48, 80, 112, 192)
_TIME_STRIDES = (2, 2, 2, 1)
_DILATIONS = (1, 2, 4, 8)
FRAMES_PER_STEP = 8
EMBEDDING_SIZE = 96


class _Causal(nn.Module):
    """Convolution, batch norm and ReLU over [batch, channel, time, frequency]."""

    def __init__(self, conv: nn.Conv2d, bands: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(conv, nn.BatchNorm2d(conv.out_channels), nn.ReLU(inplace=True))
        self.past = (conv.kernel_size[0] - 1) * conv.dilation[0] - (conv.stride[0] - 1)
        self.state_shape = (conv.in_channels, self.past, bands)

    def forward(self, x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        if state is None:  # padding keeps the faster memory layout
            x = nn.functional.pad(x, (0, 0, self.past, 0))
        else:
            x = torch.cat([state, x], 2)
        return self.layers(x), x[:, :, -self.past :]


class Network(nn.Module):
    """Strided 3x3 convolutions down to one step per 160 ms, then dilated ones over 5 s."""

    def __init__(self, layer_channels: Sequence[int] = DEFAULT_CHANNELS) -> None:
        super().__init__()
        *spectral_channels, width = layer_channels
        self.width = width
        self.spectral, channels, bands = [], 1, FRONT_END.mels
        for filters, stride in zip(spectral_channels, _TIME_STRIDES, strict=True):
            conv = nn.Conv2d(channels, filters, 3, (stride, 2), (0, 1), bias=False)
            self.spectral.append(_Causal(conv, bands))
            channels, bands = filters, bands // 2
        self.collapse = nn.Sequential(
            nn.Conv2d(channels, width, (1, bands), bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
        )
        self.temporal = [
            _Causal(nn.Conv2d(width, width, (3, 1), dilation=(dilation, 1), bias=False), 1)
            for dilation in _DILATIONS
        ]
        self.causal = nn.ModuleList([*self.spectral, *self.temporal])
        self.dropout = nn.Dropout(0.1)
        self.classify = nn.Conv2d(width, len(OUTPUTS), 1)
        nn.init.constant_(self.classify.get_parameter("bias"), -4)
        self.embed = nn.Conv2d(width, EMBEDDING_SIZE, 1).requires_grad_(False)

    @torch.no_grad()
    def whiten(self, log_mel: Tensor) -> None:
        """Fit `embed` as a whitening PCA, so that embeddings compare by cosine similarity."""
        features = self.eval()(log_mel)[1].transpose(0, 1).flatten(1)
        variances, axes = (part.float() for part in torch.linalg.eigh(features.cov().double()))
        weight = (axes / variances.clamp(min=1e-6).sqrt()).T[-EMBEDDING_SIZE:]
        state = {"weight": weight[..., None, None], "bias": -weight @ features.mean(1)}
        self.embed.load_state_dict(state)

    def create_state(self) -> list[Tensor]:
        return [torch.zeros(1, *layer.state_shape) for layer in [*self.spectral, *self.temporal]]

    def forward(
        self, log_mel: Tensor, state: list[Tensor] | None = None
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Take [batch, 1, frame, mel]; give logits and embeddings as [batch, *, step, 1]."""
        x = (log_mel + 5) * 0.25
        before, after = iter(state or ()), []
        for layer in self.spectral:
            x, past = layer(x, next(before, None))
            after.append(past)
        x = self.collapse(x)
        for layer in self.temporal:
            change, past = layer(x, next(before, None))
            x = x + change
            after.append(past)
        return self.classify(self.dropout(x)), x, after
