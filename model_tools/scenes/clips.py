"""A folder of labelled recordings: a table of them, or else a folder for each class."""

import os
import shlex
import sys
import wave
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args
from zlib import crc32

import av

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.common.sounds import NAMED, Sound
from earshot_core.microphone.decode import read_file

from ..batch import for_all
from ..cells import heading, parse_number
from ..table import Table, at_line

_COLUMNS = ("file", "label")
_OPTIONAL = ("maybe", "split", "group", "seconds", "set", "terms", "source_label")
_LABELS = (*NAMED, "other", "unlabelled")
_SPLITS = ("train", "dev")
Terms = Literal["open", "non-commercial", "unstated"]
TRAINABLE: tuple[Terms, ...] = get_args(Terms)
_AUDIO = {
    *(".3gp", ".aac", ".aif", ".aiff", ".amr", ".caf", ".flac", ".m4a", ".mkv", ".mov", ".mp3"),
    *(".mp4", ".oga", ".ogg", ".opus", ".wav", ".webm", ".wma"),
}
WATER = (Sound.SHOWER, Sound.TAP, Sound.SPLASH, Sound.DRIP)
_ROOMS = "rooms"
_OPUS_BIT_RATE = 22_000
_GROUPS_PER_DEV_GROUP = 5


@dataclass(frozen=True)
class Clip:
    path: Path
    label: str | None
    maybe: frozenset[str]
    """Other sounds that may be in it, which count neither for nor against a model."""
    split: str
    group: str
    corpus: str
    terms: str
    seconds: float | None = None
    unlabelled: bool = False
    source_label: str = ""
    """What the set's makers called it."""

    def read(self) -> Floats:
        return read_file(self.path)


def load_clips(
    source: Path, split: str | None, renamed: Mapping[str, str] | None = None
) -> list[Clip]:
    """From a folder or its table: those of one split, or all. `renamed` is from `label_map`."""
    table = _table_of(source)
    every = list(_listed(table, renamed or {}) if table else _in_folders(source, renamed or {}))
    if not every:
        raise EarshotError(
            f"{source} has no labelled recordings. It needs a folder for each class, "
            "or a table with the columns file and label."
        )
    if not (clips := [clip for clip in _in_splits(every) if split in (None, clip.split)]):
        raise EarshotError(
            f"{source} has no clips in the split {split!r}. It needs a clips.csv that lists some, "
            "or a folder for each class with at least two recordings."
        )
    return clips


def load_sounds(
    source: Path, split: str | None, renamed: Mapping[str, str] | None = None
) -> list[Clip]:
    """For a model that Earshot runs, whose classes are fixed."""
    clips = load_clips(source, split, renamed)
    if strange := {clip.label for clip in clips if clip.label} - set(NAMED):
        raise EarshotError(f"{source}: {_unknown_label(min(strange))}.")
    return clips


def label_map(pairs: Iterable[str]) -> dict[str, str]:
    """From words such as `walking_frame=footsteps`."""
    renamed: dict[str, str] = {}
    for pair in pairs:
        own, _, sound = map(heading, pair.rpartition("="))
        if not own or sound not in _LABELS:
            raise EarshotError(
                f"--map takes LABEL=SOUND, not {pair!r}. The sounds are {', '.join(_LABELS)}."
            )
        if renamed.setdefault(own, sound) != sound:
            raise EarshotError(f"--map gives {own} two sounds.")
    return renamed


def warn_of_unlabelled(source: Path, clips: Sequence[Clip]) -> None:
    """Those marked so, and those in a folder that has no row or sub-folder for them."""
    found = audio_files(source) if source.is_dir() else []
    files = {path for path in found if not path.is_relative_to(source / _ROOMS)}
    labelled = {clip.path for clip in clips if not clip.unlabelled}
    if left_out := files.union(clip.path for clip in clips) - labelled:
        note = f"left out {len(left_out)} file(s) with no label, such as {min(left_out)}."
        print(f"earshot: {note}", file=sys.stderr)


def load_rooms(folder: Path) -> list[Floats]:
    return [samples for _, samples in read_all(audio_files(folder / _ROOMS))]


def audio_files(folder: Path) -> list[Path]:
    found = (
        Path(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
        if not name.startswith(".")
    )
    return sorted(path for path in found if path.suffix.lower() in _AUDIO)


def read_all(paths: Iterable[Path]) -> Iterator[tuple[Path, Floats]]:
    def read(path: Path) -> Floats:
        if len(samples := read_file(path)) < SAMPLE_RATE / 100:
            raise EarshotError(f"{path}: It is empty, or shorter than 10 ms.")
        return samples

    return for_all(read, paths)


def write_wav(path: Path, samples: Floats) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())


