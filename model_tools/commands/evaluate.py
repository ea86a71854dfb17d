"""Measure the sound model on a folder of labelled recordings."""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import SoundModel

from ..evaluation import Condition
from ..scenes.clips import label_map, load_sounds, warn_of_unlabelled
from ..table import markdown
from ..verdicts import Tally, as_recorded, in_rooms
from .detect import add_model_options

_CONDITIONS = {
    "rooms": (Condition.QUIET, "play the files in simulated tiled rooms"),
    "fan": (Condition.FAN, "the same, with a fan 10 dB below each sound"),
    "shower": (Condition.SHOWER, "the same, with a recorded shower 10 dB below each sound"),
    "g711": (Condition.G711, "the same, sent as 8 kHz G.711"),
    "faint": (Condition.FAINT, "the same, 18 dB fainter"),
}
_HEADER = ["Sound", "Heard", "Missed", "False", "False an hour", "F1"]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "recordings",
        type=Path,
        metavar="FOLDER",
        help="with a folder for each class, or a table of file and label",
    )
    parser.add_argument(
        "--map",
        action="extend",
        nargs="+",
        default=[],
        metavar="LABEL=SOUND",
        help="count a label of your own as a sound",
    )
    parser.add_argument("--split", choices=["train", "dev"], help="score only that part")
    conditions = parser.add_mutually_exclusive_group()
    for flag, (condition, meaning) in _CONDITIONS.items():
        conditions.add_argument(
            f"--{flag}", dest="condition", action="store_const", const=condition, help=meaning
        )
    parser.add_argument("--seed", type=int, default=1, help="for the simulated rooms")
    parser.add_argument("--overall", action="store_true", help="with --json, add a last line")
    add_model_options(parser)


def run(args: Namespace) -> None:
    model, renamed = SoundModel(args.model, args.runtime), label_map(args.map)
    every = load_sounds(args.recordings, None, renamed)
    if not (clips := [c for c in every if args.split in (None, c.split) and not c.unlabelled]):
        part = f" in the split {args.split}" if args.split else ""
        raise EarshotError(f"{args.recordings} has no labelled recordings{part}.")
    if args.condition:
        tally = Tally(in_rooms(model, clips, args.condition, abs(args.seed)))
    else:
        tally = Tally(list(as_recorded(model, clips)))
    warn_of_unlabelled(args.recordings, every)
    if args.json:
        for line in _lines(tally, overall=args.overall):
            print(json.dumps(line))
    else:
        how = f"in simulated rooms ({args.condition})" if args.condition else "as recorded"
        part = f" of the split {args.split}" if args.split else ""
        print(f"Scored {tally.files} files{part}, {how}: {60 * tally.hours:.1f} minutes.\n")
        print("\n".join(_report(tally)))


def _lines(tally: Tally, *, overall: bool) -> Iterator[dict[str, object]]:
    for sound in tally.labelled:
        yield {
            "label": sound,
            "hits": tally.hits[sound],
            "misses": tally.misses[sound],
            "false_triggers": tally.false_triggers[sound],
            "false_an_hour": round(tally.false_triggers[sound] / tally.hours, 1),
            "f1": round(tally.f1(sound), 3),
        }
    if overall:
        yield {
            "label": "overall",
            "hits": tally.hits.total(),
            "misses": tally.misses.total(),
            "false_triggers": tally.false_triggers.total(),
            "false_an_hour": round(tally.false_triggers.total() / tally.hours, 1),
            "f1": tally.macro_f1 and round(tally.macro_f1, 3),
            "files": tally.files,
            "false_by_sound": tally.false_triggers,
            "wrong": [
                {"file": str(v.path), "missed": v.misses, "false_triggers": v.false_triggers}
                for v in tally.wrong
            ],
        }


def _report(tally: Tally) -> Iterator[str]:
    keys = "label", "hits", "misses", "false_triggers", "false_an_hour", "f1"
    lines = _lines(tally, overall=True)
    yield markdown(_HEADER, [["" if e[k] is None else str(e[k]) for k in keys] for e in lines])
    yield f"\nWholly right: {tally.files - len(tally.wrong)} of {tally.files} files."
    if others := [
        f"{sound} {count} ({count / tally.hours:.1f} an hour)"
        for sound, count in tally.false_triggers.most_common()
        if sound not in tally.labelled
    ]:
        yield f"False triggers of sounds that no file is labelled with: {', '.join(others)}."
    if tally.wrong:
        rows = [[str(v.path), ", ".join(v.misses), _counted(v.false_triggers)] for v in tally.wrong]
        yield f"\n{markdown(['Wrong', 'Missed', 'Heard falsely'], rows)}"


def _counted(sounds: list[str]) -> str:
    return ", ".join(f"{s} ({n} times)" if n > 1 else s for s, n in Counter(sounds).items())
