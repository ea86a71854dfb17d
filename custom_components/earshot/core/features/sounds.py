"""Convert sound events to feature events, weighted by score and by the room's background rate."""

from collections import deque
from dataclasses import dataclass

from ..common.clock import MINUTE
from ..common.sounds import Sound
from .counters import (
    COUNTER_NAMES,
    UNCOUNTED_SOUNDS,
    Counters,
    DecayingCounter,
    FeatureEvent,
    RuleEvent,
)
from .runs import RUN_NAMES, Run, Runs

_ACTIVITY_SOUNDS = {
    *(Sound.FOOTSTEPS, Sound.TOILET_FLUSH, Sound.TOOTH_BRUSHING, Sound.DOOR),
    *(Sound.HANDLING, Sound.SPLASH, Sound.COUGH),
}
# The start of these sounds is activity. Their continuation is not.
_APPLIANCE_SOUNDS = {Sound.SHOWER, Sound.TAP, Sound.DRYER_OR_SHAVER}
_VOCALIZATIONS = {Sound.KNOCK, Sound.DISTRESS, Sound.HELP, Sound.SPEECH}
_UPRIGHT_EVENTS = {
    Sound.FOOTSTEPS: FeatureEvent.WALKED,
    Sound.TOILET_FLUSH: FeatureEvent.FLUSHED,
    Sound.TOOTH_BRUSHING: FeatureEvent.BRUSHED,
    Sound.DOOR: FeatureEvent.USED_DOOR,
    **dict.fromkeys(_APPLIANCE_SOUNDS, FeatureEvent.SWITCHED_ON),
}
_CISTERN_REFILL_S = 2 * MINUTE  # a refilling cistern is labelled as a tap
_NEW_SOUND_GAP_S = 3 * MINUTE
_MAX_BRUSHING_S = 4 * MINUTE
_WEIGHT_PERIOD_S = 10  # an ongoing sound adds its score once in this time
_MAX_LOG_LENGTH = 3000


@dataclass(slots=True)
class OngoingSound:
    started_at: float
    score: float
    is_enrolled: bool
    """Only a user's enrolled example matched. It may be wrong, so it is not upright activity."""


class EventCounter:
    """The counters and runs of one room, and a log of its events for adaptation."""

    def __init__(self) -> None:
        self.counters = Counters(dict.fromkeys(COUNTER_NAMES, DecayingCounter()))
        self.runs = Runs(dict.fromkeys(RUN_NAMES, Run()))
        self.ongoing: dict[Sound, OngoingSound] = {}
        self.log: deque[tuple[float, str]] = deque(maxlen=_MAX_LOG_LENGTH)
        self.event_count = 0

    def record(self, now: float, name: str, weight: float = 1.0) -> None:
        self.add_weight(now, name, weight)
        self.log.append((now, name))
        self.event_count += 1

    def add_weight(self, now: float, name: str, weight: float = 1.0) -> None:
        self.counters[name] = self.counters[name].add(now, weight)

    def start_sound(
        self, sound: Sound, ongoing: OngoingSound, trust: float, *, after_outage: bool
    ) -> None:
        """A sound that starts `after_outage` may have been running, so nobody switched it on."""
        now, score, counters = ongoing.started_at, ongoing.score, self.counters
        is_masked = self.runs.is_masking(now)
        self.ongoing.setdefault(sound, ongoing)
        is_new_run = self.runs.start(now, sound)
        if sound in UNCOUNTED_SOUNDS:
            return
        may_be_cistern = (
            sound is not Sound.DRYER_OR_SHAVER
            and now - counters[FeatureEvent.FLUSHED].at <= _CISTERN_REFILL_S
        )
        is_switched_on = is_new_run and sound in _APPLIANCE_SOUNDS
        is_activity = sound in _ACTIVITY_SOUNDS or (
            is_switched_on and not (may_be_cistern or after_outage)
        )
        # Errors repeat, so each repetition of a sound adds less.
        weight = score * trust / (1 + counters[sound].get_level(now) / 3)
        if is_activity and now - counters[sound].at > _NEW_SOUND_GAP_S:
            self.record(now, FeatureEvent.NEW_SOUND, weight)
        self.record(now, sound, score)
        if sound is Sound.FALL and is_masked:
            self.record(now, FeatureEvent.MASKED_FALL, score)
        elif sound in _VOCALIZATIONS:
            if not (sound is Sound.SPEECH and self.runs.is_speech_sustained(now)):
                self.record(now, FeatureEvent.VOCALIZATION, score)
        elif sound in _ACTIVITY_SOUNDS and is_masked and sound is not Sound.DOOR:
            self.record(now, FeatureEvent.MASKED_SOUND, weight)
        elif is_activity:
            self.record(now, FeatureEvent.ACTIVITY, weight)
            if sound is not Sound.COUGH:
                self.add_weight(now, RuleEvent.ORDINARY_ACTIVITY)
            if not ongoing.is_enrolled:
                self._record_upright(now, sound, weight, is_masked=is_masked)

    def confirm_sound(self, now: float, sound: Sound) -> None:
        """The sound model now agrees with the enrolled example that started `sound`."""
        if (ongoing := self.ongoing.get(sound)) and ongoing.is_enrolled:
            ongoing.is_enrolled = False
            if self.counters[FeatureEvent.ACTIVITY].at >= ongoing.started_at:
                is_masked = self.runs.is_masking(ongoing.started_at)
                self._record_upright(now, sound, ongoing.score, is_masked=is_masked)

    def end_sound(self, sound: Sound, peak_score: float) -> OngoingSound | None:
        ongoing = self.ongoing.pop(sound, None)
        if ongoing and peak_score > ongoing.score and sound not in UNCOUNTED_SOUNDS:
            self.add_weight(self.counters[sound].at, sound, peak_score - ongoing.score)
        return ongoing

    def extend_sounds(self, now: float) -> None:
        for sound, ongoing in self.ongoing.items():
            self.runs.extend(now, sound)
            if sound in UNCOUNTED_SOUNDS or (elapsed := now - self.counters[sound].at) < 3:
                continue
            weight = ongoing.score * min(elapsed, MINUTE) / _WEIGHT_PERIOD_S
            self.add_weight(now, sound, weight)
            if (
                sound is Sound.TOOTH_BRUSHING
                and self.counters[FeatureEvent.BRUSHED].at >= ongoing.started_at
                and now - ongoing.started_at < _MAX_BRUSHING_S
            ):
                self.add_weight(now, FeatureEvent.ACTIVITY, weight / 3)

    def _record_upright(self, now: float, sound: Sound, weight: float, *, is_masked: bool) -> None:
        if sound is Sound.FOOTSTEPS:
            self.counters[RuleEvent.WALKED_EARLIER] = self.counters[FeatureEvent.WALKED]
        if event := _UPRIGHT_EVENTS.get(sound):
            self.record(now, event, weight)
        if sound is Sound.DOOR and not is_masked:
            self.add_weight(now, RuleEvent.DOOR_MOVED)
        elif sound in (Sound.SHOWER, Sound.TAP):
            self.add_weight(now, RuleEvent.WATER_TURNED_ON)
