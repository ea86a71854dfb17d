"""The inputs and the output of the detection stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ..adaptation.profile import HomeProfile
from ..common.words import Phrase
from ..features.snapshot import Features, PendingEvent
from ..occupancy.visit import Occupancy
from .config import DetectionConfig


class Kind(StrEnum):
    """In order of decreasing severity."""

    CALL = "call"
    FALL = "fall"
    DISTRESS = "distress"
    NO_MOVEMENT = "no_movement"
    LONG_STAY = "long_stay"
    ALARM_SOUNDING = "alarm_sounding"
    NO_VISIT = "no_visit"
    WATER_RUNNING = "water_running"
    COLD_ROOM = "cold_room"
    STALE_AIR = "stale_air"
    DAMP = "damp"
    CANNOT_HEAR = "cannot_hear"
    ROUTINE_CHANGE = "routine_change"
    TRIAL_OVER = "trial_over"
    DRILL = "drill"

    @property
    def headline(self) -> Phrase:
        return _HEADLINES[self]


_HEADLINES = {
    Kind.CALL: Phrase("help requested"),
    Kind.FALL: Phrase("possible fall"),
    Kind.DISTRESS: Phrase("call for help"),
    Kind.NO_MOVEMENT: Phrase("no movement"),
    Kind.LONG_STAY: Phrase("long stay"),
    Kind.ALARM_SOUNDING: Phrase("alarm sounding"),
    Kind.NO_VISIT: Phrase("no visit"),
    Kind.WATER_RUNNING: Phrase("water running"),
    Kind.COLD_ROOM: Phrase("cold room"),
    Kind.STALE_AIR: Phrase("stale air"),
    Kind.DAMP: Phrase("damp"),
    Kind.CANNOT_HEAR: Phrase("Earshot cannot hear"),
    Kind.ROUTINE_CHANGE: Phrase("change of routine"),
    Kind.TRIAL_OVER: Phrase("end of the trial"),
    Kind.DRILL: Phrase("drill"),
}
COLLAPSE_KINDS = frozenset({Kind.CALL, Kind.FALL, Kind.DISTRESS, Kind.NO_MOVEMENT, Kind.LONG_STAY})


class Stage(StrEnum):
    CHECK_IN = "check_in"
    ALERT = "alert"
    NOTICE = "notice"


class Context(NamedTuple):
    """The earlier stages' results for one evaluation."""

    now: float
    features: Features
    occupancy: Occupancy
    profile: HomeProfile
    config: DetectionConfig
    pending: Sequence[PendingEvent] = ()


@dataclass(frozen=True, slots=True)
class Detection:
    """A problem that holds now. It is repeated at each evaluation for as long as it holds."""

    kind: Kind
    since: float
    reason: Phrase
    stage: Stage = Stage.ALERT
    is_inferred: bool = False
    """It follows from a continuing state, and not from one sound."""
    source: str = ""
    """The name of the safety rule, or "classifier"."""
