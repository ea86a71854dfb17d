"""Measure one visit's traits: its sounds, its silences and its sensors' timing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import log1p

from ..common.clock import HOUR, MINUTE
from ..common.sounds import Sound
from ..features.counters import FeatureEvent as Event

SETTLING_S = 12 * MINUTE
"""How long after a visit its sensors may still report on it."""
_MARGIN_S = 20
_MIN_EMPTY_S = 20 * MINUTE
_MAX_BACKGROUND_RATE_PER_HOUR = 20

_VISIT_EVENTS = (
    *(Sound.FALL, Sound.HELP, Sound.DISTRESS, Sound.KNOCK, Sound.SPEECH, Sound.MUSIC),
    *(Event.MASKED_FALL, Event.FLUSHED, Event.WALKED, Event.USED_DOOR),
    *(Event.LAMP_ON, Event.RADAR_ON, Event.MOTION, Event.DOOR_SHUT),
)
BACKGROUND_EVENTS = (
    *(Sound.FOOTSTEPS, Sound.DOOR, Sound.HANDLING, Sound.SPLASH, Sound.COUGH, Sound.TOILET_FLUSH),
    *(Sound.FALL, Sound.HELP, Sound.DISTRESS, Event.VOCALIZATION, Event.ACTIVITY, Sound.OTHER),
    *(Event.LAMP_ON, Event.RADAR_ON, Event.MOTION, Event.ELSEWHERE, Event.CO2_RISE),
)
_EXITS = (Event.LAMP_OFF, Event.RADAR_OFF, Event.MOTION_ENDED, Event.DOOR_OPENED, Event.ELSEWHERE)
_RATE_EVENTS = (Event.ACTIVITY, Event.VOCALIZATION, Event.MOTION, Sound.OTHER)
_SILENCE_MINUTES = (2, 5, 10)
TRAIT_NAMES = (
    *(f"has_{name}" for name in _VISIT_EVENTS),
    *(f"stray_{name}" for name in BACKGROUND_EVENTS),
    *(f"{prefix}_{name}" for name in _EXITS for prefix in ("ends", "prompt", "delay", "midway")),
    *(f"rate_{name}" for name in _RATE_EVENTS),
    *(f"silent_{minutes}_minutes" for minutes in _SILENCE_MINUTES),
    *("length", "long", "leaves_audibly", "door_shut_after"),
)
Traits = Iterator[tuple[str, float]]


def measure_traits(
    log: Iterable[tuple[float, str]],
    log_period: tuple[float, float],
    started_at: float,
    last_activity_at: float,
    ended_at: float,
) -> Traits:
    """`log_period` runs from when the room was last empty until after the visit."""
    (empty_since, until_at), start, end = log_period, started_at - _MARGIN_S, last_activity_at
    counts_before, times, visit_times = Counter[str](), defaultdict(list), defaultdict(list)
    for at, name in log:
        if start <= at <= until_at:
            times[name].append(at)
            if at <= max(end + 5, min(ended_at, end + MINUTE)):
                visit_times[name].append(at)
        elif empty_since <= at < start - MINUTE:
            counts_before[name] += 1
    minutes = (end - start) / MINUTE

    yield from ((f"has_{name}", bool(visit_times[name])) for name in _VISIT_EVENTS)
    for name in _RATE_EVENTS:
        yield f"rate_{name}", _scale_log(len(visit_times[name]) / minutes, 6)
    if (empty_s := start - empty_since) >= _MIN_EMPTY_S:
        for name in BACKGROUND_EVENTS:
            rate = counts_before[name] * HOUR / empty_s
            yield f"stray_{name}", _scale_log(rate, _MAX_BACKGROUND_RATE_PER_HOUR)
    active = sorted([started_at, *visit_times[Event.ACTIVITY], *visit_times[Event.MASKED_SOUND]])
    yield from get_silence_traits(max((b - a for a, b in pairwise(active)), default=0))
    yield "length", _scale_log(minutes, 60)
    yield "long", minutes > 20
    exit_sound_times = *times[Event.WALKED], *times[Event.USED_DOOR]
    yield "leaves_audibly", any(end - 5 <= at <= end + MINUTE for at in exit_sound_times)
    opened_at = max(times[Event.DOOR_OPENED], default=0)
    yield "door_shut_after", max(times[Event.DOOR_SHUT], default=0) > opened_at
    if until_at - end >= SETTLING_S / 2:
        for name in _EXITS:
            yield from _get_exit_traits(name, times[name], started_at + _MARGIN_S, end)


def get_silence_traits(max_silence_s: float) -> Traits:
    return ((f"silent_{n}_minutes", max_silence_s > n * MINUTE) for n in _SILENCE_MINUTES)


def _get_exit_traits(name: str, times: list[float], start_at: float, end_at: float) -> Traits:
    """How promptly event `name` follows an exit, and whether it also occurs during the visit."""
    delays = [at - end_at for at in times if at >= end_at - _MARGIN_S]
    yield f"midway_{name}", any(start_at < at < end_at - _MARGIN_S for at in times)
    yield f"ends_{name}", bool(delays)
    if delays:
        yield f"prompt_{name}", delays[0] <= 30
        yield f"delay_{name}", _scale_log(max(delays[0], 0) / 10, SETTLING_S / 10)


def _scale_log(value: float, maximum: float) -> float:
    return min(log1p(value) / log1p(maximum), 1)
