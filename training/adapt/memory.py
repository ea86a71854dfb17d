"""What a model made of its training recordings, in brief, for users who do not have those.

It is a mixture of normal distributions over the model's embeddings, each the mean of many moments.
No sound can be had back from it.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import SHIPPED_MODEL, SoundModel
from model_tools.scenes.clips import TRAINABLE, Clip, load_sounds, read_all

from .examples import Window, varied, windows

SHIPPED_MEMORY = Path(__file__).with_name("memory.npz")
FORMAT = 1
_ARRAYS = ("counts", "embeddings", "spreads", "margins", "slopes")
_MOST_OF_A_KIND, _LONGEST_CLIP = 60, 10 * SAMPLE_RATE
_MOST_CLUSTERS, _STEPS_PER_CLUSTER, _FEWEST_STEPS = 2048, 20, 4


@dataclass(frozen=True)
class Memory:
    """All but `slopes` have a row for each cluster."""

    counts: Tensor
    embeddings: Tensor
    spreads: Tensor
    margins: Tensor
    slopes: Tensor
    """[feature, sound]: how the margins follow the embeddings within a cluster."""

    @classmethod
    def load(cls, path: Path, model: SoundModel) -> Self:
        try:
            with np.load(path) as file:
                fits = file["format"] == FORMAT and file["model"] == model.checksum
                arrays = [torch.tensor(file[name], dtype=torch.float32) for name in _ARRAYS]
        except (ValueError, LookupError, TypeError, EOFError, BadZipFile):
            raise EarshotError(f"{path} is not a file from `scripts/train memory`.") from None
        if not fits:
            raise EarshotError(
                f"{path} is not the memory of the model {model.version}. Adapt the shipped model, "
                "or give --memory a file that `scripts/train memory` made for this one."
            )
        return cls(*arrays)

    def recall(self, count: int) -> tuple[Tensor, Tensor]:
        """The embeddings and the margins of some moments. Rare kinds come more than their share."""
        rows = torch.multinomial(self.counts.sqrt(), count, replacement=True)
        offsets = self.spreads[rows, None] * torch.randn(count, self.embeddings.shape[1])
        return self.embeddings[rows] + offsets, self.margins[rows] + offsets @ self.slopes


@dataclass(frozen=True)
class Remembering:
    """Sum up what a model was trained on, so that `adapt` can keep it from forgetting.

    Args:
        recordings: The folder that it was trained on.
        model: By default, the shipped one.
        output: The file to write.
        leave_out: Sets that it was not trained on.
    """

    recordings: Path
    model: Path = SHIPPED_MODEL
    output: Path = Path("memory.npz")
    leave_out: list[str] = field(default_factory=list)


def run(chosen: Remembering) -> None:
    from sklearn.cluster import MiniBatchKMeans  # noqa: PLC0415 - takes a second

    heard = _hear(model := SoundModel(chosen.model), chosen)
    embeddings = np.vstack([each.embeddings for each in heard])
    margins = np.vstack([each.margins for each in heard])
    size = min(_MOST_CLUSTERS, len(embeddings) // _STEPS_PER_CLUSTER + 1)
    clusters = MiniBatchKMeans(size, init="random", n_init=1, batch_size=8192, random_state=0)
    nearest = clusters.fit_predict(embeddings)
    counts = np.bincount(nearest)

    def means(values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(counts), values.shape[1]))
        np.add.at(sums, nearest, values)
        return np.asarray(sums / counts.clip(1)[:, None])

    centres, usual = means(embeddings), means(margins)
    offsets, kept = embeddings - centres[nearest], counts >= _FEWEST_STEPS
    with chosen.output.open("wb") as file:
        np.savez_compressed(
            file,
            format=FORMAT,
            model=model.checksum,
            counts=counts[kept],
            embeddings=centres[kept].round(1).astype(np.float16),
            spreads=np.sqrt(means(offsets**2).mean(1))[kept].astype(np.float16),
            margins=usual[kept].round(1).astype(np.float16),
            slopes=np.linalg.lstsq(offsets, margins - usual[nearest])[0].astype(np.float16),
        )
    print(f"Wrote {chosen.output}.")


def _hear(model: SoundModel, chosen: Remembering) -> list[Window]:
    """Some clips of every kind: half as recorded, and half varied."""
    kinds: dict[tuple[str, str | None, str], list[Clip]] = {}
    for clip in load_sounds(chosen.recordings, "train"):
        if clip.terms in TRAINABLE and clip.corpus not in chosen.leave_out:
            kinds.setdefault((clip.corpus, clip.label, clip.source_label), []).append(clip)
    if not kinds:
        raise EarshotError(f"{chosen.recordings} has no clips that may be trained on.")
    paths = [c.path for each in kinds.values() for c in each[:: -(-len(each) // _MOST_OF_A_KIND)]]
    rng, heard = np.random.default_rng(0), list[Window]()
    for _, whole in read_all(tqdm(paths, "Listening")):
        samples = whole[:_LONGEST_CLIP]
        heard += windows(model, [], varied(samples, rng) if rng.random() < 0.5 else samples)
    return heard
