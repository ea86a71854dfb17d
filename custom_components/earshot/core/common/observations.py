"""What a room is told: by its microphone, by its sensors and by people."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self, get_args

from .faults import Fault
from .signals import SWITCH_STATES, Signalled
from .signature import BAND_COUNT, Signature
from .sounds import Sound


class Sensor(StrEnum):
    LIGHT = "light"
    CO2 = "co2"
    TEMPERATURE = "temperature"
    HUMIDITY = "humidity"
    DOOR = "door"
    MOTION = "motion"
    PRESENCE = "presence"
    MOTION_ELSEWHERE = "motion_elsewhere"
    PERSON = "person"


class Mode(StrEnum):
    PAUSE = "pause"
    VISITORS = "visitors"
    AWAY = "away"


# In lux, ppm, degrees Celsius and per cent. A value outside its range is a broken sensor.
PLAUSIBLE = {
    Sensor.LIGHT: (0, 200_000),
    Sensor.CO2: (250, 10_000),
    Sensor.TEMPERATURE: (-20, 55),
    Sensor.HUMIDITY: (1, 100),
}
# The factor and the offset that bring other units to those.
_UNITS = {
    (Sensor.TEMPERATURE, "°F"): (1 / 1.8, -32 / 1.8),
    (Sensor.TEMPERATURE, "K"): (1, -273.15),
    (Sensor.CO2, "ppb"): (0.001, 0),
    (Sensor.CO2, "%"): (10_000, 0),
    (Sensor.CO2, "mg/m³"): (0.556, 0),
    (Sensor.LIGHT, "fc"): (10.764, 0),
    (Sensor.LIGHT, "klx"): (1000, 0),
}
_LAMP_LUX = {"on": 200.0, "off": 0.0}
_DARK_CODES = (65534, 65535)  # what some Zigbee light sensors send when it is too dark to measure


@dataclass(frozen=True, slots=True)
class Reading:
    sensor: Sensor
    value: float | None
    """None if the sensor cannot be used. A door is 1 when open, and a person when at home."""
    absurd: bool = False
    entity: str = ""
    """Tells apart several sensors of one kind."""

    @classmethod
    def of_state(
        cls, sensor: Sensor, state: str, unit: str | None = None, entity: str = ""
    ) -> Self:
        """Interpret a Home Assistant state."""
        return cls(sensor, *_interpret(sensor, state.strip().lower(), unit), entity)


def _interpret(sensor: Sensor, state: str, unit: str | None) -> tuple[float | None, bool]:
    """The value, and whether the state is absurd."""
    if state in ("", "unknown", "unavailable"):
        return None, False
    if sensor is Sensor.PERSON:
        return float(state == "home"), False
    if sensor not in PLAUSIBLE:
        return SWITCH_STATES.get(state), state not in SWITCH_STATES
    try:
        value = float(state)
    except ValueError:
        lamp = sensor is Sensor.LIGHT and state in _LAMP_LUX
        return _LAMP_LUX[state] if lamp else None, not lamp
    if sensor is Sensor.LIGHT and value in _DARK_CODES:
        return 0.0, False
    factor, offset = _UNITS.get((sensor, unit or ""), (1, 0))
    value = value * factor + offset
    lowest, highest = PLAUSIBLE[sensor]
    return (value, False) if lowest <= value <= highest else (None, True)


@dataclass(frozen=True, slots=True)
class SoundStarted:
    sound: Sound
    score: float = 1.0
    taught: bool = False
    """Only a user's lesson says so, and not the model itself."""


@dataclass(frozen=True, slots=True)
class SoundConfirmed:
    """The model now hears what a lesson heard first."""

    sound: Sound


@dataclass(frozen=True, slots=True)
class SoundEnded:
    sound: Sound
    score: float = 0.0
    """Its peak, which counts if it is above the score that it started with."""
    shape: tuple[float, ...] | None = None
    """With `embedding` and `model`, the fields of its signature. Replay logs store these names."""
    level_db: float | None = None
    """Of a flush or a tap, if it is known."""
    embedding: tuple[float, ...] = ()
    model: str = ""

    @classmethod
    def create(
        cls, sound: Sound, score: float, signature: Signature | None, level_db: float | None
    ) -> Self:
        levels_db, embedding, model = signature or (None, (), "")
        return cls(sound, score, levels_db, level_db, embedding, model)

    @property
    def signature(self) -> Signature | None:
        """A log from an earlier release has one more value in `shape`."""
        if not self.shape:
            return None
        return Signature(self.shape[:BAND_COUNT], self.embedding, self.model)


@dataclass(frozen=True, slots=True)
class OnlyHiss:
    """Nothing whatever has stood out from the microphone's background for half a day."""


@dataclass(frozen=True, slots=True)
class VisitElsewhere:
    """The same person has begun a visit in another room."""


@dataclass(frozen=True, slots=True)
class AlarmCadence:
    """The beeping is that of a fire, smoke or CO alarm."""


@dataclass(frozen=True, slots=True)
class MicrophoneState:
    fault: Fault | None


@dataclass(frozen=True, slots=True)
class Answer:
    """The outcome of a check-in. No answer is not fine."""

    incident: str
    fine: bool


@dataclass(frozen=True, slots=True)
class CouldNotAsk:
    """The speaker failed."""

    incident: str


@dataclass(frozen=True, slots=True)
class RaiseAlert:
    """An automation asks for help."""

    reason: str


@dataclass(frozen=True, slots=True)
class Acknowledge:
    by: str
    incident: str | None = None
    """If given, and no longer open, nothing happens: it came from a stale notification."""
    contact: str = ""
    """Given if the answer came from that contact's own device."""


@dataclass(frozen=True, slots=True)
class Resolve:
    by: str
    incident: str | None = None
    false_alarm: bool = False
    note: str = ""
    only_a_noise: bool = False
    """A false alarm whose thud should weigh less from now on."""


@dataclass(frozen=True, slots=True)
class ForgetThuds:
    which: int | None = None
    """By default all."""


@dataclass(frozen=True, slots=True)
class UnlearnPeriod:
    """A real incident happened between `start_at` and `end_at`, both in journal time."""

    start_at: float
    end_at: float


@dataclass(frozen=True, slots=True)
class Delivery:
    incident: str
    contact: str
    handed_over: bool


@dataclass(frozen=True, slots=True)
class StartDrill:
    pass


@dataclass(frozen=True, slots=True)
class SetMode:
    mode: Mode
    seconds: float
    """Zero ends the mode."""
    by: str = ""
    """The name of the user who set it."""


@dataclass(frozen=True, slots=True)
class SetTrial:
    seconds: float
    """Zero ends it."""


Response = (
    Answer
    | CouldNotAsk
    | Acknowledge
    | Resolve
    | Delivery
    | StartDrill
    | SetMode
    | SetTrial
    | ForgetThuds
    | UnlearnPeriod
    | RaiseAlert
    | Signalled
)
RESPONSES = frozenset(get_args(Response))
Observation = (
    Reading
    | SoundStarted
    | SoundConfirmed
    | SoundEnded
    | VisitElsewhere
    | AlarmCadence
    | OnlyHiss
    | MicrophoneState
    | Response
)
