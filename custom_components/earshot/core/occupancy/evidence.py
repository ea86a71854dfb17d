"""The occupancy model's named inputs, each from 0 to about 1. Their weights are fitted."""

from math import exp

from ..adaptation.profile import PROMPT_LAMP_PRIOR, HomeProfile
from ..common.clock import MINUTE
from ..common.observations import Sensor
from ..common.sounds import Sound
from ..features.counters import FeatureEvent as Event
from ..features.snapshot import Features
from .logistic import Evidence
from .visit import Visit

ENTRY_WINDOW_S = 90
_BODY_SOUNDS = (Sound.HANDLING, Sound.SPLASH, Sound.COUGH)
FIXTURE_SOUNDS = (
    *(Sound.TOILET_FLUSH, Sound.TOOTH_BRUSHING, Sound.TAP, Sound.SHOWER, Sound.DRYER_OR_SHAVER),
)
FIXTURE_EVENTS = (Event.FLUSHED, Event.BRUSHED, Event.SWITCHED_ON)
INSIDE_SOUNDS = (*_BODY_SOUNDS, *FIXTURE_SOUNDS)
"""These do not carry from the hall."""
_PERSON_SOUNDS = (*INSIDE_SOUNDS, Sound.FOOTSTEPS, Sound.DOOR)
_SWITCH_NOISE_S = 10  # a latch or a light switch at the exit is labelled as handling
_ENTRY_S = 25
_MIN_EMISSION, _MIN_CLIMB_PPM = 0.6, 60


def get_arrival_evidence(
    features: Features, profile: HomeProfile, since: float, now: float
) -> Evidence:
    counters, switches, light = features.counters, features.switches, features.light
    start_at, co2_rise = max(since, now - ENTRY_WINDOW_S), counters[Event.CO2_RISE]
    recency = {
        name: profile.get_trust(name) * exp((counter.at - now) / (2 * ENTRY_WINDOW_S))
        for name, counter in counters.items()
        if counter.at > start_at
    }

    def add_up(*names: str) -> float:
        return sum([recency.get(name, 0) for name in names])

    lamp = add_up(Event.LAMP_ON) if light.is_lamp_on else 0
    door_moved = min(add_up(Event.DOOR_OPENED, Event.DOOR_SHUT), 1)
    is_unlit = light.is_working and not light.is_lamp_on
    is_door_still = Sensor.DOOR in switches and not door_moved
    is_radar_new = switches.get(Sensor.PRESENCE) and counters[Event.RADAR_ON].at > since
    co2_surge = min(co2_rise.long_sum / 4, 1) ** 2 * add_up(Event.CO2_RISE)
    co2_level = min(co2_rise.get_level(now), 1) * profile.get_trust(Event.CO2_RISE)
    return {
        "sounds": min(add_up(*_BODY_SOUNDS, Sound.TOOTH_BRUSHING), 2),
        "steps_or_door": add_up(Sound.FOOTSTEPS, Sound.DOOR),
        "flush": add_up(Event.FLUSHED),
        "water_turned_on": add_up(Event.SWITCHED_ON),
        "thud": add_up(Sound.FALL),
        "voice": add_up(Event.VOCALIZATION),
        "call_for_help": add_up(Sound.HELP),
        "light_switched_on": lamp if light.from_dark else 0,
        "light_brightened": 0 if light.from_dark else lamp,
        "unlit": profile.get_mean("has_lamp_on", 0.7) if is_unlit else 0,
        "door_moved": door_moved,
        "door_unmoved": profile.get_mean("has_door_shut", 0.3) if is_door_still else 0,
        "motion": add_up(Event.MOTION),
        "no_motion": switches.get(Sensor.MOTION) is False and Event.MOTION not in recency,
        "radar": profile.get_trust(Event.RADAR_ON) if is_radar_new else 0,
        "radar_empty": switches.get(Sensor.PRESENCE) is False,
        "co2_surging": co2_surge if now - since > 15 * MINUTE else 0,
        "co2_rising": co2_level if now - since > 6 * MINUTE else 0,
    }


