"""Fit the occupancy model's weights for light, CO2 and humidity to a labelled recording."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from earshot_core.detection.model import DetectionModel

from ..occupancy.recording import fit_readings, read_recording
from ..simulation.model_file import round_weights, save
from ..table import markdown


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("readings", type=Path, metavar="TRAIN", help="as for `occupancy`")
    parser.add_argument("diaries", nargs="?", metavar="HOMES", help="not used")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE.json")


def run(args: Namespace) -> None:
    model = DetectionModel.load()
    readings = round_weights(fit_readings(read_recording(args.readings)))
    model = replace(model, occupancy=replace(model.occupancy, readings=readings))
    save(model, args.output)
    rows = [
        {"model": part, "name": name, "weight": weight}
        for part, logistic in vars(model.occupancy).items()
        for name, weight in ({"bias": logistic.bias} | logistic.weights).items()
    ]
    cells = [list(map(str, row.values())) for row in rows]
    print("\n".join(map(json.dumps, rows)) if args.json else markdown(list(rows[0]), cells))
