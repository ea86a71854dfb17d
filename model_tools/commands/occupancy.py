"""Fit Earshot's model of light, CO2 and humidity to a table of readings, and test it on others."""

import json
from argparse import ArgumentParser, Namespace
from itertools import product
from pathlib import Path

from ..occupancy import paper
from ..occupancy.recording import Recording, fit_readings, read_recording
from ..table import markdown


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("train", type=Path, metavar="TRAIN")
    parser.add_argument(
        "--test", type=Path, nargs="+", action="extend", required=True, metavar="FILE"
    )
    parser.add_argument("--paper", action="store_true", help="repeat the paper's study instead")


def run(args: Namespace) -> None:
    train, *tests = map(read_recording, [args.train, *args.test])
    if args.paper:
        _paper(train, tests, as_json=args.json)
        return
    model = fit_readings(train)
    results = [test.judge(model.get_log_odds(test.features())) for test in tests]
    if args.json:
        for test, result in zip(tests, results, strict=True):
            print(json.dumps(_line(test, result)))
        return
    rows = [
        [str(test.path), *map(_per_cent, each)] for test, each in zip(tests, results, strict=True)
    ]
    print(markdown(["File", "Accuracy", "Recall"], rows), end="\n\n")
    weights = {"bias": model.bias} | model.weights
    print(markdown(["Evidence", "Log-odds"], [[k, f"{v:+.2f}"] for k, v in weights.items()]))


def _paper(train: Recording, tests: list[Recording], *, as_json: bool) -> None:
    pairs, rows = paper.chosen_pairs(train), []
    for pair, degree, scaling in product(pairs, paper.DEGREES, paper.SCALINGS):
        results = list(paper.study(train, tests, pair, degree, scaling))
        rows.append([" and ".join(pair), str(degree), scaling, *(_per_cent(a) for a, _ in results)])
        if as_json:
            method = {"pair": pair, "degree": degree, "scaling": scaling}
            for test, result in zip(tests, results, strict=True):
                print(json.dumps(_line(test, result) | method))
    if as_json:
        return
    tables = [paper.correlations(each) for each in (train, *tests)]
    names = [each.path.name for each in (train, *tests)]
    cells = [
        [" and ".join(pair), *(f"{each[pair]:.3f}" if pair in each else "" for each in tables)]
        for pair in tables[0]
    ]
    print(markdown(["Correlation", *names], cells), end="\n\n")
    print(f"The most correlated pair is {' and '.join(pairs[0])}.", end="\n\n")
    print(markdown(["Accuracy", "Degree", "Scaled by", *names[1:]], rows))


def _line(test: Recording, result: tuple[float, float | None]) -> dict[str, object]:
    return {"file": str(test.path), "accuracy": result[0], "recall": result[1]}


def _per_cent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"
