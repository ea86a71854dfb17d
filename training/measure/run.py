"""Choose the measurements, and print them as Markdown."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args
from zipfile import is_zipfile

from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import SHIPPED_MODEL, SoundModel
from model_tools.evaluation import read_clips
from model_tools.scenes.clips import load_sounds

from ..encoders import locate
from . import accuracy, adaptation, comparison, corpora, cost, teaching

Part = Literal["accuracy", "comparison", "corpora", "teaching", "adaptation", "cost"]


@dataclass(frozen=True)
class Measurement:
    """Measure a model's accuracy, teaching and cost on the dev split.

    Args:
        recordings: A folder with a clips.csv, or a folder for each class.
        yamnet: Google's .tflite file, or a folder that has it as yamnet.tflite.
        model: By default, the shipped one.
        beside: More models, for the main tables.
        more: More folders of recordings, for the comparison and the table by set.
        left_out: Sets that no model was trained on. The table by set then has only those.
        parts: What to measure.
        seed: For the rooms and the order.
    """

    recordings: Path
    yamnet: Path
    model: Path = SHIPPED_MODEL
    beside: list[Path] = field(default_factory=list)
    more: list[Path] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=lambda: list(get_args(Part)))
    seed: int = 100


def run(chosen: Measurement) -> None:
    paths, seed = [chosen.model, *chosen.beside], chosen.seed
    yamnet = chosen.yamnet / "yamnet.tflite" if chosen.yamnet.is_dir() else chosen.yamnet
    if not is_zipfile(locate(str(yamnet))):  # as Google's is, to hold the names of its classes
        raise EarshotError(f"{yamnet} is not Google's classification YAMNet.")
    model, dev = SoundModel(chosen.model), read_clips(load_sounds(chosen.recordings, "dev"))
    parts = {
        "accuracy": accuracy.tables(paths, chosen.recordings, dev, yamnet, seed),
        "comparison": comparison.create_tables(
            paths, dev, chosen.recordings, chosen.more, chosen.left_out
        ),
        "corpora": corpora.tables(
            paths, [chosen.recordings, *chosen.more], chosen.left_out, yamnet
        ),
        "teaching": teaching.tables(model, dev, seed),
        "adaptation": adaptation.create_tables(model, dev, seed),
        "cost": cost.tables(paths, dev, yamnet, seed),
    }
    for part in chosen.parts:
        for table in parts[part]:
            print(table, end="\n\n", flush=True)
