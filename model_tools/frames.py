"""A model's score for every sound at every step of a recording."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import SoundModel
from earshot_core.hearing.scorer import Scorer

from .sound_log import whole_file


def write_frame_scores(model: SoundModel, path: Path, table: Path) -> None:
    """The last frame is filled up with silence, and ends where the file does."""
    scorer, blocks, samples = Scorer(model), [], 0
    for chunk in whole_file(path, warn=False):
        samples += len(chunk)
        blocks.append(scorer.feed(chunk).scores)
    blocks.append(scorer.feed(np.zeros(-samples % model.step_samples, np.float32)).scores)
    values = np.concatenate(blocks, dtype=np.float64)
    edges = np.minimum(np.arange(len(values) + 1) * model.step_samples, samples) / SAMPLE_RATE
    rows, header = np.column_stack([edges[:-1], edges[1:], values]), ["onset", "offset"]
    formats = ["%.7f"] * len(header) + ["%.6g"] * len(model.labels)
    np.savetxt(table, rows, formats, "\t", header="\t".join(header + model.labels), comments="")


def tables_for(recordings: Iterable[Path], folder: Path) -> dict[Path, Path]:
    """Where in `folder`, which is made, each recording's scores belong."""
    owners: dict[Path, Path] = {}
    for path in recordings:
        if (other := owners.setdefault(folder / f"{path.stem}.tsv", path)) != path:
            raise EarshotError(f"{other} and {path} would share one table of scores. Rename one.")
    folder.mkdir(parents=True, exist_ok=True)
    return {path: table for table, path in owners.items()}
