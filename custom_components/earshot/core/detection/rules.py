"""The safety rules. They detect a collapse whatever the fitted classifier says."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from ..common.words import Phrase
from . import predicates, reasons
from .detection import Context, Kind
from .limits import compute_limit


class CheckIn(Enum):
    """When a room that has a speaker asks."""

    BEFORE_TIMEOUT = auto()
    AT_TIMEOUT = auto()
    ONLY = auto()
    """At the timeout. Without a speaker, the rule does not apply."""
    NEVER = auto()


class SafetyRule(NamedTuple):
    name: str
    kind: Kind
    trigger: Callable[[Context], list[float]]
    """Returns the start time of each situation that the rule applies to."""
    timeout: Callable[[Context], float]
    cancel: Callable[[Context, float], bool] | None
    """Whether the situation that started at that time is over."""
    check_in: CheckIn
    describe: Callable[[Context, float], Phrase]


# The first rule that is due gives the incident its reason.
SAFETY_RULES = (
    SafetyRule(
        name="sensed_fall_in_pause",
        kind=Kind.FALL,
        trigger=predicates.find_sensed_falls_in_pause,
        timeout=lambda _: 0,
        cancel=None,
        check_in=CheckIn.NEVER,
        describe=reasons.describe_fall_in_pause,
    ),
    SafetyRule(
        name="fall_then_call",
        kind=Kind.FALL,
        trigger=predicates.find_falls_before_calls,
        timeout=lambda _: 0,
        cancel=predicates.has_recovered,
        check_in=CheckIn.NEVER,
        describe=reasons.describe_fall_then_call,
    ),
    SafetyRule(
        name="repeated_calls",
        kind=Kind.DISTRESS,
        trigger=predicates.find_repeated_calls,
        timeout=lambda _: 0,
        cancel=None,
        check_in=CheckIn.AT_TIMEOUT,
        describe=reasons.describe_repeated_calls,
    ),
    SafetyRule(
        name="fall_check_in",
        kind=Kind.FALL,
        trigger=predicates.find_falls,
        timeout=lambda context: context.config.early_check_in_s,
        cancel=predicates.was_upright,
        check_in=CheckIn.ONLY,
        describe=reasons.describe_fall,
    ),
    SafetyRule(
        name="call_check_in",
        kind=Kind.DISTRESS,
        trigger=predicates.find_calls,
        timeout=lambda context: context.config.early_check_in_s,
        cancel=predicates.was_upright,
        check_in=CheckIn.ONLY,
        describe=reasons.describe_call,
    ),
    SafetyRule(
        name="fall_then_stillness",
        kind=Kind.FALL,
        trigger=predicates.find_distinct_falls,
        timeout=lambda context: context.config.still_fall_timeout_s,
        cancel=predicates.has_moved,
        check_in=CheckIn.BEFORE_TIMEOUT,
        describe=reasons.describe_fall,
    ),
    SafetyRule(
        name="fall",
        kind=Kind.FALL,
        trigger=predicates.find_falls,
        timeout=lambda context: context.config.event_timeout_s,
        cancel=predicates.has_recovered,
        check_in=CheckIn.BEFORE_TIMEOUT,
        describe=reasons.describe_fall,
    ),
    SafetyRule(
        name="call",
        kind=Kind.DISTRESS,
        trigger=predicates.find_calls,
        timeout=lambda context: context.config.event_timeout_s,
        cancel=predicates.has_recovered,
        check_in=CheckIn.BEFORE_TIMEOUT,
        describe=reasons.describe_call,
    ),
    SafetyRule(
        name="familiar_impact",
        kind=Kind.FALL,
        trigger=predicates.find_familiar_impacts,
        timeout=lambda context: context.config.event_timeout_s,
        cancel=predicates.has_moved,
        check_in=CheckIn.BEFORE_TIMEOUT,
        describe=reasons.describe_fall,
    ),
    SafetyRule(
        name="stillness",
        kind=Kind.NO_MOVEMENT,
        trigger=predicates.find_stillness,
        timeout=lambda context: context.config.stillness_timeout_s,
        cancel=predicates.has_exited,
        check_in=CheckIn.AT_TIMEOUT,
        describe=reasons.describe_stillness,
    ),
    SafetyRule(
        name="long_stay",
        kind=Kind.LONG_STAY,
        trigger=predicates.find_long_stay,
        timeout=lambda context: compute_limit(
            context.profile.stay_durations_s, context.config.stay_limit
        ),
        cancel=None,
        check_in=CheckIn.AT_TIMEOUT,
        describe=reasons.describe_long_stay,
    ),
)
