"""Every fitted parameter of occupancy and detection, and their file."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..adaptation.profile import HomeProfile
from ..common.clock import NEVER
from ..common.errors import ModelError
from ..features.environment import ENVIRONMENT_FEATURE_NAMES
from ..features.extractor import FeatureExtractor
from ..occupancy.evidence import get_arrival_evidence, get_stay_evidence
from ..occupancy.logistic import Logistic
from ..occupancy.tracker import OccupancyModel
from ..occupancy.visit import Visit
from .classifier import CollapseClassifier
from .feature_vector import INPUT_NAMES

SHIPPED_DETECTION_MODEL = Path(__file__).parent.parent / "models" / "judgement.json"
MODEL_FORMAT = 3


@dataclass(frozen=True)
class DetectionModel:
    occupancy: OccupancyModel
    classifier: CollapseClassifier
    sound_model: str
    """The checksum of the sound model that it was fitted to."""

    @classmethod
    def load(cls, path: Path = SHIPPED_DETECTION_MODEL) -> Self:
        try:
            return cls.from_json(json.loads(path.read_bytes()))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"{path} is not a usable model: {error}") from None

    @classmethod
    def from_json(cls, file: dict[str, Any]) -> Self:
        if file["format"] != MODEL_FORMAT:
            raise ValueError(f"its format is {file['format']}, expected {MODEL_FORMAT}.")
        parts = {}
        for part, names in get_occupancy_input_names().items():
            weights = file["occupancy"][part]["weights"]
            _check_inputs(f"occupancy.{part}", weights, names)
            parts[part] = Logistic(file["occupancy"][part]["bias"], {n: weights[n] for n in names})
        (weights, bias), *others = file["down"]
        _check_inputs("the classifier", weights, INPUT_NAMES)
        layers = [([weights[name] for name in INPUT_NAMES], bias), *others]
        arrays = [(np.array(w, np.float32), np.array(b, np.float32)) for w, b in layers]
        classifier = CollapseClassifier(arrays)
        if not np.isfinite(classifier.get_log_odds(np.ones(len(INPUT_NAMES), np.float32))):
            raise ValueError("the classifier's output is not finite.")
        return cls(OccupancyModel(**parts), classifier, file["sound_model"])


def get_occupancy_input_names() -> dict[str, list[str]]:
    features, profile = FeatureExtractor().get_features(NEVER), HomeProfile()
    return {
        "readings": list(ENVIRONMENT_FEATURE_NAMES),
        "arrival": [*get_arrival_evidence(features, profile, NEVER, NEVER), "readings"],
        "stay": [*get_stay_evidence(features, profile, Visit(NEVER, NEVER), NEVER), "readings"],
    }


def _check_inputs(part: str, actual: Collection[str], expected: Collection[str]) -> None:
    missing, unknown = sorted({*expected} - {*actual}), sorted({*actual} - {*expected})
    if missing or unknown:
        raise ValueError(
            f"the inputs of {part} do not match this release"
            f" (missing: {missing[:3]}, unknown: {unknown[:3]})."
        )
