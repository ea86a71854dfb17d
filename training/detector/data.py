"""Cut recordings into clips, and keep their features on disk, so that a step only gathers."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import tqdm

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.hearing.frontend import FrontEnd
from model_tools.annotations import Event
from model_tools.cells import heading

from ..encoders import Encoder, load_encoder, locate
from .recipe import FRAME_SAMPLES, Recipe, Shape
from .sources import TEST, Recording, Source, sources

FRAME_S = FRAME_SAMPLES / SAMPLE_RATE
# Raise it when the same recordings would give other clips.
_CACHE_FORMAT = 1
_NEGLIGIBLE_TAIL = 0.1
_LONGEST_MEDIAN_S = 1.5


@dataclass(frozen=True)
class Clips:
    """Prepared clips, from one source or several."""

    folders: tuple[Path, ...]

    def __getstate__(self) -> dict[str, Any]:
        return {"folders": self.folders}  # a worker maps the files again, and copies nothing

    @cached_property
    def _indexes(self) -> list[dict[str, Any]]:
        return [json.loads((folder / "index.json").read_text()) for folder in self.folders]

    @cached_property
    def parts(self) -> list[NDArray[np.void]]:
        return [
            np.memmap(folder / "clips.bin", _record(index["shapes"]), "r")
            for folder, index in zip(self.folders, self._indexes, strict=True)
        ]

    @property
    def truth(self) -> list[tuple[float, list[Event]]]:
        """Each clip's seconds and events."""
        clips = (clip for index in self._indexes for clip in index["clips"])
        return [(seconds, [Event(*each) for each in events]) for seconds, events in clips]

    def draw(self, rng: Generator, count: int) -> NDArray[np.void]:
        """Equally from each source, as a small real set would drown in a large synthetic one."""
        counts = np.bincount((np.arange(count) + rng.integers(len(self.parts))) % len(self.parts))
        drawn = zip(self.parts, counts, strict=False)
        return np.concatenate([part[rng.integers(len(part), size=n)] for part, n in drawn])


@dataclass(frozen=True)
class Data:
    classes: list[str]
    train: dict[str, Clips]
    tests: dict[str, Clips]
    """Apart, since the clips of one set say nothing of another's classes."""
    median_widths: list[int]

    @property
    def test(self) -> Clips:
        return next(iter(self.tests.values()))

    @property
    def embedding_size(self) -> int:
        return int(self.test.parts[0]["embeddings"].shape[2])


def load_data(recipe: Recipe) -> Data:
    """Any bad row or file stops this, before training starts."""
    found = sources(recipe)
    labels = set().union(*(source.labels for source in found if source.kind != TEST))
    classes = list(dict.fromkeys(map(heading, recipe.classes))) or sorted(labels)
    kinds = {source.kind for source in found}
    if not any(kind in kinds and getattr(recipe.batch, kind) for kind in ("strong", "weak")):
        raise EarshotError("Nothing labelled to train on: give --recordings or --tables.")
    if unknown := {*classes, *map(heading, recipe.median_seconds)} - labels:
        raise EarshotError(f"No training recording is labelled {min(unknown)}.")
    if TEST not in kinds:
        raise EarshotError("Nothing to measure on: that needs events with times, in two groups.")
    sets: dict[str, Clips] = {}
    tests: dict[str, Clips] = {}
    for source in found:
        into, key = (tests, source.name) if source.kind == TEST else (sets, source.kind)
        into[key] = Clips((*into.get(key, Clips(())).folders, prepare(source, recipe, classes)))
    timed = [e for _, events in sets["strong"].truth for e in events] if "strong" in sets else []
    widths = [_median_width(name, timed, recipe) for name in classes]
    return Data(classes, sets, tests, widths)


def _median_width(name: str, events: list[Event], recipe: Recipe) -> int:
    usual_s = median([each.offset - each.onset for each in events if each.label == name] or [1])
    chosen = {heading(each): seconds for each, seconds in recipe.median_seconds.items()}
    return max(0, int(chosen.get(name, min(usual_s / 3, _LONGEST_MEDIAN_S)) / FRAME_S)) | 1