def write_opus(path: Path, samples: Floats) -> None:
    frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1).astype("f4")[None], "flt", "mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    with av.open(path, "w", "ogg") as output:
        stream = output.add_stream("libopus", SAMPLE_RATE, layout="mono", bit_rate=_OPUS_BIT_RATE)
        output.mux([*stream.encode(frame), *stream.encode(None)])


def _table_of(source: Path) -> Table | None:
    """A folder's clips.csv, or else its only table of files and labels."""
    if not source.is_dir():
        return Table(source, _COLUMNS)
    if (usual := source / "clips.csv").exists():
        return Table(usual, _COLUMNS)
    tables = []
    for path in sorted(source.glob("[!.]*")):
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            with suppress(EarshotError):  # it is something else
                tables.append(Table(path, _COLUMNS))
    if tables[1:]:
        raise EarshotError(f"Name {tables[0].path} or {tables[1].path} instead of their folder.")
    return tables[0] if tables else None


def _listed(table: Table, renamed: Mapping[str, str]) -> Iterator[Clip]:
    splits: dict[str, str] = {}
    columns = (*_COLUMNS, *(name for name in _OPTIONAL if name in table.headings))
    for line, cells in table.rows(*columns, ragged=True):
        with at_line(table.path, line):
            clip = _clip(table.path.parent, dict(zip(columns, cells, strict=True)), renamed)
            if splits.setdefault(clip.group, clip.split) != clip.split:
                raise ValueError(f"the group {clip.group!r} is in both splits")
            if not (table.encoding.startswith("utf") or cells[0].isascii() or clip.path.exists()):
                raise ValueError(f"there is no {cells[0]}. Save the table in UTF-8, and try again")
        yield clip


def _clip(folder: Path, row: dict[str, str], renamed: Mapping[str, str]) -> Clip:
    label, split = heading(row["label"]), heading(row.get("split", ""))
    label, terms = renamed.get(label, label), heading(row.get("terms", "unstated"))
    terms = terms.replace("_", "-")
    maybe = [renamed.get(m, m) for m in row.get("maybe", "").lower().replace(",", " ").split()]
    if not (row["file"] and label):
        raise ValueError("it needs both a file and a label")
    if label not in _LABELS:
        raise ValueError(_unknown_label(label))
    for column, value, allowed in (
        *([("split", split, _SPLITS)] if "split" in row else []),
        ("terms", terms, (*TRAINABLE, "evaluation-only")),
        *(("maybe", each, tuple(NAMED)) for each in maybe),
    ):
        if value not in allowed:
            raise ValueError(f"{column} is {value[:40]!r}, and not one of {', '.join(allowed)}")
    clip = _labelled(
        folder / row["file"].replace("\\", "/"), label, row.get("group") or row["file"]
    )
    return replace(
        clip,
        maybe=clip.maybe.union(maybe),
        split=split,
        corpus=row.get("set", folder.name),
        terms=terms,
        seconds=parse_number(row["seconds"], "seconds") if row.get("seconds") else None,
        source_label=heading(row.get("source_label", "")),
    )


def _unknown_label(label: str) -> str:
    return (
        f"label is {label[:40]!r}, and not one of {', '.join(_LABELS)}. "
        f"Say which it is, as in --map {shlex.quote(f'{label[:40]}=other')}"
    )


def _in_folders(folder: Path, renamed: Mapping[str, str]) -> Iterator[Clip]:
    """Files in a class's sub-folder are one group; any other file is a group of its own."""
    for path in audio_files(folder):
        top, *below = path.relative_to(folder).parts
        if below and top != _ROOMS and not top.startswith("."):
            group = below[0] if below[1:] else f"{top}/{path.stem}"
            clip = _labelled(path, renamed.get(heading(top), heading(top)), group)
            yield replace(clip, corpus=folder.name)


def _labelled(path: Path, label: str, group: str) -> Clip:
    """In no split yet."""
    unlabelled, sound = label == "unlabelled", None if label in ("other", "unlabelled") else label
    maybe = frozenset(NAMED if unlabelled else ())
    return Clip(path, sound, maybe, "", group, "", "unstated", unlabelled=unlabelled)


def _in_splits(clips: list[Clip]) -> list[Clip]:
    """Unless a table has split them, a fifth of each class's groups become `dev`."""
    if clips[0].split:
        return clips
    classes: dict[tuple[str | None, bool], set[str]] = {}
    for clip in clips:
        classes.setdefault((clip.label, clip.unlabelled), set()).add(clip.group)
    splits: dict[str, str] = {}
    for groups in classes.values():
        for rank, group in enumerate(sorted(groups, key=shuffled)):
            splits.setdefault(group, "dev" if rank % _GROUPS_PER_DEV_GROUP == 1 else "train")
    return [replace(clip, split=splits[clip.group]) for clip in clips]


def shuffled(group: str) -> tuple[int, str]:
    """A key that sorts groups into an order that is arbitrary, but always the same."""
    return crc32(os.fsencode(group)), group
