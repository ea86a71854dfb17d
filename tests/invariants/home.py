"""The parameters of a simulated home."""

from dataclasses import dataclass
from enum import Enum, auto

from earshot_core.common.observations import Sensor

CONTACTS = ("anna", "ben")
RECOMMENDED_SENSORS = frozenset({Sensor.LIGHT, Sensor.PRESENCE, Sensor.MOTION_ELSEWHERE})
ALL_SENSORS = RECOMMENDED_SENSORS | {Sensor.CO2, Sensor.DOOR, Sensor.MOTION}

# Spectral signatures that are too far apart to match each other.
LID_SHAPE = (*map(float, range(10, 26)), -0.5)
BODY_SHAPE = (*map(float, range(35, 3, -2)), -2.0)


@dataclass(frozen=True)
class Impact:
    score: float
    shape: tuple[float, ...] | None = None


class Speaker(Enum):
    """Whether there is a speaker, and how a check-in ends. The resident never says "I'm fine"."""

    ABSENT = auto()
    NO_REPLY = auto()
    UNCLEAR_REPLY = auto()
    FAILING = auto()


@dataclass(frozen=True)
class Home:
    sensors: frozenset[Sensor] = RECOMMENDED_SENSORS
    speaker: Speaker = Speaker.ABSENT
    lamp_timeout_s: int | None = None
    """The time from the last movement until the lamp turns off. None if it is switched by hand."""
    co2_interval_s: int = 300
    earlier_visit_count: int = 1
    harmless_impact: Impact | None = None
    """Occurs in every ordinary visit."""
