"""Recordings and what is known of them, from DCASE tables or mixed into scenes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np
from tqdm import tqdm

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from model_tools.annotations import Event, read_events
from model_tools.cells import heading
from model_tools.scenes.clips import Clip, load_clips, load_rooms, read_all, shuffled
from model_tools.scenes.mixer import SceneMixer
from model_tools.table import Table as Rows

from .recipe import Recipe, Table

KINDS = ("strong", "weak", "unlabelled")
TEST = "test"
_GROUPS_PER_TEST_GROUP = 10
# DESED names a piece Y<video>_<from>_<to>, and MAESTRO <recording>-<from>-<to>.
_PIECE = re.compile(r"(_\d+\.\d+){2}$|(-\d{6}){2}$")


@dataclass(frozen=True)
class Recording:
    name: str
    samples: Floats
    events: list[Event]
    known: set[str]
    """The classes that its labels speak of. The others are masked."""


@dataclass(frozen=True)
class Source:
    kind: str
    """One of `KINDS`, or `TEST`."""
    labels: set[str]
    count: int
    fingerprint: str
    """Changes whenever the recordings would."""
    read: Callable[[list[str]], Iterator[Recording]]
    """Takes the classes."""
    name: str = "scenes"


def sources(recipe: Recipe) -> list[Source]:
    """Read every table, but no audio yet. Without a test set, hold some groups out for one."""
    found = _scene_sources(recipe) if recipe.recordings else []
    tested = any(each.kind == TEST for each in found) or any(each.test for each in recipe.tables)
    listed = [(table, _labels(table)) for table in recipe.tables]
    groups = {group_of(path) for t, paths in listed if _timed(t) for path in paths}
    ranked = sorted(groups, key=shuffled)
    held = set() if tested else set(ranked[1::_GROUPS_PER_TEST_GROUP])
    by_role = [
        {group_of(p) for t, of in listed if t.test is test for p in of} for test in (False, True)
    ]
    if shared := set.intersection(*by_role):
        raise EarshotError(f"The recording {min(shared)} is in both a test and a training table.")
    for table, labels in listed:
        names = {event.label for events in labels.values() for event in events}
        if table.layout != "maestro":  # DESED's tables are all about the same classes
            names = {
                e.label for t, of in listed if t.layout != "maestro" for p in of for e in of[p]
            }
        test = {p: each for p, each in labels.items() if table.test or group_of(p) in held}
        train = {path: each for path, each in labels.items() if path not in test}
        if test and _timed(table):
            found.append(replace(_table_source(TEST, test, names), name=table.tsv.stem))
        if train:
            found.append(_table_source("strong" if _timed(table) else table.layout, train, names))
    return found


def group_of(path: Path) -> str:
    """The recording that a file was cut from."""
    return _PIECE.sub("", path.stem)


def _timed(table: Table) -> bool:
    return table.layout in ("strong", "maestro")


def _labels(table: Table) -> dict[Path, list[Event]]:
    by_name: dict[str, list[Event]] = {}
    if _timed(table):
        by_name = read_events(table.tsv)
    elif table.test:
        raise EarshotError(f"{table.tsv} cannot be a test set: its events have no times.")
    else:
        columns = ("filename", "event_labels") if table.layout == "weak" else ("filename",)
        for _, (name, *cells) in Rows(table.tsv, columns).rows(*columns, ragged=True):
            labels = map(heading, re.split("[,;]", "".join(cells)))
            by_name.setdefault(name, []).extend(Event(each, 0, np.inf) for each in labels if each)
    if not by_name:
        raise EarshotError(f"{table.tsv} has no rows.")
    if missing := [name for name in by_name if not (table.audio / name).is_file()]:
        raise EarshotError(
            f"{table.tsv} names {len(missing)} file(s) that {table.audio} lacks: "
            f"{', '.join(missing[:10])}."
        )
    return {table.audio / name: events for name, events in by_name.items()}


def _table_source(kind: str, labels: dict[Path, list[Event]], names: set[str]) -> Source:
    def read(_: list[str]) -> Iterator[Recording]:
        for path, samples in read_all(labels):
            if late := [e.onset for e in labels[path] if e.onset >= len(samples) / SAMPLE_RATE]:
                raise EarshotError(f"{path} is over before its event at {late[0]} s begins.")
            yield Recording(str(path), samples, labels[path], names)

    fingerprint = repr([sorted(names), *((_stamp(path), each) for path, each in labels.items())])
    return Source(kind, names, len(labels), fingerprint, read)


def _scene_sources(recipe: Recipe) -> list[Source]:
    assert recipe.recordings
    counts = {kind: n for kind, n in asdict(recipe.scenes).items() if kind != "hide" and n}
    every = [c for c in load_clips(recipe.recordings, "train") if c.terms in recipe.terms]
    labelled = [clip for clip in every if not clip.unlabelled]
    if recipe.scenes.hide:
        pools = deal(labelled, {kind: n for kind, n in counts.items() if kind in KINDS})
    else:
        pools = {"strong": labelled, "weak": labelled, "unlabelled": every}
    if TEST in counts:
        pools[TEST] = [clip for clip in load_clips(recipe.recordings, "dev") if not clip.unlabelled]
    decoded: dict[Path, Floats] = {}
    return [scenes(recipe, kind, pools[kind], n, decoded=decoded) for kind, n in counts.items()]


def deal(clips: list[Clip], shares: dict[str, int]) -> dict[str, list[Clip]]:
    """Share out whole groups, so that each kind has its part of every class that has enough."""
    groups: dict[str | None, set[str]] = {}
    for clip in clips:
        groups.setdefault(clip.label, set()).add(clip.group)
    kinds: dict[str, str] = {}
    for of_class in sorted(groups.values(), key=len):
        dealt = Counter(kinds[group] for group in of_class & kinds.keys())
        for group in sorted(of_class - kinds.keys(), key=shuffled):
            kinds[group] = min(shares, key=lambda kind: dealt[kind] / shares[kind])
            dealt[kinds[group]] += 1
    return {kind: [clip for clip in clips if kinds[clip.group] == kind] for kind in shares}


def scenes(
    recipe: Recipe,
    kind: str,
    clips: list[Clip],
    count: int,
    fan_below_db: float | None = None,
    decoded: dict[Path, Floats] | None = None,
) -> Source:
    """Sources that share `decoded` decode a clip once between them."""
    assert recipe.recordings
    if not clips:
        raise EarshotError(f"{recipe.recordings} has too few recordings for {kind} scenes.")
    audio, rooms = {} if decoded is None else decoded, partial(load_rooms, recipe.recordings)

    def read(classes: list[str]) -> Iterator[Recording]:
        paths = tqdm([c.path for c in clips if c.path not in audio], "Reading", mininterval=2)
        audio.update(read_all(paths))
        mixer = SceneMixer({clip: audio[clip.path] for clip in clips}, classes, rooms())
        for index in range(count):
            rng = np.random.default_rng([crc32(kind.encode()), index])
            scene = mixer.scene(rng, recipe.shape.seconds, fan_below_db)
            known = labels - scene.maybe | {event.label for event in scene.events}
            yield Recording(f"scene {index}", scene.samples, scene.events, known)

    listed = [(_stamp(clip.path), clip.label, sorted(clip.maybe), clip.group) for clip in clips]
    # A class that only the tables label, such as a dog, may be in any of these clips.
    labels = {clip.label for clip in clips if clip.label and kind != "unlabelled"}
    return Source(kind, labels, count, repr([count, fan_below_db, listed]), read)


def _stamp(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns
