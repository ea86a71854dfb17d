"""How each set names its recordings."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from model_tools.scenes.clips import Terms, audio_files
from model_tools.table import Table


class Found(NamedTuple):
    path: Path
    name: str
    """What the makers call its sound."""
    group: str


Finder = Callable[[Path], Iterator[Found]]


def _by_table(table: str, file: str, name: str, source: str) -> Finder:
    """These sets share Freesound's recordings, so their groups are named alike."""

    def find(folder: Path) -> Iterator[Found]:
        paths = {path.name: path for path in audio_files(folder)}
        for listing in sorted(folder.rglob(table))[:1]:
            for _, row in Table(listing, (file, name, source)).rows(file, name, source):
                if path := paths.get(Path(row[0]).name):
                    yield Found(path, row[1], f"freesound-{row[2]}")

    return find


def _by_path(pattern: str, name: str, group: str) -> Finder:
    """`name` and `group` may hold parts of `pattern`, which is to match the end of a path."""

    def find(folder: Path) -> Iterator[Found]:
        for path in audio_files(folder):
            if match := re.search(f"/{pattern}$", path.with_suffix("").as_posix()):
                yield Found(path, match.expand(name), match.expand(group))

    return find


def _safe(folder: Path) -> Iterator[Found]:
    for ending, name in ("01", "fall"), ("02", "non_fall"):
        yield from _by_path(rf"\d\d-\d+-(\d\d)-\d+-{ending}", name, r"safe-\1")(folder)


SETS: dict[str, tuple[Finder, Terms]] = {
    "esc50": (_by_table("esc50.csv", "filename", "category", "src_file"), "non-commercial"),
    "urbansound8k": (
        _by_table("UrbanSound8K.csv", "slice_file_name", "class", "fsid"),
        "non-commercial",
    ),
    "kitchen20": (_by_table("kitchen20.csv", "path", "category", "usr_id"), "unstated"),
    "safe": (_safe, "unstated"),
    "ravdess": (_by_path(r"03-01(?:-\d\d){4}-(\d\d)", "speech", r"actor-\1"), "non-commercial"),
    "librispeech": (_by_path(r"(\d+)-\d+-\d{4}", "speech", r"reader-\1"), "open"),
    "noise_of_life": (_by_path(r"([^/]+)/[^/]+", r"\1", r"noise-of-life-\1"), "unstated"),
    "urosound": (_by_path(r"([^/]+)/[^/]+", "urination", r"urosound-\1"), "open"),
    # A file's name starts with the id of the phone that sent it.
    "donateacry": (_by_path(r"([\w-]{36})-[^/]+", "baby_cry", r"cry-\1"), "open"),
}
