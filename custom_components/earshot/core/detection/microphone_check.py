"""Suspect a microphone whose stream is healthy, by the other sensors and by its past levels."""

from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from ..common.clock import NEVER
from ..common.faults import Fault
from ..common.sounds import Sound
from ..features.counters import COUNTED_SOUNDS
from ..features.counters import FeatureEvent as Event
from .config import DetectionConfig
from .detection import Context, Detection, Kind, Stage

_VISIT_EVENTS = (Event.LAMP_ON, Event.RADAR_ON, Event.MOTION, Event.DOOR_SHUT)


class FixtureLevel(NamedTuple):
    recent_db: tuple[float, ...] = ()
    reference_db: float | None = None
    """It never decreases, or it would follow a microphone that fades slowly."""


@dataclass(slots=True)
class MicrophoneCheck:
    silent_visit_count: int = 0
    """Consecutive visits that the sensors showed, and in which nothing was heard."""
    silent_co2_visit_count: int = 0
    first_silent_at: float = NEVER
    checked_until: float = NEVER
    hiss_at: float | None = None
    dismissed_at: float | None = None
    levels: dict[Sound, FixtureLevel] = field(default_factory=dict)
    suspected_fault: Fault | None = None
    suspected_since: float = NEVER

    def add_level(self, sound: Sound, level_db: float, config: DetectionConfig) -> None:
        recent_db, reference_db = self.levels.get(sound, FixtureLevel())
        recent_db = (*recent_db, round(level_db, 1))[-config.level_sample_count :]
        if len(recent_db) == config.level_sample_count:
            typical_db = median(recent_db)
            reference_db = typical_db if reference_db is None else max(reference_db, typical_db)
        self.levels[sound] = FixtureLevel(recent_db, reference_db)

    def update(self, context: Context, *, is_home: bool, expects_visits: bool) -> list[Detection]:
        now, features, _, _, config, _ = context
        counters = features.counters
        if self.silent_visit_count and counters.last_activity_at > self.first_silent_at:
            self.silent_visit_count = self.silent_co2_visit_count = 0
        sensed_at = counters.get_latest(*_VISIT_EVENTS)
        if self.checked_until < sensed_at < now - config.co2_delay_s:
            if is_home and features.outage.changed_at < sensed_at - config.silent_visit_s:
                self._check_visit(context, sensed_at)
            self.checked_until = now
        if self.hiss_at is not None:
            is_dismissed = now - (self.dismissed_at or NEVER) < config.dismissal_s
            is_heard = counters.get_latest(*COUNTED_SOUNDS) > self.hiss_at
            if is_dismissed or is_heard or not (is_home and expects_visits):
                self.hiss_at = None
        if (fault := self._get_fault(config)) is not self.suspected_fault:
            self.suspected_fault, self.suspected_since = fault, now
        if not fault:
            return []
        return [Detection(Kind.CANNOT_HEAR, self.suspected_since, fault.explanation, Stage.NOTICE)]

    def _check_visit(self, context: Context, sensed_at: float) -> None:
        counters, start_at = context.features.counters, sensed_at - context.config.silent_visit_s
        since = max(self.checked_until, start_at)
        events = [event for event in _VISIT_EVENTS if counters[event].at > since]
        has_lamp = Event.LAMP_ON in events
        has_co2 = has_lamp and counters[Event.CO2_RISE].at > counters[Event.LAMP_ON].at
        if not (has_co2 or len(events) >= 2 or (has_lamp and context.features.light.from_dark)):
            return
        if counters.get_latest(*COUNTED_SOUNDS) > start_at:
            self.silent_visit_count = self.silent_co2_visit_count = 0
            return
        if not self.silent_visit_count:
            self.first_silent_at = sensed_at
        self.silent_visit_count += 1
        if has_co2:
            self.silent_co2_visit_count += 1

    def _get_fault(self, config: DetectionConfig) -> Fault | None:
        if (
            self.hiss_at is not None
            or self.silent_co2_visit_count >= config.max_silent_visits_with_co2
            or (
                self.silent_visit_count >= config.max_silent_visits
                and self.checked_until - self.first_silent_at >= config.silent_visits_period_s
            )
        ):
            return Fault.HEARS_NOBODY
        # A tap may only have been turned down, so the flush decides once its level is known.
        for sound in Sound.TOILET_FLUSH, Sound.TAP:
            if (level := self.levels.get(sound)) and level.reference_db is not None:
                is_faint = max(level.recent_db) < level.reference_db - config.max_level_drop_db
                return Fault.FAINT if is_faint else None
        return None
