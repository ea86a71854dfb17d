"""The one reader of users' text files and tables, as people and spreadsheets save them."""

import csv
import gzip
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache, partial
from io import BytesIO, TextIOWrapper
from itertools import islice
from math import inf
from operator import itemgetter
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.errors import EarshotError

from . import cells
from .cells import heading, parse_time

__all__ = ["Parser", "Table", "TextFile", "at_line", "markdown", "parse_time"]

_MOST_MEGABYTES = 500
_TITLE_LINES = 20
_BLOCK_ROWS = 5000
_COMMENT = re.compile(r"#(?!n/a$|[\w/]+[!?]$)")  # and not a spreadsheet's error


@dataclass(frozen=True)
class Parser:
    """Both raise ValueError. `one` does so with words for the user."""

    one: Callable[[str], Any]
    many: Callable[[list[str]], NDArray[Any]] | None = None
    """A quick way with plainly spelled cells."""


class TextFile:
    """In any encoding, and gzipped or not. It is read once, so it may be a pipe."""

    def __init__(self, path: Path) -> None:
        from charset_normalizer import from_bytes  # noqa: PLC0415 - `detect` starts without it

        self.path = path
        try:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                self._data = file.read(_MOST_MEGABYTES * 10**6 + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise EarshotError(f"{path} is not a whole gzip file.") from None
        if len(self._data) > _MOST_MEGABYTES * 10**6:
            raise EarshotError(f"{path} holds more than {_MOST_MEGABYTES} MB.")
        # Every encoding that fits, likeliest first. Bytes are hardly ever UTF-8 by chance.
        fitting = from_bytes(self._data, threshold=inf, preemptive_behaviour=False)
        match = min(fitting, key=lambda each: "utf_8" not in each.could_be_from_charset)
        self.encoding = "utf-8-sig" if "utf_8" in match.could_be_from_charset else match.encoding

    def lines(self) -> TextIO:
        return TextIOWrapper(BytesIO(self._data), self.encoding, newline="")


class Table:
    def __init__(self, source: Path | TextFile, *layouts: tuple[str, ...]) -> None:
        """The header is the first line that has all the columns of any one of `layouts`."""
        self._file = source if isinstance(source, TextFile) else TextFile(source)
        self.path, self.encoding = self._file.path, self._file.encoding
        self._header_line, self._separator, self.header = self._find_header(layouts)
        self.headings = list(map(heading, self.header))

    def rows(self, *names: str, ragged: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and those cells. If `ragged`, a row may stop early."""
        columns = list(map(self._column, names))
        for line, row in self._whole_rows(0 if ragged else max(columns) + 1):
            yield line, [row[column].strip() for column in columns]

    def columns(self, parsers: Mapping[str, Parser]) -> list[NDArray[Any]]:
        """The line numbers, then an array for each parser. "a b" joins the cells of two columns."""
        places = [list(map(self._column, names.split())) for names in parsers]
        rows, blocks = self._whole_rows(max(map(max, places)) + 1), []
        while block := list(islice(rows, _BLOCK_ROWS)):
            lines, rows_here = zip(*block, strict=True)
            columns = zip(places, parsers.values(), strict=True)
            blocks.append([lines, *(self._parse(*each, lines, rows_here) for each in columns)])
        if not blocks:
            raise EarshotError(f"{self.path} has no rows below its header.")
        return [np.concatenate(column) for column in zip(*blocks, strict=True)]

    def times(self, *names: str) -> Callable[[str], datetime]:
        """A parser for these columns, all of which settle 01/02/2027."""
        day_first = cache(lambda: cells.day_comes_first(self._cells(*names)))
        return partial(cells.parse_written_time, day_first)

    def wall_seconds(self, *names: str) -> Parser:
        """The same, giving seconds by the local clock, whatever its offset."""
        written = self.times(*names)
        return Parser(lambda text: cells.wall_seconds(written(text)), cells.iso_seconds)

    def readings(self, name: str, plausible: tuple[float, float]) -> Parser:
        """A parser for a sensor's numbers in this column, whose neighbours settle 1.650."""

        @cache
        def mark(doubtful: str) -> str | None:
            if doubtful == ".":
                return cells.decimal_mark(cell for cell in self._cells(name) if not cell.isdigit())
            # A file without any sure comma may have been typed into by hand.
            rows = self._whole_rows(0)
            return cells.decimal_mark(
                cell.strip() for _, row in rows for cell in row if "," in cell
            )

        one = lru_cache(2**16)(partial(cells.parse_reading, mark, plausible))
        return Parser(one, partial(cells.plain_readings, mark, plausible))

    def _parse(
        self, place: list[int], parser: Parser, lines: Sequence[int], rows: Sequence[list[str]]
    ) -> NDArray[Any]:
        picked = map(itemgetter(*place), rows)
        texts = list(map(" ".join, picked) if place[1:] else picked)
        if parser.many:
            with suppress(ValueError):
                return parser.many(texts)
        values: list[Any] = []
        try:
            values.extend(map(parser.one, map(str.strip, texts)))
        except ValueError as error:
            where = f"line {lines[len(values)]}, column {self.header[place[0]]}"
            raise EarshotError(f"{self.path}, {where}: {error}.") from None
        return np.array(values, object if isinstance(values[0], str) else None)

    def _cells(self, *names: str) -> Iterator[str]:
        return (cell for _, row in self.rows(*names) for cell in row)

    def _column(self, name: str) -> int:
        if self.headings.count(name) > 1:
            raise EarshotError(f"{self.path} has two columns named {name}.")
        return self.headings.index(name)

    def _find_header(self, layouts: tuple[tuple[str, ...], ...]) -> tuple[int, str, list[str]]:
        for number, line in enumerate(islice(self._file.lines(), _TITLE_LINES), 1):
            for separator in ",;\t|":
                header = [cell.strip().strip('"').strip() for cell in line.split(separator)]
                if any(map(set(map(heading, header)).issuperset, layouts)):
                    while not header[-1]:
                        header.pop()
                    return number, separator, header
        raise EarshotError(
            f"{self.path}: no header names the columns {', '.join(layouts[0])}. Is it a CSV file?"
        )

    def _whole_rows(self, needed: int) -> Iterator[tuple[int, list[str]]]:
        """Each is as wide as the header, and must have had its first `needed` cells."""
        width, first, numbered = len(self.header), self.header[0].lower(), None
        lines = islice(self._file.lines(), self._header_line, None)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        try:
            for row in reader:
                start = row[0][:1] if row else ""
                plain = start.isdigit() or (start.isalpha() and row[0].lower() != first)
                if not plain and self._is_no_data(row):
                    continue
                if numbered is None:  # R numbers its rows, and gives that column no heading
                    numbered = bool(row[width:] and row[width].strip() and row[0].isdigit())
                if numbered:
                    del row[0]
                if len(row) != width:
                    if len(row) < needed:
                        raise csv.Error(f"expected {', '.join(filter(None, self.header))}")
                    if any(map(str.strip, row[width:])):
                        raise csv.Error("the row has more cells than the header; quote any comma")
                    row.extend([""] * (width - len(row)))
                yield self._header_line + reader.line_num, row
        except csv.Error as error:
            line = self._header_line + reader.line_num
            raise EarshotError(f"{self.path}, line {line}: {error}.") from None

    def _is_no_data(self, row: list[str]) -> bool:
        """An empty row, a comment, or the header again where files were joined."""
        filled = [cell.lstrip("\ufeff") for cell in map(heading, row) if cell]
        names_a_file = self.headings[0].startswith("file") and len(filled) > 1  # as #1.wav does
        comment = filled and _COMMENT.match(filled[0]) and not names_a_file
        return bool(comment) or filled in ([], list(filter(None, self.headings)))


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    """Turn a ValueError into a message that says where it arose."""
    try:
        yield
    except ValueError as error:
        raise EarshotError(f"{path}, line {line}: {error}.") from None


def markdown(header: list[str], rows: list[list[str]]) -> str:
    """A table that reads well in a terminal, too."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = header, ["-" * width for width in widths], *rows
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
