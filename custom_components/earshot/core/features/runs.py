"""Continuous sounds, joined across gaps in their detection. They continue after a collapse."""

from typing import NamedTuple

from ..common.clock import MINUTE, NEVER
from ..common.sounds import Sound

ALARM_GAP_S = 10  # shorter than the interval between the chirps of a flat battery
_DEFAULT_GAP_S = 30
_WATER_GAP_S = 2 * MINUTE  # the sound model can miss running water for this long
_MAX_HAND_WASH_S, _MIN_SHOWER_S = 2 * MINUTE, 15
# For each run, its maximum gap and the sounds that it consists of.
_RUNS = {
    "water": (_DEFAULT_GAP_S, {Sound.SHOWER, Sound.TAP}),
    "shower": (_WATER_GAP_S, {Sound.SHOWER}),
    "dryer": (_DEFAULT_GAP_S, {Sound.DRYER_OR_SHAVER}),
    "beeping": (ALARM_GAP_S, {Sound.ALARM}),
    "talk": (MINUTE, {Sound.SPEECH}),
    "music": (MINUTE, {Sound.MUSIC}),
}
RUN_NAMES = tuple(_RUNS)
_NAMES_BY_SOUND = {sound: [name for name in _RUNS if sound in _RUNS[name][1]] for sound in Sound}


class Run(NamedTuple):
    started_at: float = NEVER
    heard_at: float = NEVER
    audible_s: float = 0.0
    """The duration without the gaps."""

    @property
    def duration_s(self) -> float:
        return self.heard_at - self.started_at

    def is_active(self, now: float, max_gap_s: float = _DEFAULT_GAP_S) -> bool:
        return now - self.heard_at <= max_gap_s


class Runs(dict[str, Run]):
    """One run for each of `RUN_NAMES`."""

    def start(self, now: float, sound: Sound) -> bool:
        """Return whether `sound` starts a new run and continues none."""
        names = _NAMES_BY_SOUND[sound]
        continued = [name for name in names if self._is_continued(name, now)]
        for name in names:
            self[name] = self[name]._replace(heard_at=now) if name in continued else Run(now, now)
        return bool(names) and not continued

    def extend(self, now: float, sound: Sound) -> None:
        for name in _NAMES_BY_SOUND[sound]:
            started_at, heard_at, audible_s = self[name]
            self[name] = Run(started_at, now, audible_s + (now - heard_at))

    def bridge_outage(self, started_at: float, now: float) -> None:
        """Assume that the runs that were active when an outage started lasted until `now`."""
        for name in [name for name in self if self._is_continued(name, started_at)]:
            self[name] = self[name]._replace(heard_at=now)

    def is_shower_running(self, now: float) -> bool:
        shower = self["shower"]
        return shower.is_active(now, _WATER_GAP_S) and shower.duration_s >= _MIN_SHOWER_S

    def is_water_steady(self, now: float) -> bool:
        """Whether water has run for so long that it may be running without being detected."""
        water = self["water"]
        is_filling = water.is_active(now, _WATER_GAP_S) and water.duration_s >= _MAX_HAND_WASH_S
        return is_filling or self.is_shower_running(now)

    def is_masking(self, now: float) -> bool:
        """Whether water or music could explain another label."""
        water, music = self["water"], self["music"]
        is_water_audible = water.is_active(now, 1) and water.duration_s >= _MIN_SHOWER_S
        is_music_audible = music.is_active(now, 1) and music.audible_s >= 5
        return is_water_audible or is_music_audible or self.is_water_steady(now)

    def is_speech_sustained(self, now: float) -> bool:
        """Whether speech has lasted longer than a person alone talks, as a television's does."""
        return self["talk"].is_active(now, MINUTE) and self["talk"].audible_s > _DEFAULT_GAP_S

    def _is_continued(self, name: str, now: float) -> bool:
        is_active = self[name].is_active(now, _RUNS[name][0])
        return is_active or (name == "water" and self.is_water_steady(now))
