"""The values that the feature stage returns."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from ..common.observations import Mode, Sensor
from ..common.sounds import Sound
from .co2 import Co2
from .counters import Counters
from .light import Light
from .outage import AudioOutage
from .runs import Runs
from .trend import Trend


class Features(NamedTuple):
    """A copy of the extractor's state. Later observations do not change it."""

    counters: Counters
    event_count: int
    runs: Runs
    ongoing_sounds: tuple[Sound, ...]
    alarm_cadence_at: float
    switches: Mapping[Sensor, bool]
    """The binary sensors that work. A door is on when open, and a person when at home."""
    radar_duty_cycle: float
    light: Light
    co2: Co2
    humidity: Trend
    environment: tuple[float, ...]
    modes: Set[Mode]
    outage: AudioOutage
    has_audio: bool
    """False during a fault or a pause, and for a settling time after it."""
    audio_lost_at: float
    audio_restored_at: float
    are_sensors_ready: bool
    """False while the sensors may not have reported since a restart."""

    @property
    def can_infer_stillness(self) -> bool:
        return self.has_audio and self.are_sensors_ready


class PendingEvent(NamedTuple):
    """A fall or a call for help. It is reported at its start, and again with its peak score."""

    at: float
    sound: Sound
    score: float
    is_final: bool = False
    during_speech: bool = False
    is_familiar: bool = False
    is_sensed: bool = False
    """Another device reported it."""
    in_visit: bool = False
