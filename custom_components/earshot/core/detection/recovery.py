"""The one definition of evidence that the person got up, or that a helper arrived."""

from typing import NamedTuple

from ..common.observations import Sensor
from ..common.sounds import Sound
from ..features.counters import FeatureEvent, RuleEvent
from ..occupancy.evidence import get_co2_climb
from .detection import Context

_UPRIGHT_EVENTS = (
    *(FeatureEvent.WALKED, FeatureEvent.FLUSHED, RuleEvent.WATER_TURNED_ON, RuleEvent.DOOR_MOVED),
)


_PERSON_EVENTS = (
    *(FeatureEvent.ACTIVITY, FeatureEvent.VOCALIZATION, FeatureEvent.RADAR_ON, Sound.FALL),
)


class RecoveryEvidence(NamedTuple):
    upright_count: int
    """How many of footsteps, a flush, a tap, a door and a lamp switch were observed."""
    is_sufficient: bool


_NO_EVIDENCE = RecoveryEvidence(0, is_sufficient=False)


def get_recovery_evidence(
    context: Context, since: float, *, is_arrival: bool = False
) -> RecoveryEvidence:
    """Count the independent observations after `since`.

    A radar that finds nobody and motion elsewhere support an upright observation that they follow,
    unless a sensor shows the person inside. That does not contradict a helper's arrival. CO2 is
    no support, because it also finds nobody when the person stops breathing.
    """
    counters, config = context.features.counters, context.config
    if not (upright_times := _get_upright_times(context, since)):
        return _NO_EVIDENCE
    support_times = [counters[FeatureEvent.ELSEWHERE].at]
    if context.features.switches.get(Sensor.PRESENCE) is False:
        support_times.append(counters[FeatureEvent.RADAR_OFF].at)
    start_at = max(since, min(upright_times) - config.max_support_lead_s)
    end_at = min(upright_times) + config.recovery_window_s
    count = len(upright_times)
    support_count = sum([start_at < at <= end_at for at in support_times])
    if support_count and (is_arrival or not get_presence_sensor(context)):
        count += support_count
    # One wrong label tends to repeat, so repeated footsteps count only beside another kind,
    # and not after water, which is often mislabelled in several ways.
    earlier_at = counters[RuleEvent.WALKED_EARLIER].at
    is_repeated = counters[FeatureEvent.WALKED].at - earlier_at >= config.min_sound_interval_s
    window_start_at = max(upright_times) - config.recovery_window_s
    is_in_window = earlier_at > max(since + config.impact_settling_s, window_start_at)
    is_dry = context.features.runs["water"].heard_at < since
    if is_repeated and is_in_window and is_dry and len(upright_times) > 1:
        count += 1
    return RecoveryEvidence(len(upright_times), count >= config.min_recovery_count)


def _get_upright_times(context: Context, since: float) -> list[float]:
    """Return the latest time of each kind of upright observation."""
    counters, config, times = context.features.counters, context.config, list[float]()
    settled_at = since + config.impact_settling_s
    for at in sorted([at for name in _UPRIGHT_EVENTS if (at := counters[name].at) > settled_at]):
        if not times or at - times[-1] >= config.min_sound_interval_s:
            times.append(at)
    # Until a visit has shown how the lamp is switched, it may be on a timer.
    is_lamp_trusted = len(times) > 1 or "prompt_lamp_off" in context.profile.means
    if is_lamp_trusted and (switched_at := counters[RuleEvent.LAMP_SWITCHED_BY_HAND].at) > since:
        times.append(switched_at)
    # Errors accumulate during a long alert, so only observations that are close together add up.
    return [at for at in times if at >= max(times) - config.recovery_window_s]


def has_left_in_outage(context: Context) -> bool:
    """Whether the sensors turned to empty during an outage, and nothing has shown anyone since.

    The exit could not have been heard, so the silence is no evidence. A pending fall still alerts.
    """
    counters = context.features.counters
    if context.features.switches.get(Sensor.PRESENCE) or context.features.light.is_lit:
        return False
    return counters[RuleEvent.EMPTIED_IN_OUTAGE].at > counters.get_latest(*_PERSON_EVENTS)


def get_presence_sensor(context: Context, min_co2_climb: float | None = 1) -> Sensor | None:
    """Return a sensor that reports someone inside. `min_co2_climb` None ignores CO2."""
    now, features, occupancy, profile, _, _ = context
    if features.switches.get(Sensor.PRESENCE):
        return Sensor.PRESENCE
    if not (visit := occupancy.last_visit):
        return None
    is_shut_in = visit.is_shut_in and features.switches.get(Sensor.DOOR) is False
    if is_shut_in and not has_left_in_outage(context):  # or the door has opened unobserved
        return Sensor.DOOR
    is_climbing = min_co2_climb and get_co2_climb(features, profile, visit, now) >= min_co2_climb
    return Sensor.CO2 if is_climbing else None
