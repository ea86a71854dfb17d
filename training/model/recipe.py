"""The options of `scripts/train model`."""

from dataclasses import dataclass, field
from pathlib import Path

from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import SHIPPED_MODEL
from model_tools.scenes.clips import TRAINABLE, Terms

from ..fit import Schedule
from .mixer import Augmentation
from .network import DEFAULT_CHANNELS, EMBEDDING_SIZE
from .objective import LossWeights


@dataclass(frozen=True)
class AssistantRecipe:
    """A wider network that is trained first, and then scores every batch for the model.

    Args:
        steps: Batches to train it on. With 0, there is no assistant.
        channels: As for the model.
    """

    steps: int = 0
    channels: tuple[int, int, int, int, int] = (48, 96, 160, 256, 512)
    loss_weights: LossWeights = field(default_factory=LossWeights)


@dataclass(frozen=True)
class ModelRecipe:
    """Make a model that Earshot can run.

    Args:
        recordings: A directory with a clips.csv, or with a sub-directory for each class.
        more: More such directories, as from `scripts/train speech`. They do not calibrate.
        leave_out: Corpora that are used only to compare the model with the baseline.
        superseded: Corpora whose training clips are skipped, since another has better copies.
        terms: Train only on recordings under these terms.
        start: A model (.onnx) to continue from. By default, random weights.
        channels: Of the four spectral layers and of the temporal layers, unless `start` is given.
        yamnet: A teacher: Google's YAMNet (.tflite), as a file or hf://OWNER/REPOSITORY/FILE.
        whisper: A teacher: Whisper's model.safetensors, given in the same way.
        teacher_model: A teacher: an earlier Earshot model (.onnx), whose lessons carry over.
        teacher_commit: The commit that holds `teacher_model`, for the manifest.
        teacher: The run directory of a detector, which scores the sounds that a label leaves open.
        segment_count: Segments of 20 s to mix and cache with the teachers' outputs, at 130 kB each.
        encoder_segment_count: How many of them YAMNet and Whisper hear. By default, all.
        batch_size: Segments in a step, on each device.
        learning_rate: The peak of the schedule, which rises, holds and falls to zero.
        hard_negative_fraction: The part of a batch that is sampled by its false-trigger loss.
        baseline: The model to compare with.
        allow_regression: Write the model even if it is worse than `baseline` at a safety sound.
        version: The name that the model reports.
        cache: The directory for the cached segments, which runs on the same data share.
    """

    recordings: Path
    more: list[Path] = field(default_factory=list)
    leave_out: list[str] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)
    terms: list[Terms] = field(default_factory=lambda: list(TRAINABLE))
    start: Path | None = None
    channels: tuple[int, int, int, int, int] = DEFAULT_CHANNELS
    yamnet: str | None = None
    whisper: str | None = None
    teacher_model: Path | None = None
    teacher_commit: str | None = None
    teacher: Path | None = None
    segment_count: int = 6000
    encoder_segment_count: int | None = None
    batch_size: int = 12
    learning_rate: float = 3e-3
    hard_negative_fraction: float = 0.15
    baseline: Path = SHIPPED_MODEL
    allow_regression: bool = False
    version: str = "own"
    cache: Path = Path("runs/cache")
    augmentation: Augmentation = field(default_factory=Augmentation)
    loss_weights: LossWeights = field(default_factory=LossWeights)
    assistant: AssistantRecipe = field(default_factory=AssistantRecipe)
    schedule: Schedule = field(default_factory=Schedule)

    @property
    def directories(self) -> list[Path]:
        return [self.recordings, *self.more]

    def __post_init__(self) -> None:
        for name in "segment_count", "encoder_segment_count", "batch_size":
            if (value := getattr(self, name)) is not None and value < 1:
                raise EarshotError(f"{name} must be at least 1, got {value}.")
        if not self.learning_rate > 0:
            raise EarshotError(f"learning_rate must be positive, got {self.learning_rate}.")
        if not 0 <= (fraction := self.hard_negative_fraction) < 1:
            raise EarshotError(f"hard_negative_fraction must be in [0, 1), got {fraction}.")
        for channels in self.channels, self.assistant.channels:
            if min(channels) < 1 or channels[-1] < EMBEDDING_SIZE:
                raise EarshotError(
                    f"channels must be positive and end with at least {EMBEDDING_SIZE}, "
                    f"got {channels}."
                )
