"""Compute a sound's `Signature` from the stream's band levels and the model's embeddings."""

import numpy as np

from ..common.audio import Floats
from ..common.signature import MAX_EMBEDDING_SIZE, Signature
from .background import Levels

HISTORY_STEPS = 26
_STEPS_BEFORE, _STEPS_AFTER = 2, 5
_RANGE_DB = 35  # a band that is fainter than this holds only the room's noise
_MODEL_ID_LENGTH = 8


def compute_signature(
    levels: Levels, step_count: int, embedding_sum: Floats, checksum: str
) -> Signature:
    """The levels are those around the loudest of the last `step_count` steps, without the noise."""
    power = 10 ** (np.array(levels) / 10)
    noise = np.sort(power, 0)[len(power) // 5]
    power = np.maximum(power - noise, noise / 10)
    first = max(len(power) - step_count, 0)
    peak = first + int(power[first:].sum(1).argmax())
    bands = 10 * np.log10(power[max(0, peak - _STEPS_BEFORE) : peak + _STEPS_AFTER + 1].sum(0))
    # A model's last embedding components are its principal ones.
    embedding = embedding_sum[-MAX_EMBEDDING_SIZE:].astype(float)
    return Signature(
        tuple(np.maximum(bands, bands.max() - _RANGE_DB).round(1).tolist()),
        tuple((embedding / (np.linalg.norm(embedding) + 1e-9)).round(2).tolist()),
        checksum[:_MODEL_ID_LENGTH],
    )
