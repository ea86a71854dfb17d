"""Compute PSDS1, PSDS2 and mpAUC from a detector's frame scores."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TypeVar

from earshot_core.common.errors import EarshotError

from ..annotations import read_durations, read_events, read_scores, recording_id
from ..metrics import measure

_Value = TypeVar("_Value")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("scores", type=Path, metavar="SCORES_FOLDER", help="a table a recording")
    parser.add_argument("--truth", type=Path, required=True, metavar="TSV")
    parser.add_argument("--durations", type=Path, metavar="TSV", help="(where the scores end)")
    parser.add_argument("--plot", type=Path, metavar="IMAGE", help="draw the PSD-ROC curves too")


def run(args: Namespace) -> None:
    classes, scores = read_scores(args.scores)
    truth = _by_recording(read_events(args.truth), args.truth)
    if args.durations:
        durations = _by_recording(read_durations(args.durations), args.durations)
    else:
        durations = {name: float(each.edges[-1]) for name, each in scores.items()}
    for path, listed in (args.truth, truth), (args.durations, durations):
        if missing := scores.keys() - listed.keys():
            raise EarshotError(f"{path} has no row for {min(missing)}, which has scores.")
    if missing := truth.keys() - scores.keys():
        raise EarshotError(f"{args.scores} has no table for {min(missing)}, which is in the truth.")
    for name, events in truth.items():
        if late := [event.onset for event in events if event.onset >= durations[name]]:
            raise EarshotError(
                f"{args.truth}: an event begins at {late[0]} s of {name}, "
                f"which {args.durations or args.scores} says lasts {durations[name]} s."
            )
    measures = measure(classes, scores, truth, durations)
    if args.plot:
        measures.plot(args.plot)
    left_out = [name for name in classes if name not in measures.classes]
    if args.json:
        print(json.dumps(measures.overall | {"classes": measures.classes, "left_out": left_out}))
        return
    print(measures.table())
    if left_out:
        print(f"Left out, as the truth has none: {', '.join(left_out)}")


def _by_recording(by_file: dict[str, _Value], path: Path) -> dict[str, _Value]:
    names: dict[str, str] = {}
    for name in by_file:
        if (other := names.setdefault(recording_id(name), name)) != name:
            raise EarshotError(f"{path}: {other} and {name} would share one table of scores.")
    return {recording: by_file[name] for recording, name in names.items()}
