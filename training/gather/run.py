"""Write a clips.csv that points at the downloads. No audio is copied or converted."""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import yaml

from earshot_core.common.errors import EarshotError
from earshot_core.common.sounds import NAMED
from model_tools.cells import heading

from .sets import SETS

_HEADER = ("file", "label", "maybe", "group", "set", "source_label", "terms")


@dataclass(frozen=True)
class Gathering:
    """Make a folder of recordings from public sets, as they were downloaded and unpacked.

    Args:
        sets: Where each lies, as in --sets.esc50 ESC-50-master.
        folder: Where to write clips.csv.
    """

    sets: dict[str, Path]
    folder: Path = Path("runs/recordings")


def run(chosen: Gathering) -> None:
    if not chosen.sets or chosen.sets.keys() - SETS.keys():
        raise EarshotError(f"--sets takes one or more of {', '.join(SETS)}.")
    known = yaml.safe_load(Path(__file__).with_name("labels.yaml").read_bytes())
    labels = {name: label for label, names in known["labels"].items() for name in names}
    rows = []
    for corpus, folder in chosen.sets.items():
        find, terms = SETS[corpus]
        if not (found := list(find(folder.resolve()))):
            raise EarshotError(f"{folder} has no recordings laid out as those of {corpus} are.")
        for path, own, group in found:
            label = labels.get(name := heading(own), "other")
            maybe = known["maybe"].get(name) or known["maybe"].get(label, "")
            rows.append((path, label, maybe, group, corpus, name, terms))
    chosen.folder.mkdir(parents=True, exist_ok=True)
    if (table := chosen.folder / "clips.csv").exists():
        raise EarshotError(f"{table} is already there. Remove it, or choose another --folder.")
    with table.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([_HEADER, *rows])
    print(f"Listed {len(rows)} recordings in {table}.")
    counts = Counter(label for _, label, *_ in rows)
    if lacking := [sound for sound in NAMED if not counts[sound]]:
        print(f"There are none of: {', '.join(lacking)}.")
