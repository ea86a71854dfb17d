"""A home's labelled activities and its sensors' events, from tables or from a CASAS log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC
from functools import cache, partial
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.clock import DAY, HOUR
from earshot_core.common.errors import EarshotError
from earshot_core.routine.recogniser import Episode, NextEpisode

from ..cells import parse_time
from ..table import Parser, Table, TextFile, at_line

_MOST_NAMES = 500
_CASAS = re.compile(
    r"\s*(?P<time>\d{4}-\d\d-\d\d[\s,T]+[\d:.]+)[\s,]+(?P<sensor>[A-Za-z][^\s,]*)[\s,]+(?P<value>[^\s,]+)"
    r'(?:[\s,]+(?P<activity>.+?)[\s,=]+"?(?P<edge>begin|end)"?|[\s,].*?)?[\s,]*',
    re.IGNORECASE,
)
_STARTS, _STOPS = {"on", "open", "present"}, {"off", "close", "closed", "absent"}


class Span(NamedTuple):
    start: float
    end: float
    name: str


@dataclass
class Diary:
    activities: list[Span] = field(default_factory=list)
    events: list[Span] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each kind of row that could not be used."""

    def episodes(self) -> list[Episode]:
        starts, ends = np.array([each[:2] for each in self.activities]).T
        found: list[list[tuple[float, str, float, float]]] = [[] for _ in starts]
        by_sensor: dict[str, list[Span]] = {}
        for event in self.events:
            by_sensor.setdefault(event.name, []).append(event)
        for name, events in by_sensor.items():
            ons, offs = np.sort(np.array([each[:2] for each in events]), 0).T
            edges = np.sort(np.append(ons, offs))
            firsts = edges.searchsorted(starts)
            counts = np.asarray(edges.searchsorted(ends, "right") - firsts)
            began = np.where(counts, edges.take(firsts, mode="clip"), np.inf)
            # Both ends count, so that an event of no length still has its second.
            until = partial(_seconds_on, ons, offs + 1)
            seconds = (until(ends + 1) - until(starts)).round(3)
            rows = np.flatnonzero(counts + seconds)
            columns = (each[rows].tolist() for each in (began, counts, seconds.clip(0)))
            for row, at, count, on_s in zip(rows.tolist(), *columns, strict=True):
                found[row].append((at, name, count, on_s))
        alone = [
            _episode(span, sorted(each)) for span, each in zip(self.activities, found, strict=True)
        ]
        gaps = (starts[1:] - ends[:-1]).clip(0).tolist()
        return alone[:1] + [
            NextEpisode(**vars(each), before=before, gap_s=gap)
            for (before, each), gap in zip(pairwise(alone), gaps, strict=True)
        ]


def _episode(span: Span, sensors: list[tuple[float, str, float, float]]) -> Episode:
    """Each sensor has its first event's time, its name, its events and its seconds."""
    events = {name: float(count) for _, name, count, _ in sensors}
    active = {name: seconds for _, name, _, seconds in sensors}
    return Episode(span.start % DAY / HOUR, span.end - span.start, events, active)


def _seconds_on(
    ons: NDArray[np.float64], offs: NDArray[np.float64], moments: NDArray[np.float64]
) -> NDArray[np.float64]:
    """In all, up to each moment."""

    def since(edges: NDArray[np.float64]) -> NDArray[np.float64]:
        passed = np.searchsorted(edges, moments)
        sums = np.cumsum(np.append(0, edges - ons[0]))
        return np.asarray(passed * (moments - ons[0]) - np.take(sums, passed))

    return since(ons) - since(offs)


def read_diary(activities: Path, sensors: Path | None) -> Diary:
    diary = Diary()
    if _is_casas(file := TextFile(activities)):
        _read_casas(file, diary)
    elif not sensors:
        raise EarshotError(
            f"{activities} is no CASAS log, so --sensors must name its sensors' file."
        )
    else:
        diary.activities = _read_spans(file, "activity", diary)
    if sensors and sensors != activities:
        if _is_casas(file := TextFile(sensors)):
            diary.events = _read_casas(file, Diary()).events
        else:
            diary.events = _read_spans(file, "sensor", diary)
    diary.activities.sort()
    for what, spans in ("activities", diary.activities), ("sensors", diary.events):
        if len({each.name for each in spans}) > _MOST_NAMES:
            raise EarshotError(f"There are more than {_MOST_NAMES} different {what}.")
    return diary


def spelling(name: str) -> str:
    if not name.strip():
        raise ValueError("the name is missing")
    return " ".join(name.lower().replace("_", " ").split())


def _read_spans(file: TextFile, column: str, diary: Diary) -> list[Span]:
    table = Table(file, ("start", "end", column))
    time = table.wall_seconds("start", "end")
    lines, starts, ends, names = table.columns(
        {"start": time, "end": time, column: Parser(cache(spelling))}
    )
    if backwards := lines[ends < starts].tolist():
        listed = ", ".join(map(str, backwards[:10]))
        if len(backwards) > 10:
            listed += ", ..."
        diary.left_out.append(
            f"{file.path}: left out what ends before it starts, at line {listed}."
        )
    spans = map(Span, starts.tolist(), ends.tolist(), names)
    return [span for span in spans if span.start <= span.end]


def _is_casas(file: TextFile) -> bool:
    above_any_header = takewhile(lambda line: "start" not in line.lower(), islice(file.lines(), 20))
    return any(_CASAS.fullmatch(line) for line in above_any_header if len(line) < 500)


def _read_casas(file: TextFile, diary: Diary) -> Diary:
    """Readings such as temperatures say nothing of where someone is, and are passed over."""
    on: dict[str, float] = {}
    begun: dict[str, float] = {}
    unmatched = 0
    for time, sensor, value, activity, edge in _casas_lines(file):
        if value in _STARTS | _STOPS:
            start = on.pop(sensor, time)
            if value in _STOPS or start != time:
                diary.events.append(
                    Span(start, max(start, time) if value in _STOPS else start, sensor)
                )
            if value in _STARTS:
                on[sensor] = time
        if edge == "begin":
            if activity in begun:
                unmatched += 1
            begun[activity] = time
        elif edge and begun.get(activity, time + 1) <= time:
            diary.activities.append(Span(begun.pop(activity), time, activity))
        elif edge:
            unmatched += 1
    diary.events += [Span(start, start, sensor) for sensor, start in on.items()]
    if unmatched := unmatched + len(begun):
        diary.left_out.append(
            f"{file.path}: left out {unmatched} activities that lack a begin or an end."
        )
    return diary


def _casas_lines(file: TextFile) -> Iterator[tuple[float, str, str, str, str]]:
    begun = False
    for number, line in enumerate(file.lines(), 1):
        if match := len(line) < 500 and _CASAS.fullmatch(line.lower()):
            with at_line(file.path, number):
                time = parse_time(re.sub(r"[\s,t]+", " ", match["time"]), UTC).timestamp()
            activity, begun = match["activity"] and spelling(match["activity"]), True
            yield time, match["sensor"], match["value"], activity, match["edge"]
        elif begun and line.strip(" \t\r\n,") and not line.startswith("#"):
            raise EarshotError(
                f"{file.path}, line {number}: expected a date, time, sensor and value."
            )
