"""The collapse classifier's inputs: the counters, the sensors, the visit and the home's profile."""

from itertools import chain, islice
from math import asinh, log1p

import numpy as np

from ..adaptation.traits import TRAIT_NAMES
from ..common.audio import Floats
from ..common.clock import HOUR, MINUTE
from ..common.observations import Sensor
from ..features.counters import LONG_DECAY_S, MODEL_COUNTER_NAMES, SHORT_DECAY_S, FeatureEvent
from ..occupancy.evidence import get_co2_climb, get_last_activity_at, is_lamp_off_promptly
from .detection import Context

_SWITCHES = (Sensor.DOOR, Sensor.MOTION, Sensor.PRESENCE, Sensor.MOTION_ELSEWHERE)
_REPEATED_EVENTS = (FeatureEvent.MOTION, FeatureEvent.MASKED_SOUND, FeatureEvent.VOCALIZATION)
_CO2_MINUTES = (4, 10, 20)
_CO2_NAMES = (
    *("has_co2", "co2_age", "co2_noise", "co2_interval", "co2_gain", "co2_airing"),
    *("breathing", "breathing_minutes", "breathing_lately", "breathing_over_baseline", "climb"),
    *("co2_since_busy", "co2_since_start", "co2_over_empty", "co2_below_peak"),
    *(f"co2_in_{minutes}_minutes" for minutes in _CO2_MINUTES),
)
INPUT_NAMES = (
    *(f"{s}_{name}" for s in ("age", "order", "recent", "lasting") for name in MODEL_COUNTER_NAMES),
    *("in_a_visit", "occupancy", "confirmed", "seen_leaving", "since_start", "busy_for", "quiet"),
    *(f"since_repeated_{event}" for event in _REPEATED_EVENTS),
    *("showering", "water_steady", "water_span", "talking", "shut_in", "radar_share"),
    *("has_light", "lamp_on", "from_dark", "to_dark", "off_by_hand"),
    *(f"{prefix}_{sensor}" for prefix in ("has", "on") for sensor in _SWITCHES),
    *_CO2_NAMES,
    *(f"home_{name}" for name in (*TRAIT_NAMES, "visits")),
)
_NEGATIVE_DECAYS_S = -np.array([[SHORT_DECAY_S], [LONG_DECAY_S]])
_HORIZON_S = HOUR


def build_feature_vector(context: Context) -> Floats:
    """Return the values of `INPUT_NAMES`, all within a few units of zero."""
    now, features, occupancy, profile, _, _ = context
    active_at = max(get_last_activity_at(features, occupancy.last_visit), now - _HORIZON_S)
    counters = islice(features.counters.values(), len(MODEL_COUNTER_NAMES))
    columns = (
        np.fromiter(chain.from_iterable(counters), float, 4 * len(MODEL_COUNTER_NAMES))
        .reshape(-1, 4)
        .T
    )
    age = np.minimum(np.maximum(now - columns[0], 0), _HORIZON_S)
    recency = 1 - np.log1p(age / 20) / log1p(_HORIZON_S / 20)
    # Whether each event precedes or follows the last activity, which two ages would only imply.
    order = np.arcsinh((now - active_at - age) / 8) / 4
    order[age == _HORIZON_S] = 0
    sums = np.log1p(columns[2:] * np.exp(age / _NEGATIVE_DECAYS_S)) / 2
    others = _get_state_inputs(context, active_at) + _get_co2_inputs(context, active_at)
    parts = recency, order, sums.ravel(), others, profile.classifier_inputs
    return np.concatenate(parts, dtype=np.float32)


def _get_state_inputs(context: Context, active_at: float) -> list[float]:
    now, features, occupancy, profile, _, _ = context
    visit, light, runs = occupancy.last_visit, features.light, features.runs
    started_at, water = visit.started_at if visit else now - _HORIZON_S, runs["water"]
    switches = [features.switches.get(sensor) for sensor in _SWITCHES]
    return [
        occupancy.open_visit is not None,
        occupancy.probability,
        visit is not None and visit.is_confirmed,
        visit is not None and visit.is_exit_sensed,
        _scale_duration(now - started_at),
        _scale_duration(active_at - started_at),
        (now - active_at) / (20 * MINUTE),
        *[_scale_duration(now - features.counters[name].repeated_at) for name in _REPEATED_EVENTS],
        runs.is_shower_running(now),
        runs.is_water_steady(now),
        min(water.duration_s / (15 * MINUTE), 3) if water.heard_at > started_at else 0,
        runs.is_speech_sustained(now),
        visit is not None and visit.is_shut_in,
        features.radar_duty_cycle,
        light.is_working,
        light.is_lit,
        light.is_working and light.from_dark,
        light.is_working and light.to_dark and not light.is_lamp_on,
        light.off_at > started_at and is_lamp_off_promptly(features, profile),
        *[value is not None for value in switches],
        *[value is True for value in switches],
    ]


def _get_co2_inputs(context: Context, active_at: float) -> list[float]:
    now, features, occupancy, profile, _, _ = context
    co2, trend, visit = features.co2, features.co2.trend, occupancy.last_visit
    if not co2.is_working(now):
        return [0.0] * len(_CO2_NAMES)
    if visit and now - visit.started_at >= 2 * _HORIZON_S:
        visit = None
    rate, gain, read_at = profile.co2_response.ventilation_rate, profile.co2_gain, trend.times[-1]
    empty_ppm = (visit.empty_ppm if visit else None) or min(trend.values)
    emission, minutes = co2.get_emission(active_at, empty_ppm, rate, gain)
    baseline_emission, _minutes = co2.get_emission(
        active_at, trend.baseline or empty_ppm, rate, gain
    )
    reference_levels = (
        trend.interpolate(active_at + MINUTE),
        trend.interpolate(visit.started_at) if visit else empty_ppm,
        empty_ppm,
        max(trend.values),
        *[trend.interpolate(read_at - offset * MINUTE) for offset in _CO2_MINUTES],
    )
    return [
        1,
        _scale_duration(now - read_at),
        co2.noise_ppm / 20,
        _scale_duration(co2.interval_s),
        log1p(gain) - 3,
        rate * 8,
        emission * min(minutes / 3, 1),
        min(minutes / 10, 2),
        co2.get_emission(read_at - 8 * MINUTE, empty_ppm, rate, gain)[0],
        baseline_emission * min(minutes / 3, 1),
        min(get_co2_climb(features, profile, visit, now), 3) / 2 if visit else 0,
        *[asinh((trend.values[-1] - level) / (2 * gain)) / 2 for level in reference_levels],
    ]


def _scale_duration(seconds: float) -> float:
    return log1p(min(max(seconds, 0), _HORIZON_S) / MINUTE) / 2
