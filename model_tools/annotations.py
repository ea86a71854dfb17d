"""The tables of sound event detection, as DCASE lays them out: events, durations and scores."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.errors import EarshotError

from .cells import heading, parse_number
from .table import Parser, Table, at_line

_TIMES = ("onset", "offset")
_EVENT_COLUMNS = ("filename", *_TIMES, "event_label")
_DURATION_COLUMNS = ("filename", "duration")
_ROUNDING_S = 1e-6


@dataclass(frozen=True, order=True)
class Event:
    label: str
    onset: float
    offset: float
    confidence: float = 1.0


@dataclass(frozen=True)
class FrameScores:
    edges: NDArray[np.float64]
    """The seconds at which the frames begin, and the last one ends."""
    values: NDArray[np.float64]
    """[frame, class]"""


def merged(events: Iterable[Event]) -> list[Event]:
    """Join the events of a class that touch or overlap."""
    joined: list[Event] = []
    for event in sorted(events):
        if joined and joined[-1].label == event.label and event.onset <= joined[-1].offset:
            joined[-1] = replace(joined[-1], offset=max(joined[-1].offset, event.offset))
        else:
            joined.append(event)
    return joined


def read_events(path: Path) -> dict[str, list[Event]]:
    """By file name. A row with the name alone is a file in which nothing happens."""
    table = Table(path, _EVENT_COLUMNS)
    columns = (*_EVENT_COLUMNS, "confidence") if "confidence" in table.headings else _EVENT_COLUMNS
    events: dict[str, list[Event]] = {}
    for line, (name, *cells) in table.rows(*columns, ragged=True):
        with at_line(path, line):
            events.setdefault(name, []).extend([_event(*cells)] if any(cells) else [])
    return events


def _event(onset: str, offset: str, label: str, confidence: str = "1") -> Event:
    times = parse_number(onset, "onset"), parse_number(offset, "offset")
    event = Event(heading(label), *times, parse_number(confidence, "confidence"))
    if not label:
        raise ValueError("event_label is empty")
    if not 0 <= event.onset < event.offset:
        raise ValueError(f"an event cannot run from {onset} s to {offset} s")
    if not 0 <= event.confidence <= 1:
        raise ValueError(f"confidence is {confidence}, and must be from 0 to 1")
    return event


def read_durations(path: Path) -> dict[str, float]:
    durations: dict[str, float] = {}
    for line, (name, text) in Table(path, _DURATION_COLUMNS).rows(*_DURATION_COLUMNS):
        with at_line(path, line):
            if (seconds := parse_number(text, "duration")) <= 0:
                raise ValueError(f"a file cannot last {text} s")
            if durations.setdefault(name, seconds) != seconds:
                raise ValueError(f"{name} already has another duration")
    return durations


def read_scores(folder: Path) -> tuple[list[str], dict[str, FrameScores]]:
    """The classes as the first table spells them, and each table by its `recording_id`."""
    tables = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in (".tsv", ".csv") and not path.name.startswith(".")
    )
    if not tables:
        raise EarshotError(f"{folder} holds no .tsv files of scores.")
    classes: list[str] = []
    scores = {}
    for path in tables:
        table = Table(path, _TIMES)
        classes = classes or _classes(table)
        if odd := set(map(heading, classes)) ^ set(map(heading, _classes(table))):
            raise EarshotError(f"Of {tables[0]} and {path}, only one has the class {min(odd)}.")
        if recording_id(path.name) in scores:
            raise EarshotError(f"{folder} has two tables for {path.stem}.")
        scores[recording_id(path.name)] = _frame_scores(table, classes)
    return classes, scores


def recording_id(name: str) -> str:
    """What a recording and its table of scores have in common."""
    path = PurePosixPath(name.replace("\\", "/"))
    return path.stem if path.suffix[1:2].isalpha() else path.name


def _classes(table: Table) -> list[str]:
    classes = [name for name in table.header if name and heading(name) not in _TIMES]
    if not classes or len(set(map(heading, classes))) < len(classes):
        raise EarshotError(
            f"{table.path} needs one column for each class, besides onset and offset."
        )
    return classes


def _frame_scores(table: Table, classes: list[str]) -> FrameScores:
    names = (*_TIMES, *map(heading, classes))
    columns = table.columns({name: Parser(partial(parse_number, what="it")) for name in names})
    rows = np.column_stack(columns)[np.argsort(columns[1])]
    lines, onsets, offsets = rows.T[:3]
    gaps = np.abs(onsets - np.append(onsets[0], offsets[:-1]))
    if (wrong := (gaps > _ROUNDING_S) | (offsets - onsets <= _ROUNDING_S)).any():
        raise EarshotError(
            f"{table.path}, line {lines[wrong.argmax()]:.0f}: "
            "a frame must have a length, and begin where the one before it ends."
        )
    return FrameScores(np.append(onsets, offsets[-1]), rows[:, 3:])
