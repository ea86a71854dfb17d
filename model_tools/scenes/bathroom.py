"""A room, a microphone and a codec: all that lies between a sound and the model."""

from dataclasses import dataclass
from io import BytesIO
from typing import Self

import av
import numpy as np
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE, Floats

from . import acoustics

LEVELS_DBFS = (-36, -20)
ROOM_TONE_DBFS = -62
# The container, FFmpeg's encoder, the sample rate, and the quick settings of a small processor.
CODECS: dict[str, tuple[str, str, int, dict[str, str]]] = {
    "g711": ("wav", "pcm_mulaw", 8000, {}),
    "opus": ("ogg", "libopus", 16_000, {"compression_level": "0"}),
    "aac": ("mp4", "aac", 16_000, {"aac_coder": "fast"}),
}
_BITS_PER_S = 24_000


@dataclass(frozen=True)
class Bathroom:
    response: Floats
    passband_hz: tuple[float, float] | None = None
    codec: str | None = None

    @classmethod
    def tiled(cls, rng: Generator) -> Self:
        """With a perfect microphone."""
        return cls(acoustics.tiled_room(rng))

    @classmethod
    def any(cls, rng: Generator, measured: list[Floats]) -> Self:
        """Tiled or really measured, with any microphone and codec."""
        response = acoustics.tiled_room(rng)
        if measured and rng.random() < 0.3:
            response = measured[rng.integers(len(measured))]
            response = response[max(0, int(np.argmax(np.abs(response))) - 100) :][:SAMPLE_RATE]
        passband_hz = (rng.uniform(40, 300), rng.uniform(3000, 9000))
        codec = list(CODECS)[rng.integers(len(CODECS))]
        return cls(
            response,
            passband_hz if rng.random() < 0.5 else None,
            codec if rng.random() < 0.3 else None,
        )

    def play(self, dry: Floats, dbfs: float) -> Floats:
        """The sound and the room's tail. The level is over the length of the sound alone."""
        wet = acoustics.reverberate(dry, self.response)
        return acoustics.at_level(wet, dbfs + 10 * np.log10(len(dry) / len(wet)))

    def record(self, air: Floats) -> Floats:
        """What the microphone sends of all that reaches it."""
        if self.passband_hz:
            air = acoustics.band_pass(air, *self.passband_hz, order=1)
        return transmit(air, self.codec) if self.codec else air.clip(-1, 1)


def transmit(samples: Floats, codec: str) -> Floats:
    """Encode and decode again, keeping the length and the timing."""
    container, encoder, rate, options = CODECS[codec]
    frame = av.AudioFrame.from_ndarray(acoustics.floats(samples.clip(-1, 1))[None], "flt", "mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    with av.open(file := BytesIO(), "w", container) as output:
        stream = output.add_stream(encoder, rate, options, layout="mono", bit_rate=_BITS_PER_S)
        assert isinstance(stream, av.AudioStream)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(BytesIO(file.getvalue()), "r") as source:
        frames = [*source.decode(audio=0), None]
    heard = [part.to_ndarray()[0] for each in frames for part in resampler.resample(each)]
    return acoustics.floats(np.concatenate([*heard, np.zeros_like(samples)])[: len(samples)])
