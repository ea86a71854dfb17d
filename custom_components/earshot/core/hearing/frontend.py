"""Samples to log-mel frames, for training and listening alike."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..common.audio import SAMPLE_RATE, Floats
from .matmul import Call, Weights


@dataclass(frozen=True)
class FrontEnd:
    """Settings that travel in the model file. Lengths are in samples."""

    window: int = 512
    fft: int = 512
    hop: int = 160
    mels: int = 64
    low_hz: float = 50.0
    high_hz: float = 7600.0
    exponent: int = 2
    floor: float = 1e-6

    def mel(self, samples: Floats) -> Floats:
        """One row for each whole window in `samples`."""
        mel, calls = self.plan(samples)
        for call in calls:
            call()
        return mel

    def plan(self, samples: Floats) -> tuple[Floats, list[Call]]:
        """An array, and the calls that fill it from whatever `samples` holds by then."""
        frames = sliding_window_view(samples, self.window)[:: self.hop]
        windowed = np.zeros((len(frames), self.fft), np.float32)
        spectrum: NDArray[Any] = np.empty((len(frames), self.fft // 2 + 1), np.complex64)
        magnitude = np.empty(spectrum.shape, np.float32)
        mel = np.empty((len(frames), self.mels), np.float32)
        return mel, [
            partial(np.multiply, frames, self._hann, windowed[:, : self.window]),
            # Without a norm, NumPy would work in double precision.
            partial(np.fft.rfft, windowed, norm="forward", out=spectrum),
            partial(np.abs, spectrum, magnitude),
            partial(magnitude.__ipow__, self.exponent),
            *(
                call
                for bins, bands, filters in self._filters
                for call in filters.calls(magnitude[:, bins], mel[:, bands])
            ),
        ]

    def compress(self, mel: Floats, out: Floats | None = None) -> Floats:
        return np.asarray(np.log(mel + self.floor, out, dtype=np.float32))

    def create_filterbank(self) -> Floats:
        """[frequency, mel]: unnormalised triangles on the HTK mel scale."""
        bins = np.log1p(np.fft.rfftfreq(self.fft, 1 / SAMPLE_RATE) / 700)
        low, high = np.log1p(np.array([self.low_hz, self.high_hz]) / 700)
        edges, spacing = np.linspace(low, high, self.mels + 2, retstep=True)
        triangles = 1 - np.abs(bins[:, None] - edges[1:-1]) / spacing
        return np.asarray(np.maximum(triangles, 0), np.float32)

    @cached_property
    def _hann(self) -> Floats:
        """Scaled to undo the transform's norm."""
        return (self.fft * np.hanning(self.window + 1)[:-1]).astype(np.float32)

    @cached_property
    def _filters(self) -> list[tuple[slice, slice, Weights]]:
        """The filterbank, in blocks that leave out most zeros."""
        triangles = self.create_filterbank()
        blocks, split = [], self.mels * 3 // 4
        for bands in slice(split), slice(split, None):
            block = triangles[:, bands]
            used = np.flatnonzero(block.any(1))
            rows = slice(used[0], used[-1] + 1)
            blocks.append((rows, bands, Weights(block[rows])))
        return blocks
