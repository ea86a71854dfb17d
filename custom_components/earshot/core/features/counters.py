"""When each feature event last occurred, and its decaying frequency."""

from enum import StrEnum
from math import exp
from typing import NamedTuple

from ..common.clock import MINUTE, NEVER
from ..common.sounds import Sound

SHORT_DECAY_S, LONG_DECAY_S = MINUTE, 8 * MINUTE
_MIN_REPEAT_S, _MAX_REPEAT_S = 3, 150


class FeatureEvent(StrEnum):
    """Derived events. The values are input names in the model file and keys in storage."""

    ACTIVITY = "activity"
    """A sound of a person that no continuous sound could explain."""
    NEW_SOUND = "new_sound"
    """A sound of a person that had not occurred for minutes, so not a repeating error."""
    MASKED_SOUND = "masked_sound"
    MASKED_FALL = "masked_fall"
    FAMILIAR_IMPACT = "familiar_thud"
    """Like the next two, it is weighted by one minus the sound's novelty score."""
    FAMILIAR_VOCALIZATION = "familiar_vocalization"
    FAMILIAR_ACTIVITY = "familiar_activity"
    """An unnamed sound that this room makes only while someone is active in it."""
    VOCALIZATION = "outcry"
    """A knock, a groan or a voice."""
    WALKED = "walked"
    FLUSHED = "flushed"
    BRUSHED = "brushed"
    SWITCHED_ON = "switched_on"
    """Water or a dryer."""
    USED_DOOR = "used_door"
    LAMP_ON = "lamp_on"
    LAMP_OFF = "lamp_off"
    DOOR_OPENED = "door_opened"
    DOOR_SHUT = "door_shut"
    MOTION = "motion"
    MOTION_ENDED = "motion_ended"
    RADAR_ON = "radar_on"
    RADAR_OFF = "radar_off"
    ELSEWHERE = "elsewhere"
    CO2_RISE = "co2_rise"


class RuleEvent(StrEnum):
    """Derived events that only the safety rules read. They are not classifier inputs."""

    ORDINARY_ACTIVITY = "ordinary_activity"
    """`FeatureEvent.ACTIVITY` without coughs."""
    WALKED_EARLIER = "walked_earlier"
    """The `FeatureEvent.WALKED` before the latest one."""
    WATER_TURNED_ON = "water_turned_on"
    DOOR_MOVED = "door_moved"
    """The door contact opened, or a door was heard while no continuous sound masked it."""
    LAMP_SWITCHED_BY_HAND = "lamp_switched_by_hand"
    PRESENCE_STARTED = "presence_started"
    """The radar turned on after more than a dropout."""
    EMPTIED_IN_OUTAGE = "emptied_in_outage"
    """The radar or a manual lamp turned off while an exit could not have been heard."""
    FALL_SENSED = "fall_sensed"
    """Another device reported a fall."""


UNCOUNTED_SOUNDS = frozenset({Sound.DRIP, Sound.MACHINE, Sound.ALARM})
COUNTED_SOUNDS = tuple(sound for sound in Sound if sound not in UNCOUNTED_SOUNDS)
MODEL_COUNTER_NAMES: tuple[str, ...] = (*COUNTED_SOUNDS, *FeatureEvent)
COUNTER_NAMES = (*MODEL_COUNTER_NAMES, *RuleEvent)


class DecayingCounter(NamedTuple):
    at: float = NEVER
    repeated_at: float = NEVER
    """When the event last followed another of its kind. An isolated event does not change it."""
    short_sum: float = 0.0
    long_sum: float = 0.0
    """Sums of weights as of `at`, with time constants `SHORT_DECAY_S` and `LONG_DECAY_S`."""

    def add(self, now: float, weight: float) -> "DecayingCounter":
        age = now - self.at
        return DecayingCounter(
            now,
            now if _MIN_REPEAT_S <= age <= _MAX_REPEAT_S else self.repeated_at,
            self.short_sum * exp(-age / SHORT_DECAY_S) + weight,
            self.long_sum * exp(-age / LONG_DECAY_S) + weight,
        )

    def get_level(self, now: float) -> float:
        return self.short_sum * exp((self.at - now) / SHORT_DECAY_S)


class Counters(dict[str, DecayingCounter]):
    """One counter for each of `COUNTER_NAMES`, in that order."""

    def get_latest(self, *names: str) -> float:
        latest_at = NEVER
        for name in names:
            if (at := self[name].at) > latest_at:
                latest_at = at
        return latest_at

    @property
    def last_activity_at(self) -> float:
        """The time of the last flush or repeated activity. An isolated sound may be an error."""
        return max(self[FeatureEvent.ACTIVITY].repeated_at, self[FeatureEvent.FLUSHED].at)
