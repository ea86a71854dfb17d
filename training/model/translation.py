"""Map an earlier model's embeddings to the new one's, so that stored lessons keep working."""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from earshot_core.common.audio import Floats
from earshot_core.hearing.model import METADATA_KEY, TRANSLATIONS, SoundModel
from earshot_core.hearing.onnx_file import read_graph

from .network import FRAMES_PER_STEP, Network

Translations = dict[str, list[list[float]]]
_STEPS_AVERAGED = 8  # as a lesson does
_DIGITS = 3


@torch.no_grad()
def fit_translations(earlier_path: Path, network: Network, log_mel: Tensor) -> Translations:
    """By each earlier model's checksum, the matrix that best turns its embeddings into ours."""
    earlier = SoundModel(earlier_path)
    theirs = np.array([_compute_embeddings(earlier, segment) for segment in log_mel.numpy()])
    ours = network.embed(network.eval()(log_mel[:, None])[1])[..., 0].mT.numpy()
    averaged = (rows.reshape(-1, _STEPS_AVERAGED, rows.shape[2]).mean(1) for rows in (theirs, ours))
    matrix = np.linalg.lstsq(*averaged)[0].astype(np.float64)
    older = json.loads(read_graph(earlier_path.read_bytes()).metadata[METADATA_KEY]).get(
        TRANSLATIONS, {}
    )
    matrices = {checksum: first @ matrix for checksum, first in older.items()}
    return {
        k: v.round(_DIGITS).tolist() for k, v in (matrices | {earlier.checksum: matrix}).items()
    }


def _compute_embeddings(model: SoundModel, log_mel: Floats) -> Floats:
    layout = model.lay_out(len(log_mel) // FRAMES_PER_STEP, model.blank_state())
    layout.mel[:] = (np.exp(log_mel) - model.front_end.floor).clip(0).reshape(layout.mel.shape)
    layout.run()
    return layout.embeddings.copy()
