"""Split the classifier's inputs into episodes, and give each its deadlines or its cost."""

from collections.abc import Iterator
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.common.observations import Sensor
from model_tools.simulation.person import Collapse

from .examples import ClassifierSamples

MAX_TARGETS = 3
# The minute before which an alert has no value, so that the network learns to wait for evidence.
# Then each deadline in minutes, with the loss weight of having alerted by then.
_DEADLINES = {
    Collapse.FALL: (2, ((4.3, 0.3), (10, 0.3), (29, 1.2))),
    Collapse.SILENT: (5.5, ((9, 0.3), (15, 0.3), (29, 1.2))),
    Collapse.NO_BREATH: (7, ((15, 0.25), (29, 1.2))),
    Collapse.HELP: (0, ((1, 0.3), (4, 0.4), (29, 1.2))),
    Collapse.AWAKE: (1.5, ((3.7, 0.3), (8, 0.3), (29, 1.2))),
}
_MAX_GAP_S, _MAX_EPISODE_S = 4 * MINUTE, 2 * HOUR
# The loss weight of a false alert with a microphone alone, and its factor for each sensor. With
# few sensors the weight must be low, or many collapses would be missed.
_FALSE_ALERT_WEIGHT, _MAX_FALSE_ALERT_WEIGHT = 0.2, 5.5
_SENSOR_FACTORS = {
    Sensor.LIGHT: 2.4,
    Sensor.CO2: 6,
    Sensor.PRESENCE: 4,
    Sensor.MOTION_ELSEWHERE: 2.5,
    Sensor.MOTION: 3,
    Sensor.DOOR: 3,
}


class Episode(NamedTuple):
    """Consecutive samples, in all or none of which the person is down."""

    inputs: NDArray[np.float16]
    is_collapse: bool
    targets: list[tuple[int, float]]
    """The length of each prefix whose maximum must match `is_collapse`, and its loss weight."""


def split_episodes(samples: ClassifierSamples) -> Iterator[Episode]:
    times, is_down = samples.times, samples.collapse_indices >= 0
    factor = prod(_SENSOR_FACTORS.get(sensor, 1) for sensor in samples.sensors)
    false_alert_weight = min(_FALSE_ALERT_WEIGHT * factor, _MAX_FALSE_ALERT_WEIGHT)
    is_gap = (np.diff(times) > _MAX_GAP_S) | (np.diff(times // _MAX_EPISODE_S) > 0)
    is_boundary = np.where(
        is_down[1:] & is_down[:-1], np.diff(samples.down_s) < 0, is_gap | np.diff(is_down)
    )
    for start, end in pairwise([0, *np.flatnonzero(is_boundary) + 1, len(is_down)]):
        if not is_down[start]:
            yield Episode(samples.inputs[start:end], False, [(end - start, false_alert_weight)])
            continue
        min_minutes, deadlines = _DEADLINES[list(Collapse)[samples.collapse_indices[start]]]
        minutes = samples.down_s[start:end] / MINUTE
        skipped = int(minutes.searchsorted(min_minutes))
        lengths = [(int(minutes.searchsorted(by, "right")) - skipped, w) for by, w in deadlines]
        if targets := [(length, weight) for length, weight in lengths if length > 0]:
            yield Episode(samples.inputs[start + skipped : end], True, targets)
