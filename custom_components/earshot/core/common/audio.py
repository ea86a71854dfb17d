"""The one audio format that every stage shares: mono float32 at 16 kHz, full scale 1."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
# Longer chunks cost less CPU and are heard later.
STREAM_CHUNK_S = 0.48

Floats = NDArray[np.float32]
