"""A whole simulated home: its ground truth, and the observations that Earshot would receive."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from earshot_core.common.observations import MicrophoneState, Reading, Sensor
from earshot_core.common.sounds import Sound

from ..playback import Timed, by_time, sound_observations
from ..sound_log import LoggedSound
from .diaries import Diary, draw_diary
from .household import Household, live
from .sensors import Sensors
from .soundtrack import soundtrack
from .takes import Takes
from .traits import Quirk


@dataclass(frozen=True)
class Plan:
    """The parameters that determine a home."""

    seed: str
    takes: Takes
    quirks: frozenset[Quirk]
    collapse_share: float
    days: int
    diary: Diary | None = None
    """Real visit times, used instead of drawing `days` of them."""
    scrambled_scores: bool = False
    """Simulates a sound model with a different calibration."""
    plain_log: bool = False
    """Simulates a log without `other` sounds or spectral signatures."""


class Home:
    def __init__(self, plan: Plan) -> None:
        self.seed = plan.seed
        rng = Random(plan.seed)
        self.diary = plan.diary or draw_diary(rng, plan.days, plan.quirks)
        self.truth: Household = live(self.diary, plan.quirks, plan.collapse_share, rng)
        self.sounds: list[LoggedSound] = soundtrack(self.truth, plan.takes, rng)
        if plan.scrambled_scores:
            self.sounds = [replace(sound, score=rng.uniform(0.6, 1)) for sound in self.sounds]
        if plan.plain_log:
            named = (sound for sound in self.sounds if sound.label is not Sound.OTHER)
            self.sounds = [replace(sound, signature=None) for sound in named]
        self._sensors = Sensors(self.truth, rng.random())
        self._readings: dict[Sensor, list[tuple[float, Reading]]] = {}

    def readings(self, sensor: Sensor) -> list[tuple[float, Reading]]:
        if sensor not in self._readings:
            self._readings[sensor] = self._sensors.readings(sensor)
        return self._readings[sensor]

    def observations(self, sensors: Iterable[Sensor]) -> list[Timed]:
        readings = (reading for sensor in sorted(sensors) for reading in self.readings(sensor))
        return sorted([*self._audio_observations, *readings], key=by_time)

    @cached_property
    def _audio_observations(self) -> list[Timed]:
        return [(self.truth.start, MicrophoneState(None)), *sound_observations(self.sounds)]
