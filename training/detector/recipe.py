"""Every choice in training a detector. The defaults are the paper's sizes and our best method."""

from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Literal

from earshot_core.common.errors import EarshotError
from earshot_core.hearing.frontend import FrontEnd
from model_tools.scenes.clips import TRAINABLE, Terms

from ..fit import Schedule

Objective = Literal["supervised", "mean_teacher", "confident", "two_thresholds", "balanced"]
Mixing = Literal["none", "frequency", "weighted"]
Layout = Literal["strong", "weak", "unlabelled", "maestro"]
FRAME_SAMPLES = 1024


@dataclass(frozen=True)
class Table:
    """A DCASE table.

    Args:
        layout: How its recordings are labelled.
        tsv: The table.
        audio: The folder of the recordings that it names.
        test: Measure on it, and do not train on it.
    """

    layout: Layout
    tsv: Path
    audio: Path
    test: bool = False


@dataclass(frozen=True)
class Scenes:
    """How many scenes to mix from a folder of clips.

    Args:
        strong: Scenes that keep the times of their events.
        weak: Scenes that keep only which classes they hold.
        unlabelled: Scenes that keep no labels.
        test: Scenes from the dev split.
        hide: Give each kind recordings of its own, which hides labels, to compare methods.
    """

    strong: int = 4000
    weak: int = 0
    unlabelled: int = 2000
    test: int = 400
    hide: bool = False


@dataclass(frozen=True)
class Batch:
    """How many clips of each kind a step takes, on each device.

    Args:
        strong: With times, from strong and MAESTRO tables and from scenes.
        weak: With classes alone.
        unlabelled: Without labels.
    """

    strong: int = 24
    weak: int = 12
    unlabelled: int = 24


@dataclass(frozen=True)
class Shape:
    """The size of the network.

    Args:
        seconds: The length of a clip. Longer recordings are cut.
        mels: Bands of the spectrogram.
        window: Samples in a spectrogram's frame.
        hop: Samples from frame to frame. The first blocks pool time down to 64 ms.
        filters: One convolutional block for each.
        recurrent: Units of the GRU in each direction.
        layers: Layers of the GRU.
        dropout: After each block, and around the GRU.
    """

    seconds: float = 10.0
    mels: int = 128
    window: int = 2048
    hop: Literal[256, 512, 1024] = 256
    filters: tuple[int, ...] = (16, 32, 64, 128, 128, 128, 128)
    recurrent: int = 192
    layers: int = 2
    dropout: float = 0.5

    def __post_init__(self) -> None:
        if not (self.seconds >= 1 and self.window >= self.hop and len(self.filters) >= 2):
            raise EarshotError("A shape needs a second, a window of a hop or more, and two blocks.")

    @property
    def front_end(self) -> FrontEnd:
        return FrontEnd(self.window, self.window, self.hop, self.mels, 0, 8000, floor=1e-5)


@dataclass(frozen=True)
class Recipe:
    """Train a detector.

    Args:
        recordings: A folder with a clips.csv, or a folder for each class, to mix scenes from.
        terms: Mix training scenes only from recordings under these terms.
        tables: DCASE tables, beside the scenes or instead of them.
        classes: What to detect. By default, all that is labelled.
        encoder: YAMNet (.tflite) or BEATs (.pt), as a file or hf://OWNER/REPOSITORY/FILE.
        objective: What is learned from unlabelled clips.
        mixstyle: How the styles of different clips are mixed.
        mixup: The chance that a step blends labelled clips in pairs.
        averaging: How much of the teacher is kept at each step.
        consistency: The weight of the teacher's targets, once ramped up.
        ramp: The share of the steps over which that weight and the learning rate rise.
        learning_rate: For Adam.
        median_seconds: A class's median filter. By default, a third of its usual event.
        cache: Where prepared clips are kept for other runs.
    """

    recordings: Path | None = None
    terms: list[Terms] = field(default_factory=lambda: list(TRAINABLE))
    tables: list[Table] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    encoder: str | None = None
    objective: Objective = "mean_teacher"
    mixstyle: Mixing = "weighted"
    mixup: float = 0.5
    averaging: float = 0.999
    consistency: float = 2.0
    ramp: float = 0.2
    learning_rate: float = 1e-3
    median_seconds: dict[str, float] = field(default_factory=dict)
    cache: Path = Path("runs/cache")
    shape: Shape = field(default_factory=Shape)
    batch: Batch = field(default_factory=Batch)
    scenes: Scenes = field(default_factory=Scenes)
    schedule: Schedule = field(default_factory=Schedule)

    def __post_init__(self) -> None:
        shares = self.mixup, self.averaging, self.ramp, self.shape.dropout
        if min(*astuple(self.batch), *astuple(self.scenes), *shares) < 0 or max(shares) > 1:
            raise EarshotError("Counts start at 0; mixup, averaging, ramp and dropout end at 1.")

    @property
    def label_files(self) -> list[Path]:
        listed = [self.recordings / "clips.csv"] if self.recordings else []
        return listed + [table.tsv for table in self.tables]
