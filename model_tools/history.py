"""Sensor readings from the CSV file that Home Assistant's history panel downloads."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import pairwise
from math import inf
from pathlib import Path
from sys import intern

import numpy as np

from earshot_core.common.errors import EarshotError
from earshot_core.common.observations import PLAUSIBLE, Reading, Sensor
from earshot_core.common.signals import Signal, Signalled

from .cells import NO_VALUE
from .table import Table, at_line

_COLUMNS = ("entity_id", "state", "last_changed")
_HOTTEST_ROOM_C = 45
# The file has no units, so a temperature may be in Fahrenheit.
_PLAUSIBLE = PLAUSIBLE | {Sensor.TEMPERATURE: (-20, 135)}


@dataclass
class _Rows:
    """Those of one entity."""

    lines: "array[int]" = field(default_factory=lambda: array("l"))
    times: "array[float]" = field(default_factory=lambda: array("d"))
    states: list[str] = field(default_factory=list)
    local: bool = False
    """Whether its times lack an offset."""


class History:
    """Keeps a year of readings in a few tens of megabytes."""

    def __init__(
        self,
        path: Path,
        sensors: dict[Sensor, list[str]],
        zone: tzinfo,
        signals: dict[Signal, list[str]] | None = None,
        switch: str | None = None,
    ) -> None:
        """`switch` is an on/off entity for `is_switch_on`, which is not a reading."""
        self.first, self.last = inf, -inf
        """The span of the whole file, in POSIX seconds."""
        table, signals = Table(path, _COLUMNS), signals or {}
        named = [each for ids in (*sensors.values(), *signals.values()) for each in ids]
        switch = (switch or "").lower()
        rows = self._read(table, {each.lower() for each in (*named, switch) if each}, zone)
        switch_rows = rows.get(switch, _Rows())
        self._switch_times = switch_rows.times
        self._switch_values = [
            r.value for r in _readings(table, Sensor.MOTION, switch, switch_rows)
        ]
        self._times = array("d")
        self._readings: list[Reading] = []
        for sensor, ids in sensors.items():
            for entity in dict.fromkeys(map(str.lower, ids)):
                self._times += rows[entity].times
                self._readings += _readings(table, sensor, entity, rows[entity])
        self.signals = [
            each
            for signal, ids in signals.items()
            for entity in dict.fromkeys(map(str.lower, ids))
            for each in _signals(path, signal, entity, rows[entity])
        ]
        """Entity by entity."""

    def __iter__(self) -> Iterator[tuple[float, Reading]]:
        """In order of time."""
        for index in np.argsort(self._times, kind="stable").data:
            yield self._times[index], self._readings[index]

    def is_switch_on(self, at: float) -> bool:
        index = bisect_right(self._switch_times, at)
        return index > 0 and bool(self._switch_values[index - 1])

    def _read(self, table: Table, wanted: set[str], zone: tzinfo) -> dict[str, _Rows]:
        by_entity, seen = {entity: _Rows() for entity in wanted}, set()
        written, every_time = table.times("last_changed"), array("d")
        for line, (name, state, text) in table.rows(*_COLUMNS):
            try:
                if not name:
                    raise ValueError("entity_id is empty")
                time = written(text)
            except ValueError as error:
                raise EarshotError(f"{table.path}, line {line}: {error}.") from None
            every_time.append((time if time.tzinfo else time.replace(tzinfo=zone)).timestamp())
            seen.add(entity := name.lower())
            if rows := by_entity.get(entity):
                rows.lines.append(line)
                rows.times.append(every_time[-1])
                rows.states.append(intern(state))
                rows.local = not time.tzinfo
        if seen and (missing := wanted - seen):
            known = ", ".join(sorted(seen)[:12])
            raise EarshotError(f"{table.path} has no rows for {min(missing)}. It has: {known}.")
        for rows in by_entity.values():
            _put_oldest_first(table.path, rows, zone)
            every_time += rows.times[-1:]
        self.first = float(np.min(every_time, initial=inf))
        self.last = float(np.max(every_time, initial=-inf))
        return by_entity


def _put_oldest_first(path: Path, rows: _Rows, zone: tzinfo) -> None:
    """In the hour that a clock change repeats, only the rows' order tells which time is meant."""
    times, moved = rows.times, None
    steps = np.sign(np.diff(times))
    if steps.sum() < 0:
        for column in rows.lines, rows.times, rows.states:
            column.reverse()
    if not rows.local or abs(steps.sum()) == np.count_nonzero(steps):
        return
    for index in range(1, len(times)):
        if times[index] < times[index - 1]:
            later = datetime.fromtimestamp(times[index], zone).replace(fold=1)
            if later.timestamp() > times[index]:
                times[index], moved = later.timestamp(), (rows.lines[index], later)
    if moved and any(before > after for before, after in pairwise(times)):
        line, time = moved
        raise EarshotError(
            f"{path}, line {line}: {time:%Y-%m-%d %H:%M} is in the repeated hour of a clock "
            "change, and the rows are in no order that tells which is meant. Add offsets."
        )


def _readings(table: Table, sensor: Sensor, entity: str, rows: _Rows) -> Iterator[Reading]:
    number = table.readings("state", _PLAUSIBLE[sensor]).one if sensor in PLAUSIBLE else None
    plain = {}
    for state in dict.fromkeys(rows.states):
        try:
            plain[state] = _plainly(sensor, state, number)
        except ValueError as error:
            line = rows.lines[rows.states.index(state)]
            raise EarshotError(f"{table.path}, line {line}: {error}.") from None
    unit = _unit(list(plain.values())) if sensor is Sensor.TEMPERATURE else None
    readings = {state: Reading.of_state(sensor, plain[state], unit, entity) for state in plain}
    return map(readings.__getitem__, rows.states)


def _plainly(sensor: Sensor, state: str, number: Callable[[str], float] | None) -> str:
    """As Home Assistant spells it. Words are refused, but an absurd number is a bad reading."""
    if state.lower() in NO_VALUE:
        return "unknown"
    if number and any(map(str.isdigit, state)):
        return str(number(state))
    if Reading.of_state(sensor, state).value is None:
        hint = "" if number else ", which is on or off"
        raise ValueError(f"{state[:40]!r} is not a state of a {sensor} sensor{hint}")
    return state


def _unit(temperatures: list[str]) -> str | None:
    """No bathroom is usually this hot in Celsius."""
    values = (Reading.of_state(Sensor.LIGHT, each).value for each in temperatures)
    degrees = [each for each in values if each is not None]
    return "°F" if degrees and np.median(degrees) > _HOTTEST_ROOM_C else None


def _signals(
    path: Path, signal: Signal, entity: str, rows: _Rows
) -> Iterator[tuple[float, Signalled]]:
    for line, time, state in zip(rows.lines, rows.times, rows.states, strict=True):
        if state.lower() not in NO_VALUE:
            with at_line(path, line):
                if not (signalled := Signalled.of_state(signal, entity, state, time)):
                    raise ValueError(f"{state[:40]!r} is not on, off, or the time of an event")
            yield time, signalled