def get_stay_evidence(
    features: Features, profile: HomeProfile, visit: Visit, now: float
) -> Evidence:
    counters, switches, light = features.counters, features.switches, features.light
    get_mean, get_trust, get_latest = profile.get_mean, profile.get_trust, counters.get_latest
    started_at, active_at = visit.started_at, get_last_activity_at(features, visit)
    heard_at = max(counters[Event.ACTIVITY].at, started_at)
    quiet_s, is_showering = now - active_at, features.runs.is_shower_running(now)
    fixture_at = get_latest(*FIXTURE_EVENTS)
    inside_at = max(min(get_latest(*_BODY_SOUNDS), active_at), fixture_at, started_at + _ENTRY_S)
    finished_at = max(counters[Event.FLUSHED].at, features.runs["water"].heard_at)
    is_finished = finished_at > max(active_at - MINUTE, started_at + _ENTRY_S)
    is_door_last = counters[Event.USED_DOOR].at > inside_at
    are_steps_last = counters[Event.WALKED].at > inside_at
    upright_at = max(fixture_at, counters[Event.WALKED].at, active_at - 5)
    may_be_hurt = get_latest(Sound.FALL, Sound.HELP) > upright_at
    is_lamp_off = not light.is_lamp_on and light.off_at > active_at - _SWITCH_NOISE_S
    is_off_by_hand = is_lamp_off and is_lamp_off_promptly(features, profile)
    radar, motion_at = switches.get(Sensor.PRESENCE), counters[Event.MOTION].at
    is_opened = counters[Event.DOOR_OPENED].at > max(active_at - _SWITCH_NOISE_S, started_at + 8)
    is_elsewhere = counters[Event.ELSEWHERE].at > max(active_at - 3, motion_at, started_at + 8)
    is_hall_quiet = Sensor.MOTION_ELSEWHERE in switches and not is_elsewhere
    is_exit_heard = is_door_last or are_steps_last
    emission, minutes = get_co2_emission(features, profile, visit, now)
    return {
        "just_heard": exp((heard_at - now) / 30) * get_trust(Event.ACTIVITY),
        "just_came_in": exp((started_at - now) / (3 * MINUTE)),
        "several_sounds": min(sum([counters[s].at >= started_at for s in _PERSON_SOUNDS]) / 4, 1),
        "unfinished": get_mean("has_flushed", 0.6) if finished_at < started_at else 0,
        "quiet": min(quiet_s / (2 * MINUTE), 1),
        "long_quiet": min(quiet_s / (8 * MINUTE), 1) * (1 - get_mean("silent_5_minutes", 0.1)),
        "very_long_quiet": min(max(quiet_s / (15 * MINUTE) - 1, 0), 3),
        "finished": is_finished and not is_showering,
        "sounds_of_leaving": min((now - heard_at) / 15, 1) if is_door_last else 0,
        "steps_last": min((now - heard_at) / 30, 1) if are_steps_last else 0,
        "no_sounds_of_leaving": 0 if is_exit_heard else get_mean("leaves_audibly", 0.4),
        "shower_running": is_showering,
        "fall_or_cry": 1 - get_mean("has_fall", 0) if may_be_hurt else 0,
        "voice": min(counters[Event.VOCALIZATION].get_level(now), 1),
        "unconfirmed": not visit.is_confirmed,
        "never_heard": 0 if visit.is_heard else min((now - started_at) / (2 * MINUTE), 1),
        "light_on": get_mean("ends_lamp_off", 0.8) if light.is_lit else 0,
        "light_switched_off": is_off_by_hand,
        "light_went_out": is_lamp_off and not is_off_by_hand,
        "shut_in": visit.is_shut_in,
        "door_shut": switches.get(Sensor.DOOR) is False and not (is_opened or visit.is_shut_in),
        "door_opened": is_opened,
        "motion": exp((motion_at - now) / MINUTE) * get_trust(Event.MOTION),
        "no_motion": switches.get(Sensor.MOTION) is False,
        "radar": get_trust(Event.RADAR_ON) if radar else 0,
        "radar_empty": 1 - get_mean("midway_radar_off", 0.1) if radar is False else 0,
        "motion_elsewhere": 1 - get_mean("midway_elsewhere", 0.1) if is_elsewhere else 0,
        "not_seen_elsewhere": get_mean("ends_elsewhere", 0.5) if is_hall_quiet else 0,
        "co2_breathing": min(get_co2_climb(features, profile, visit, now), 1),
        "co2_nobody": min(minutes / 6, 1) * min(max(1 - 2.5 * emission, 0), 1),
    }


def get_last_activity_at(features: Features, visit: Visit | None) -> float:
    if not visit:
        return features.counters[Event.ACTIVITY].repeated_at
    return max(features.counters.last_activity_at, visit.started_at, visit.confirmed_well_at)


def get_co2_emission(
    features: Features, profile: HomeProfile, visit: Visit, now: float
) -> tuple[float, float]:
    """Return `Co2.get_emission` since the last activity."""
    if visit.empty_ppm is None or not features.co2.is_working(now):
        return 0.0, 0.0
    since, response = get_last_activity_at(features, visit), profile.co2_response
    return features.co2.get_emission(
        since, visit.empty_ppm, response.ventilation_rate, response.gain
    )


def get_co2_climb(features: Features, profile: HomeProfile, visit: Visit, now: float) -> float:
    """Return the rise since the last activity, scaled so that a home's own drift is below 1."""
    if get_co2_emission(features, profile, visit, now)[0] < _MIN_EMISSION:
        return 0.0
    trend, since = features.co2.trend, get_last_activity_at(features, visit) + 2 * MINUTE
    rise = trend.values[-1] - trend.interpolate(since)
    return max(rise / max(_MIN_CLIMB_PPM, 4 * profile.co2_gain), 0)


def is_lamp_off_promptly(features: Features, profile: HomeProfile) -> bool:
    """Whether it turned off soon after the last movement, which a timer rarely does."""
    light, water = features.light, features.runs["water"]
    moved_at = features.counters.get_latest(Event.ACTIVITY, Event.DOOR_OPENED)
    if water.duration_s < MINUTE and water.heard_at < light.off_at:  # a final hand wash
        moved_at = max(moved_at, water.heard_at)
    prompt_rate = profile.get_mean("prompt_lamp_off", PROMPT_LAMP_PRIOR)
    is_prompt = abs(light.off_at - moved_at) <= (100 if prompt_rate > 0.5 else 20)
    return is_prompt and prompt_rate > 0.1 and not light.is_lamp_on
