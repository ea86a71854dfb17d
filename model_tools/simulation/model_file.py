"""Change a detection model's threshold, and write the file that `DetectionModel.load` reads."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from earshot_core.detection.classifier import CollapseClassifier
from earshot_core.detection.feature_vector import INPUT_NAMES
from earshot_core.detection.model import (
    MODEL_FORMAT,
    SHIPPED_DETECTION_MODEL,
    DetectionModel,
    get_occupancy_input_names,
)
from earshot_core.occupancy.logistic import Logistic

_DIGITS = 3


def shifted(model: DetectionModel, threshold: float) -> DetectionModel:
    """A copy whose network gives zero where this one's gives `threshold`."""
    *hidden, (weights, bias) = model.classifier.layers
    return replace(
        model, classifier=CollapseClassifier([*hidden, (weights, bias - np.float32(threshold))])
    )


def round_weights(fitted: Logistic) -> Logistic:
    return Logistic(round(fitted.bias, 2), {k: round(v, 2) for k, v in fitted.weights.items()})


def load_initial_model() -> DetectionModel:
    """Return the shipped model as the start of a fit. An input that it lacks has zero weights."""
    file = json.loads(SHIPPED_DETECTION_MODEL.read_bytes())
    for part, names in get_occupancy_input_names().items():
        weights = file["occupancy"][part]["weights"]
        file["occupancy"][part]["weights"] = {name: weights.get(name, 0) for name in names}
    weights, bias = file["down"][0]
    file["down"][0][0] = {name: weights.get(name, [0] * len(bias)) for name in INPUT_NAMES}
    return DetectionModel.from_json(file)


def save(model: DetectionModel, path: Path) -> None:
    (weights, bias), *others = (
        [each.astype(float).round(_DIGITS).tolist() for each in layer]
        for layer in model.classifier.layers
    )
    readable = {"format": MODEL_FORMAT, "sound_model": model.sound_model}
    head = json.dumps(readable | {"occupancy": asdict(model.occupancy)}, indent=2)
    layers = [(dict(zip(INPUT_NAMES, weights, strict=True)), bias), *others]
    down = json.dumps(layers, separators=(",", ":"))
    path.write_text(f'{head[:-2]},\n  "down": {down}\n}}\n')
