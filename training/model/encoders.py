"""The frozen YAMNet and Whisper encoders, in PyTorch.

Both take [segment, sample] audio and return [segment, frame, feature], one frame each 320 ms.
"""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.errors import EarshotError

from ..encoders import Yamnet
from ..tflite import read_convolutions
from .dsp import LogMel

FRAME_SAMPLES = 5120
_HOP = 160
_WHISPER_WINDOW, _WHISPER_MELS, _WHISPER_HEAD_SIZE = 400, 80, 64
_WHISPER_CHUNK_SAMPLES = 32 * FRAME_SAMPLES
_WHISPER_PREFIX = "model.encoder."
_SAFETENSORS_TYPES = {"F32": "<f4", "F16": "<f2"}


class YamnetEncoder(nn.Module):
    """Runs on 96-frame patches, since YAMNet's output depends on its padding."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        try:
            layers = read_convolutions(path)
        except Exception:  # noqa: BLE001 - a foreign file fails anywhere in the flatbuffer parser
            raise EarshotError(
                f"{path} is not a YAMNet: Google's classification .tflite."
            ) from None
        self.log_mel, self.convolutions = LogMel(Yamnet.FRONT_END), nn.ModuleList()
        self._layers = layers
        for layer in layers:
            filters, channels, size, _ = layer.kernel.shape
            padding = size // 2 if layer.stride == 1 else 0
            convolution = nn.Conv2d(
                channels * layer.groups, filters, size, layer.stride, padding, groups=layer.groups
            )
            weights = {"weight": torch.tensor(layer.kernel), "bias": torch.tensor(layer.bias)}
            convolution.load_state_dict(weights)
            self.convolutions.append(convolution.to(memory_format=torch.channels_last))  # type: ignore[call-overload]

    def forward(self, audio: Tensor) -> Tensor:
        margin = (Yamnet.PATCH_FRAMES * _HOP - FRAME_SAMPLES + Yamnet.FRONT_END.window - _HOP) // 2
        log_mel = self.log_mel(functional.pad(audio, (margin, margin), "reflect"))
        patches = log_mel.unfold(1, Yamnet.PATCH_FRAMES, FRAME_SAMPLES // _HOP).mT
        x = patches.flatten(0, 1)[:, None]
        with torch.autocast("cuda", torch.float16, enabled=audio.is_cuda):
            for layer, convolution in zip(self._layers, self.convolutions, strict=True):
                if layer.stride > 1:  # TensorFlow's "same" padding
                    x = functional.pad(x, (0, 1, 0, 1))
                x = convolution(x).clamp_(*layer.output_range)
        embeddings: Tensor = x.float().mean((2, 3)).clamp(min=0).sqrt()
        return embeddings.view(len(audio), -1, embeddings.shape[1])


class WhisperEncoder(nn.Module):
    """Reads the encoder of a Whisper checkpoint in Hugging Face's safetensors layout.

    Its features are the outputs of every second layer, since the last keeps little but speech.
    """

    filters: Tensor

    def __init__(self, path: Path) -> None:
        super().__init__()
        try:
            weights = _read_safetensors(path, _WHISPER_PREFIX)
            is_valid = weights["conv1.weight"].shape[1] == _WHISPER_MELS
        except (ValueError, LookupError, TypeError, AttributeError):
            is_valid = False
        if not is_valid:
            raise EarshotError(f"{path} is not the model.safetensors of an 80-mel Whisper.")
        self._layer_count = sum(name.endswith("fc1.weight") for name in weights)
        self.register_buffer("filters", _create_slaney_filterbank())
        for name, weight in weights.items():
            self.register_buffer(name.replace(".", "_"), weight)

    def forward(self, audio: Tensor) -> Tensor:
        chunks = audio.reshape(-1, _WHISPER_CHUNK_SAMPLES)
        window = torch.hann_window(_WHISPER_WINDOW, device=audio.device)
        spectrum = torch.stft(chunks, _WHISPER_WINDOW, _HOP, window=window, return_complex=True)
        log_mel = (self.filters @ spectrum[..., :-1].abs().square()).clamp(min=1e-10).log10()
        log_mel = (log_mel.maximum(log_mel.amax((1, 2), keepdim=True) - 8) + 4) / 4
        features = []
        with torch.autocast("cuda", torch.float16, enabled=audio.is_cuda):
            x = functional.gelu(functional.conv1d(log_mel, *self._get_weights("conv1"), 1, 1))
            x = functional.gelu(functional.conv1d(x, *self._get_weights("conv2"), 2, 1)).mT
            x = x + self.get_buffer("embed_positions_weight")[: x.shape[1]]
            for index in range(self._layer_count):
                x = self._run_layer(x, f"layers_{index}")
                if index % 2:
                    frames = x.reshape(len(audio), -1, FRAME_SAMPLES // (2 * _HOP), x.shape[2])
                    features.append(functional.layer_norm(frames, x.shape[2:]).mean(2))
        return torch.cat(features, 2).float()

    def _get_weights(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self.get_buffer(f"{name}_weight"), getattr(self, f"{name}_bias", None)

    def _run_layer(self, x: Tensor, layer: str) -> Tensor:
        def project(inputs: Tensor, name: str) -> Tensor:
            return functional.linear(inputs, *self._get_weights(f"{layer}_{name}"))

        def normalise(inputs: Tensor, name: str) -> Tensor:
            weights = self._get_weights(f"{layer}_{name}_layer_norm")
            return functional.layer_norm(inputs, x.shape[2:], *weights)

        normalised, head_shape = normalise(x, "self_attn"), (*x.shape[:2], -1, _WHISPER_HEAD_SIZE)
        query, key, value = (
            project(normalised, f"self_attn_{name}_proj").view(head_shape).transpose(1, 2)
            for name in "qkv"
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        x = x + project(attended.transpose(1, 2).flatten(2), "self_attn_out_proj")
        return x + project(functional.gelu(project(normalise(x, "final"), "fc1")), "fc2")


def _read_safetensors(path: Path, prefix: str) -> dict[str, Tensor]:
    data = path.read_bytes()
    header_end = 8 + int.from_bytes(data[:8], "little")
    tensors = {}
    for name, entry in json.loads(data[8:header_end]).items():
        if name.startswith(prefix):
            start, end = (header_end + offset for offset in entry["data_offsets"])
            values = np.frombuffer(data[start:end], _SAFETENSORS_TYPES[entry["dtype"]])
            tensors[name.removeprefix(prefix)] = torch.tensor(values).float().view(entry["shape"])
    return tensors


def _create_slaney_filterbank() -> Tensor:
    """[mel, frequency]: area-normalised triangles, linear below 1 kHz and logarithmic above."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, _WHISPER_MELS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * log_step))
    hz = np.fft.rfftfreq(_WHISPER_WINDOW, 1 / SAMPLE_RATE)
    triangles = [
        np.interp(hz, edges[n : n + 3], [0, 2 / (edges[n + 2] - edges[n]), 0])
        for n in range(_WHISPER_MELS)
    ]
    return torch.tensor(np.array(triangles), dtype=torch.float32)
