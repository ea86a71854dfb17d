"""Compare Earshot's activity recogniser with an RBF network and an HMM, on a home's log."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from earshot_core.common.errors import EarshotError

from ..activities.diary import Diary, read_diary, spelling
from ..activities.models import MODELS, Task, accuracies
from ..table import markdown

_FEWEST = 6


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("activities", type=Path, metavar="ACTIVITIES.csv", help="or a CASAS log")
    parser.add_argument("--sensors", type=Path, metavar="SENSORS.csv")
    parser.add_argument(
        "--merge",
        action="append",
        default=[],
        metavar="A,B,...",
        help="count these as one activity",
    )
    parser.add_argument("--seed", type=int, default=0, help="for dealing the folds")


def run(args: Namespace) -> None:
    diary = read_diary(args.activities, args.sensors)
    for names in args.merge:
        _merge(diary, [spelling(name) for name in names.split(",") if name.strip()])
    if len(diary.activities) < _FEWEST:
        raise EarshotError(f"{args.activities} needs at least {_FEWEST} activities to learn from.")
    if not (task := Task(diary)).counts.any():
        raise EarshotError("No sensor event falls within an activity. Are the files of one home?")
    for note in diary.left_out:
        print(f"earshot: {note}", file=sys.stderr)
    results = {name: accuracies(task, model, abs(args.seed)) for name, model in MODELS.items()}
    if not args.json:
        rows = [[name, *(f"{each:.1%}" for each in both)] for name, both in results.items()]
        print(markdown([f"{len(task.truth)} activities", "Three folds", "The last third"], rows))
        return
    for name, (folded, later) in results.items():
        print(json.dumps({"model": name, "cv_accuracy": folded, "chronological_accuracy": later}))


def _merge(diary: Diary, names: list[str]) -> None:
    if unknown := set(names) - {each.name for each in diary.activities}:
        raise EarshotError(f"--merge: there is no activity named {min(unknown)!r}.")
    diary.activities = [
        a._replace(name=names[0]) if a.name in names else a for a in diary.activities
    ]