def prepare(source: Source, recipe: Recipe, classes: list[str]) -> Path:
    """Return the source's folder in the cache, filling it unless an earlier run did."""
    shape, weights = recipe.shape, locate(recipe.encoder) if recipe.encoder else None
    encoder_key = weights and (weights.name, weights.stat().st_size, weights.stat().st_mtime_ns)
    key = _CACHE_FORMAT, source.fingerprint, classes, shape.seconds, shape.front_end, encoder_key
    folder = recipe.cache / f"{source.kind}-{sha256(repr(key).encode()).hexdigest()[:16]}"
    recipe.cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):  # each process of a run comes here
        if not folder.exists():
            shutil.rmtree(partial := folder.with_suffix(".part"), ignore_errors=True)
            partial.mkdir()
            _fill(partial, source, shape, classes, _encoder(str(weights)) if weights else None)
            partial.rename(folder)
    return folder


_encoder = cache(load_encoder)


def _fill(
    folder: Path, source: Source, shape: Shape, classes: list[str], encoder: Encoder | None
) -> None:
    front_end, clips = shape.front_end, []
    length = round(shape.seconds * SAMPLE_RATE)
    frames = length // FRAME_SAMPLES
    recordings = tqdm(source.read(classes), f"Preparing {source.kind}", source.count, mininterval=2)
    with (folder / "clips.bin").open("wb") as file:
        for clip in (each for whole in recordings for each in _cut(whole, length, source.kind)):
            samples = np.pad(clip.samples, (0, length - len(clip.samples)))
            events = [e for e in clip.events if e.label in classes and source.kind != "unlabelled"]
            targets = frame_targets(events, classes, frames)
            fields: dict[str, NDArray[Any]] = {
                **features(samples, front_end, encoder),
                "frames": targets * (source.kind != "weak"),
                "clips": targets.max(0),
                "known": np.isin(classes, list(clip.known)) & (source.kind != "unlabelled"),
            }
            shapes = {name: each.shape for name, each in fields.items()}
            file.write(np.array(tuple(fields.values()), _record(shapes)).tobytes())
            timed = [astuple(each) for each in events if source.kind != "weak"]
            clips.append((len(clip.samples) / SAMPLE_RATE, timed))
    (folder / "index.json").write_text(json.dumps({"shapes": shapes, "clips": clips}))


def features(samples: Floats, front_end: FrontEnd, encoder: Encoder | None) -> dict[str, Floats]:
    """The network's two inputs."""
    whole = samples[: len(samples) - len(samples) % FRAME_SAMPLES]
    centred = np.pad(whole, (front_end.window - front_end.hop + 1) // 2)
    return {
        "log_mel": front_end.compress(front_end.mel(centred)),
        "embeddings": encoder(samples) if encoder else np.empty((1, 0), np.float32),
    }


def _record(shapes: dict[str, Any]) -> np.dtype[np.void]:
    return np.dtype([(name, np.float16, tuple(shape)) for name, shape in shapes.items()])


def _cut(recording: Recording, length: int, kind: str) -> Iterator[Recording]:
    firsts = range(0, max(1, len(recording.samples) - round(_NEGLIGIBLE_TAIL * length)), length)
    if kind == "weak" and len(firsts) > 1:
        raise EarshotError(
            f"{recording.name} is longer than a clip, and its labels do not say which part they "
            "are about. Cut it, or raise --shape.seconds."
        )
    for first in firsts:
        samples = recording.samples[first : first + length]
        start, seconds = first / SAMPLE_RATE, len(samples) / SAMPLE_RATE
        moved = (
            replace(
                each, onset=max(0, each.onset - start), offset=min(seconds, each.offset - start)
            )
            for each in recording.events
        )
        yield replace(recording, samples=samples, events=[e for e in moved if e.onset < e.offset])


def frame_targets(events: list[Event], classes: list[str], frames: int) -> Floats:
    """A frame has the confidence of the surest event that covers most of it."""
    targets = np.zeros((frames, len(classes)), np.float32)
    for event in events:
        first = min(round(event.onset / FRAME_S), frames - 1)
        during = targets[first : max(round(event.offset / FRAME_S), first + 1)]
        column = classes.index(event.label)
        during[:, column] = during[:, column].clip(min=event.confidence)
    return targets
