"""A trial is a filter at notification: inferred alerts are published as notices."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..common.clock import DAY
from ..common.sounds import Sound
from ..detection.detection import COLLAPSE_KINDS, Context, Kind, Stage
from ..detection.reasons import is_vocalizing
from ..features.counters import FeatureEvent, RuleEvent
from .events import EventType, RoomEvent
from .incident import Incident

MAX_TRIAL_S = 14 * DAY
_INFERRED_KINDS = {Kind.FALL, Kind.NO_MOVEMENT, Kind.LONG_STAY, Kind.NO_VISIT, Kind.WATER_RUNNING}


class Trial(NamedTuple):
    started_at: float
    ends_at: float
    over: bool = False


@dataclass(slots=True)
class TrialFilter:
    trial: Trial | None = None
    """The latest, whether or not it is over."""
    is_suppressed: dict[str, bool] = field(default_factory=dict)
    """By incident id. An alert that has been published is never suppressed afterwards."""

    def set_duration(self, seconds: float, now: float) -> None:
        if self.trial and not self.trial.over:
            ends_at = min(now + seconds, self.trial.started_at + MAX_TRIAL_S)
            self.trial = Trial(self.trial.started_at, ends_at)
        elif seconds:
            self.trial = Trial(now, now + min(seconds, MAX_TRIAL_S))

    def expire(self, now: float) -> Trial | None:
        """Return the trial if it ends now."""
        if not self.trial or self.trial.over or now < self.trial.ends_at:
            return None
        self.trial = self.trial._replace(over=True)
        return self.trial

    def exempt(self, incident_id: str) -> None:
        self.is_suppressed[incident_id] = False

    def get_released(self, incidents: Iterable[Incident], context: Context) -> list[Incident]:
        """Return the suppressed alerts that must now be raised again."""
        return [
            incident
            for incident in incidents
            if self.is_suppressed.get(incident.id)
            and not self._applies(incident, context)
            and (not incident.attended or _is_corroborated(incident, context))
        ]

    def filter_event(self, event: RoomEvent, context: Context) -> RoomEvent:
        if not (incident := event.incident):
            return event
        if event.type is EventType.ALERT and self.is_suppressed.get(incident.id, True):
            self.is_suppressed[incident.id] = self._applies(incident, context)
        if self.is_suppressed.get(incident.id):
            event_type = EventType.NOTICE if event.type is EventType.ALERT else event.type
            event = replace(event, type=event_type, incident=replace(incident, suppressed=True))
        if event.type is EventType.RESOLVED:
            self.is_suppressed.pop(incident.id, None)
        return event

    def _applies(self, incident: Incident, context: Context) -> bool:
        is_active = self.trial is not None and not self.trial.over
        is_inferred = incident.kind in _INFERRED_KINDS and incident.stage is Stage.ALERT
        return is_active and is_inferred and not _is_corroborated(incident, context)


def _is_corroborated(incident: Incident, context: Context) -> bool:
    """Whether the person has cried out or kept knocking, or a device has sensed their fall."""
    counters = context.features.counters
    at = counters.get_latest(Sound.DISTRESS, RuleEvent.FALL_SENSED)
    if is_vocalizing(context):
        at = max(
            at, counters[FeatureEvent.VOCALIZATION].repeated_at - context.config.impact_settling_s
        )
    # The incident also covers a call that was still pending when it began.
    is_called = counters[Sound.HELP].at >= incident.since - context.config.recovery_window_s
    return incident.kind in COLLAPSE_KINDS and (is_called or at >= incident.since)
