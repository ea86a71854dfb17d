"""Batched signal processing in PyTorch. Audio is [row, sample], and parameters are [row, 1]."""

from functools import cache
from math import log

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool1d, pad

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.hearing.frontend import FrontEnd

EQUALISER_TERMS = 6
_STFT_SIZE, _STFT_HOP = 512, 256
_AGC_FRAME = 128
_AGC_RELEASE_DB_PER_FRAME = 0.1
_MU = 255


class LogMel(nn.Module):
    """Computes what `FrontEnd.compress(FrontEnd.mel(...))` does, for a batch."""

    window: Tensor
    filters: Tensor

    def __init__(self, front_end: FrontEnd) -> None:
        super().__init__()
        self.front_end = front_end
        self.register_buffer("window", torch.hann_window(front_end.window))
        self.register_buffer("filters", torch.from_numpy(front_end.create_filterbank()))

    def forward(self, audio: Tensor) -> Tensor:
        """Return [row, frame, mel], with one frame for each whole window."""
        settings = self.front_end
        frames = audio.unfold(1, settings.window, settings.hop) * self.window
        spectrum: Tensor = torch.fft.rfft(frames, settings.fft).abs() ** settings.exponent
        return (spectrum @ self.filters + settings.floor).log()


def to_amplitude(decibels: Tensor) -> Tensor:
    return (decibels * (log(10) / 20)).exp()


def compute_rms(audio: Tensor, lengths: Tensor | None = None) -> Tensor:
    """With `lengths`, average all the energy of a row over that many samples."""
    energy = audio.square().sum(1, keepdim=True)
    return (energy / (audio.shape[1] if lengths is None else lengths)).sqrt() + 1e-9


@cache
def get_frequencies(sample_count: int, device: torch.device) -> Tensor:
    """In Hz, offset by 1 Hz so that none is zero."""
    frequencies: Tensor = torch.fft.rfftfreq(sample_count, 1 / SAMPLE_RATE, device=device)
    return frequencies + 1


def compute_band_gain(hz: Tensor, low_hz: Tensor, high_hz: Tensor, order: Tensor | int) -> Tensor:
    """The magnitude response of a Butterworth band-pass filter."""
    return ((1 + (low_hz / hz) ** (2 * order)) * (1 + (hz / high_hz) ** (2 * order))).rsqrt()


def compute_equaliser_gain(hz: Tensor, terms_db: Tensor) -> Tensor:
    """A smooth response from [row, EQUALISER_TERMS] cosine amplitudes over the mel scale."""
    return to_amplitude(terms_db @ _create_cosine_basis(hz))


@cache
def _create_cosine_basis(hz: Tensor) -> Tensor:
    mel = torch.log1p(hz / 700) / np.log1p(SAMPLE_RATE / 2 / 700)
    orders = torch.arange(1, EQUALISER_TERMS + 1, device=hz.device)[:, None]
    return torch.cos(torch.pi * orders * mel) / orders.sqrt()


def apply_response(audio: Tensor, response: Tensor) -> Tensor:
    """Circular convolution. `response` is [row, frequency]."""
    filtered: Tensor = torch.fft.irfft(torch.fft.rfft(audio) * response, audio.shape[1])
    return filtered


def suppress_noise(audio: Tensor, lengths: Tensor, strength: Tensor, floor_db: Tensor) -> Tensor:
    """Spectral subtraction of the noise in each row's first `lengths` samples."""
    window = torch.hann_window(_STFT_SIZE, device=audio.device)
    spectrum = torch.stft(audio, _STFT_SIZE, _STFT_HOP, window=window, return_complex=True)
    power = spectrum.abs().square()
    frame_counts = (lengths.long() // _STFT_HOP).clamp(min=1)[..., None]
    is_padding = torch.arange(power.shape[2], device=audio.device) >= frame_counts
    ranked = power.masked_fill(is_padding, torch.inf).sort(2).values
    # The 20th percentile of exponentially distributed power is 0.22 of its mean.
    noise = ranked.gather(2, (frame_counts // 5).expand(-1, power.shape[1], 1)) / 0.22
    smoothed = nn.functional.avg_pool2d(power[:, None], 3, 1, 1)[:, 0] + 1e-20
    gain = (1 - strength[..., None] * noise / smoothed).clamp(min=0).sqrt()
    gain = gain.maximum(to_amplitude(floor_db)[..., None])
    return torch.istft(spectrum * gain, _STFT_SIZE, _STFT_HOP, window=window, length=audio.shape[1])


def control_gain(audio: Tensor, target_db: Tensor, slope: Tensor, max_gain_db: Tensor) -> Tensor:
    """Automatic gain control with an instant attack and a release of 12.5 dB a second."""
    peak_db = 20 * (max_pool1d(audio.abs()[:, None], _AGC_FRAME)[:, 0] + 1e-9).log10()
    release_db = _AGC_RELEASE_DB_PER_FRAME * torch.arange(peak_db.shape[1], device=audio.device)
    envelope_db = (peak_db + release_db).cummax(1).values - release_db
    gain = to_amplitude((slope * (target_db - envelope_db)).minimum(max_gain_db))
    return audio * interpolate(gain[:, None], audio.shape[1], mode="linear")[:, 0]


def change_dynamics(audio: Tensor, exponent: Tensor) -> Tensor:
    """Expand (`exponent` above 0) or compress the envelope, leaving its peak unchanged."""
    power = nn.functional.avg_pool1d(audio.square()[:, None], 4 * _AGC_FRAME, _AGC_FRAME, 192)[:, 0]
    gain = (power / (power.amax(1, keepdim=True) + 1e-20) + 1e-9).pow(exponent / 2).clamp(max=5)
    return audio * interpolate(gain[:, None], audio.shape[1], mode="linear")[:, 0]


def drop_samples(audio: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
    """Zero the intervals given by `starts` and `lengths`, both [row, dropout]."""
    changes = torch.zeros_like(pad(audio, (0, 1)))
    changes.scatter_add_(1, starts.long(), torch.ones_like(starts))
    changes.scatter_add_(
        1, (starts + lengths).long().clamp(max=audio.shape[1]), -torch.ones_like(starts)
    )
    return audio * (changes.cumsum(1)[:, :-1] < 0.5)


def quantise(audio: Tensor, step: Tensor | float) -> Tensor:
    return (audio / step).round() * step


def apply_mu_law(audio: Tensor) -> Tensor:
    """The 8-bit companding of G.711."""
    encoded = quantise(torch.log1p(_MU * audio.abs()) / np.log1p(_MU), 1 / 127)
    return audio.sign() * torch.expm1(encoded * np.log1p(_MU)) / _MU
