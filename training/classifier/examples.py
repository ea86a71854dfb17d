"""Record the inputs that a `RoomPipeline` gives its models in a simulated home, with the truth."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.audio import Floats
from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Sensor
from earshot_core.common.settings import Settings
from earshot_core.detection.classifier import CollapseClassifier
from earshot_core.detection.model import DetectionModel
from earshot_core.occupancy.logistic import Evidence, Logistic
from earshot_core.pipeline import RoomPipeline
from model_tools.playback import moments
from model_tools.simulation.homes import Home
from model_tools.simulation.outcomes import MISSED_AFTER_S, scene_at
from model_tools.simulation.person import Collapse

# Simulated homes have a collapse every few days, and each lasts for most of an hour.
_DOWN_WEIGHT = 0.1
# To infer an exit that did not happen is the worse error.
_EMPTY_WEIGHT = 0.4


@dataclass(frozen=True)
class _RecordingLogistic(Logistic):
    calls: list[Evidence] = field(default_factory=list)

    def explain(self, evidence: Evidence) -> tuple[float, dict[str, float]]:
        if evidence:
            self.calls.append(evidence)
        return super().explain(evidence)


@dataclass(frozen=True)
class _RecordingClassifier(CollapseClassifier):
    calls: list[Floats] = field(default_factory=list)

    def get_log_odds(self, inputs: Floats) -> float:
        self.calls.append(inputs)
        return super().get_log_odds(inputs)


class OccupancyTable(NamedTuple):
    names: list[str]
    rows: Floats
    is_inside: NDArray[np.bool_]
    weights: Floats


class ClassifierSamples(NamedTuple):
    """Each array has one row for each call of the classifier."""

    inputs: NDArray[np.float16]
    times: NDArray[np.float64]
    down_s: Floats
    """The time since the collapse, or -1."""
    collapse_indices: NDArray[np.int8]
    """Into `Collapse`, or -1."""
    sensors: frozenset[Sensor]


def record_occupancy(
    home: Home, sensors: frozenset[Sensor], model: DetectionModel
) -> list[OccupancyTable | None]:
    """Return the tables of the arrival model and of the stay model."""
    arrival, stay = (
        _RecordingLogistic(part.bias, part.weights)
        for part in (model.occupancy.arrival, model.occupancy.stay)
    )
    occupancy = replace(model.occupancy, arrival=arrival, stay=stay)
    room = RoomPipeline(replace(model, occupancy=occupancy), Settings(expect_visits=False))
    arrival_rows: list[tuple[Evidence, bool, float]] = []
    stay_rows: list[tuple[Evidence, bool, float]] = []
    for now, observations in moments(room, home.observations(sensors), home.truth.end):
        room.process(now, observations)
        is_inside, down_s, _ = _get_truth(home, now)
        if down_s <= MISSED_AFTER_S:
            weight = _DOWN_WEIGHT if down_s > MINUTE else 1 if is_inside else _EMPTY_WEIGHT
            arrival_rows += ((evidence, is_inside, 1) for evidence in arrival.calls)
            stay_rows += ((evidence, is_inside, weight) for evidence in stay.calls)
        arrival.calls.clear()
        stay.calls.clear()
    return [_build_table(arrival_rows), _build_table(stay_rows)]


def record_classifier(
    home: Home, sensors: frozenset[Sensor], model: DetectionModel
) -> ClassifierSamples:
    classifier, rows = _RecordingClassifier(model.classifier.layers), []
    room = RoomPipeline(replace(model, classifier=classifier), Settings(expect_visits=False))
    for now, observations in moments(room, home.observations(sensors), home.truth.end):
        room.process(now, observations)
        if classifier.calls:
            _, down_s, collapse_index = _get_truth(home, now)
            if down_s <= MISSED_AFTER_S:
                rows += [(inputs, now, down_s, collapse_index) for inputs in classifier.calls]
            classifier.calls.clear()
    inputs, times, durations_s, indices = zip(*rows, strict=True)
    return ClassifierSamples(
        np.array(inputs, np.float16),
        np.array(times),
        np.array(durations_s, np.float32),
        np.array(indices, np.int8),
        sensors,
    )


def _get_truth(home: Home, now: float) -> tuple[bool, float, int]:
    """Return whether she is inside, how long she has been down, and the index of her collapse."""
    scene = scene_at(home.truth, now)
    if scene and scene.collapse and scene.collapsed_at and now >= scene.collapsed_at:
        return True, now - scene.collapsed_at, list(Collapse).index(scene.collapse)
    return scene is not None, -1, -1


def _build_table(rows: list[tuple[Evidence, bool, float]]) -> OccupancyTable | None:
    if not rows:
        return None
    evidence, is_inside, weights = zip(*rows, strict=True)
    values = np.array([list(row.values()) for row in evidence], np.float32)
    return OccupancyTable(
        list(evidence[0]), values, np.array(is_inside), np.array(weights, np.float32)
    )
