"""The triggers and cancel conditions of the safety rules."""

from ..common.clock import NEVER
from ..common.observations import Mode, Sensor
from ..common.sounds import Sound
from ..features.counters import FeatureEvent, RuleEvent
from .detection import Context
from .recovery import get_presence_sensor, get_recovery_evidence

_EXIT_EVENTS = (
    *(RuleEvent.DOOR_MOVED, RuleEvent.LAMP_SWITCHED_BY_HAND),
    *(FeatureEvent.ELSEWHERE, FeatureEvent.RADAR_OFF),
)


def find_falls(context: Context, min_score: float = 0) -> list[float]:
    falls = [event for event in context.pending if event.sound is Sound.FALL and event.in_visit]
    return [fall.at for fall in falls if fall.score >= min_score and not fall.is_familiar]


def find_distinct_falls(context: Context) -> list[float]:
    return find_falls(context, context.config.min_distinct_score)


def find_familiar_impacts(context: Context) -> list[float]:
    return [event.at for event in context.pending if event.is_familiar and event.in_visit]


def find_calls(context: Context) -> list[float]:
    calls = [event for event in context.pending if event.sound is Sound.HELP and event.in_visit]
    return [call.at for call in calls if not call.during_speech]


def find_falls_before_calls(context: Context) -> list[float]:
    called_at = max(find_calls(context), default=NEVER)
    return [at for at in find_falls(context) if at < called_at]


def find_sensed_falls_in_pause(context: Context) -> list[float]:
    return [
        event.at
        for event in context.pending
        if event.is_sensed and Mode.PAUSE in context.features.modes
    ]


def find_repeated_calls(context: Context) -> list[float]:
    now, features, occupancy, profile, config, _ = context
    times = [event.at for event in context.pending if event.sound is Sound.HELP]
    if len(times) < config.min_call_count or now - times[-1] >= config.call_window_s:
        return []
    min_count = config.min_call_count
    if occupancy.open_visit and features.runs.is_speech_sustained(now):
        min_count = config.min_call_count_during_speech
    elif not occupancy.open_visit and (
        features.runs.is_speech_sustained(now)
        or profile.get_sum("stray_help") >= config.min_background_help_sum
    ):
        min_count = config.min_background_call_count
    times = [at for at in times if times[-1] - at < config.call_window_s]
    return times[:1] if len(times) >= min_count else []


def find_stillness(context: Context) -> list[float]:
    """Return the time of the last ordinary activity, if a sensor reports someone inside."""
    now, features, occupancy, _, config, _ = context
    counters, visit, water = features.counters, occupancy.last_visit, features.runs["water"]
    is_radar_on = features.switches.get(Sensor.PRESENCE)
    if not (features.can_infer_stillness and (visit or is_radar_on)):
        return []
    entered_at = visit.started_at if visit else occupancy.empty_since
    since = max(
        counters[RuleEvent.PRESENCE_STARTED].at if is_radar_on else entered_at,
        counters[RuleEvent.ORDINARY_ACTIVITY].repeated_at,
        counters[FeatureEvent.FLUSHED].at,
        visit.confirmed_well_at if visit else occupancy.empty_since,
    )
    if water.duration_s >= config.min_water_run_s and not features.runs.is_water_steady(now):
        since = max(since, water.heard_at)
    # CO2 drifts, so it is evidence only around the timeout.
    is_fresh = now - max(since, features.audio_restored_at) <= config.max_co2_evidence_s
    uses_co2 = is_fresh and now - since >= config.stillness_timeout_s - config.min_stillness_s
    min_co2_climb = config.min_stillness_co2_climb if uses_co2 else None
    return [since] if get_presence_sensor(context, min_co2_climb) else []


def find_long_stay(context: Context) -> list[float]:
    now, features, occupancy, _, config, _ = context
    visit = occupancy.open_visit
    if not visit or now - visit.confirmed_well_at < config.long_stay_repeat_s:
        return []
    started_at = visit.started_at - visit.earlier_stay_s
    if now - started_at < config.stay_limit.minimum:
        return []
    is_active = now - features.counters.last_activity_at < config.long_stay_repeat_s
    is_inside = (is_active and visit.is_confirmed) or get_presence_sensor(context)
    # A fault does not stop this rule. A pause does, and so does the settling time after either.
    can_infer = features.are_sensors_ready and (features.has_audio or features.outage.fault)
    return [started_at] if is_inside and can_infer else []


def has_recovered(context: Context, since: float) -> bool:
    return get_recovery_evidence(context, since).is_sufficient


def was_upright(context: Context, since: float) -> bool:
    return get_recovery_evidence(context, since).upright_count > 0


def has_moved(context: Context, since: float) -> bool:
    """Whether there is any evidence against stillness. This is weaker than `has_recovered`."""
    activity = context.features.counters[RuleEvent.ORDINARY_ACTIVITY]
    is_active = activity.repeated_at > since + context.config.impact_settling_s + 1
    visit, is_empty = context.occupancy.last_visit, not context.occupancy.open_visit
    if is_empty and not (visit and visit.is_exit_sensed):  # silence alone may have ended the visit
        is_empty = not (context.features.light.is_lit or get_presence_sensor(context))
    return is_active or is_empty or was_upright(context, since)


def has_exited(context: Context, last_activity_at: float) -> bool:
    """Whether the visit's last sounds, and what followed, are recovery evidence of an exit."""
    visit, config = context.occupancy.last_visit, context.config
    features = context.features
    if not visit or features.light.is_lit or features.runs.is_water_steady(context.now):
        return False
    since = max(last_activity_at - config.exit_sounds_s, visit.started_at + config.exit_margin_s)
    exit_count = sum(features.counters[name].at > since for name in _EXIT_EVENTS)
    is_exit = exit_count >= config.min_exit_count
    return is_exit and has_recovered(context, since - config.impact_settling_s)
