"""Learn a correction, check it, and write the model only if no safety sound got worse."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.random import Generator
from tqdm import tqdm

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.clock import HOUR
from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import SHIPPED_MODEL, SoundModel
from model_tools.batch import for_all
from model_tools.scenes.clips import TRAINABLE, Clip, label_map, load_sounds, warn_of_unlabelled
from model_tools.sound_log import whole_file
from model_tools.verdicts import Tally, as_recorded, by_file

from .checks import Comparison, on_made_up, on_memory, safety_faults
from .correction import SAFETY, learn
from .examples import Window, made_up_sounds, varied, windows
from .graft import check_graftable, graft
from .memory import SHIPPED_MEMORY, Memory

_MOST_FILES, _MOST_HOURS = 10_000, 5
# Each file is heard again in other ways, within these bounds.
_MOST_TAKES, _TAKES_IN_ALL, _HOURS_OF_TAKES = 12, 8000, 4
_REHEARSED, _CHECKED = 5, 3


@dataclass(frozen=True)
class Adaptation:
    """Adapt a model to your own recordings.

    Args:
        recordings: A folder for each class, or a table of file and label.
        output: The model to write.
        start: The model to adapt. By default, the shipped one.
        memory: That model's, from `scripts/train memory`.
        version: The name that the model reports. By default, the start's with "-own".
        steps: Batches to learn from.
        seed: For the rooms, the made-up sounds and the batches.
    """

    recordings: Path
    output: Path = Path("own.onnx")
    map: list[str] = field(default_factory=list)
    start: Path = SHIPPED_MODEL
    memory: Path = SHIPPED_MEMORY
    version: str | None = None
    steps: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        if self.steps < 1 or self.seed < 0:
            raise EarshotError("The steps start at 1, and the seed at 0.")
        if self.output.is_dir() or self.output.resolve() == self.start.resolve():
            raise EarshotError("--output must name a file, and not the model to start from.")


def run(chosen: Adaptation) -> None:
    start = SoundModel(chosen.start)
    check_graftable(chosen.start)
    memory = Memory.load(chosen.memory, start)
    train, held_back = _split(chosen)
    hours = _hours(train, held_back)
    chosen.output.parent.mkdir(parents=True, exist_ok=True)
    # Beside the output, so that a folder that cannot be written to is found before any work.
    with TemporaryDirectory(dir=chosen.output.parent) as folder:
        draft = Path(folder, chosen.output.name)
        rng = np.random.default_rng(chosen.seed)
        torch.manual_seed(chosen.seed)
        examples = list(_examples(start, train, hours, rng))
        sounds = made_up_sounds(_REHEARSED, rng, "Making up other sounds")
        others = [each for _, samples in sounds for each in windows(start, [], samples)]
        correction = learn(examples, others, memory, start.labels, chosen.steps)
        graft(chosen.start, correction, chosen.version or f"{start.version}-own", draft)
        print(f"Learned from {len(by_file(train))} files.\n")
        remembered = on_memory(memory, correction, start.labels)
        _check([start, SoundModel(draft)], held_back, remembered, rng)
        draft.replace(chosen.output)
    print(f"Wrote {chosen.output}. To use it, upload it in Earshot's options in Home Assistant.")


def _split(chosen: Adaptation) -> tuple[list[Clip], list[Clip]]:
    every = load_sounds(chosen.recordings, None, label_map(chosen.map))
    warn_of_unlabelled(chosen.recordings, every)
    if len(every) > _MOST_FILES:
        raise EarshotError(f"{chosen.recordings} has more than {_MOST_FILES:,} recordings.")
    clips = [clip for clip in every if not clip.unlabelled]
    held_back = [clip for clip in clips if clip.split == "dev"]
    apart = {clip.path for clip in held_back}
    train = [clip for clip in clips if clip.path not in apart and clip.terms in TRAINABLE]
    if not (train and held_back):
        raise EarshotError(
            f"{chosen.recordings} has no recordings to {'hold back' if train else 'learn from'}. "
            "A class needs two files or sub-folders; a table with splits, both train and dev. "
            "Those that are evaluation-only are never learned from."
        )
    return train, held_back


def _hours(train: list[Clip], held_back: list[Clip]) -> float:
    """Read every file once, so that a bad one is named before any work."""
    hours = 0.0

    def read(path: Path) -> None:
        nonlocal hours
        for chunk in whole_file(path):
            if (hours := hours + len(chunk) / SAMPLE_RATE / HOUR) > _MOST_HOURS:
                return

    for _ in for_all(read, tqdm(by_file(train + held_back), "Reading")):
        if hours > _MOST_HOURS:
            raise EarshotError(f"There are more than {_MOST_HOURS} hours of recordings.")
    return hours


def _examples(
    model: SoundModel, train: list[Clip], hours: float, rng: Generator
) -> Iterator[Window]:
    takes = int(min(_MOST_TAKES, _TAKES_IN_ALL / len(train), _HOURS_OF_TAKES / hours))
    for rows in tqdm(by_file(train).values(), "Listening"):
        samples = rows[0].read()
        yield from windows(model, rows, samples)
        for _ in range(takes):
            yield from windows(model, rows, varied(samples, rng))


def _check(
    models: list[SoundModel], clips: list[Clip], remembered: dict[str, float], rng: Generator
) -> None:
    made_up = on_made_up(models, made_up_sounds(_CHECKED, rng, "Checking"))
    held_back = Comparison(*(Tally(list(as_recorded(model, clips))) for model in models))
    before, after = held_back.before, held_back.after
    print(f"Before and after, on {before.files} held-back files:\n\n{held_back.table()}\n")
    print(f"On {made_up.before.files} made-up sounds:\n\n{made_up.table(SAFETY)}\n")
    print(f"Errors in the held-back files: {before.errors} before, {after.errors} after.")
    if faults := list(safety_faults(held_back, made_up, remembered)):
        raise EarshotError(
            f"No model was written, as it got worse at {' and at '.join(faults)}. "
            "Check the labels, and add recordings of what is taken for that sound. "
            "Or leave it as it is, with --map SOUND=unlabelled."
        )
    if kept := [sound for sound in SAFETY if after.false_triggers[sound]]:
        print(f"False triggers of {', '.join(kept)} remain: adapting never silences those.")
    if after.errors >= before.errors:
        print("That is no better, so the starting model may serve you as well.")
