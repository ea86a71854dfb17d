"""The timer automations that people write without Earshot, as a baseline."""

from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Sensor
from earshot_core.features.light import Light

from .homes import Home
from .outcomes import Outcome, score_timer
from .spans import Span

_TIMEOUTS_MINUTES = (10, 15, 20, 25, 30)
_TRIGGERS = {Sensor.PRESENCE: "radar on", Sensor.LIGHT: "light on", Sensor.DOOR: "door shut"}


def evaluate_timers(home: Home, sensors: frozenset[Sensor]) -> dict[str, Outcome]:
    """Score each trigger with each timeout, by name. Motion restarts a timer."""
    outcomes = {}
    for sensor in sorted(sensors & _TRIGGERS.keys()):
        periods, name = list(_find_active_periods(home, sensor)), _TRIGGERS[sensor]
        if Sensor.MOTION in sensors:
            motion_times = [at for at, reading in home.readings(Sensor.MOTION) if reading.value]
            periods = [gap for period in periods for gap in _split_at_motion(period, motion_times)]
            name += " and no motion"
        for minutes in _TIMEOUTS_MINUTES:
            timeout_s = minutes * MINUTE
            alert_times = sorted(
                start + timeout_s for start, end in periods if end - start > timeout_s
            )
            outcomes[f"{name} for {minutes} minutes"] = score_timer(home.truth, alert_times)
    return outcomes


def select_best_timer(outcomes: dict[str, Outcome]) -> str:
    """One false alert a month costs as much as one percentage point of missed collapses."""

    def get_cost(name: str) -> float:
        return outcomes[name].false_alerts_per_month + 100 * outcomes[name].get_miss_rate()

    return min(outcomes, key=get_cost)


def _find_active_periods(home: Home, sensor: Sensor) -> Iterator[Span]:
    light, active_since = Light(), None
    for at, reading in home.readings(sensor):
        if sensor is Sensor.LIGHT:
            light, _ = light.add(at, reading.value)
            is_active = light.is_lamp_on
        else:
            is_active = reading.value == (0 if sensor is Sensor.DOOR else 1)
        if active_since is not None and not is_active:
            yield active_since, at
        active_since = (active_since or at) if is_active else None


def _split_at_motion(period: Span, motion_times: list[float]) -> Iterator[Span]:
    start, end = period
    first_index, end_index = bisect(motion_times, start - 10), bisect(motion_times, end)
    return pairwise([*motion_times[first_index:end_index], end])
