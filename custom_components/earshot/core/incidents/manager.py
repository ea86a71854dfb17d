"""Match a room's detections to its open incidents, and choose the command for each."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..common.clock import NEVER
from ..common.observations import Mode
from ..common.sounds import Sound
from ..common.words import Phrase
from ..detection.config import DetectionConfig
from ..detection.detection import COLLAPSE_KINDS, Context, Detection, Kind, Stage
from ..detection.recovery import get_presence_sensor, get_recovery_evidence
from ..features.counters import FeatureEvent
from .events import RoomEvent
from .incident import Incident
from .state_machine import Close, Command, Raise, RecordRecovery, apply_command

SUPERSEDED = Phrase("A newer notice follows.")
UNCONFIRMED = Phrase("A check-in did not confirm that they are all right.")
WALKED = Phrase("They walked, or opened the door.")
ROOM_LEFT = Phrase("The room has been left.")
_NO_LONGER_PAUSED = Phrase("The pause is over, or they have been seen to leave.")
SOUND_KINDS = (Kind.FALL, Kind.DISTRESS)
"""Only these alerts tell a carer of a fall or a call, and so only they can cover one."""
_CHECK_IN_ANSWERS = (FeatureEvent.WALKED, FeatureEvent.DOOR_OPENED)
_COMFORT_KINDS = {Kind.COLD_ROOM, Kind.STALE_AIR, Kind.DAMP}
_AUDIO_KINDS = {Kind.CANNOT_HEAR, Kind.ALARM_SOUNDING, Kind.WATER_RUNNING}
# These kinds end with their cause.
_CLEARED_OUTCOMES = {
    Kind.ALARM_SOUNDING: Phrase("The alarm has stopped."),
    Kind.NO_VISIT: Phrase("The person is accounted for."),
    Kind.WATER_RUNNING: Phrase("The water has stopped, or someone has come in."),
    Kind.COLD_ROOM: Phrase("The room is no longer reported cold."),
    Kind.STALE_AIR: Phrase("The air is no longer reported stale."),
    Kind.DAMP: Phrase("The room is no longer reported damp."),
    Kind.CANNOT_HEAR: Phrase("Earshot can hear again."),
}


class Dismissal(NamedTuple):
    """A person closed an incident whose cause continues."""

    since: float
    at: float
    was_alert: bool

    def covers(self, detection: Detection, now: float, config: DetectionConfig) -> bool:
        is_worse = detection.stage is Stage.ALERT and not self.was_alert
        return detection.since == self.since and now - self.at < config.dismissal_s and not is_worse


@dataclass(slots=True)
class IncidentManager:
    config: DetectionConfig
    open: dict[Kind, Incident] = field(default_factory=dict)
    count: int = 0
    dismissals: dict[Kind, Dismissal] = field(default_factory=dict)
    last_noticed_at: dict[Kind, float] = field(default_factory=dict)

    def apply(self, incident: Incident, command: Command, now: float) -> list[RoomEvent]:
        updated, events = apply_command(incident, command, now, self.config)
        if updated:
            self.open[incident.kind] = updated
        else:
            del self.open[incident.kind]
        if isinstance(command, Close) and command.by and incident.kind in _CLEARED_OUTCOMES:
            was_alert = incident.stage is Stage.ALERT
            self.dismissals[incident.kind] = Dismissal(incident.since, now, was_alert)
        return events

    def find(self, incident_id: str | None) -> list[Incident]:
        """Return the open incident with that id, or all of them for None."""
        return [incident for incident in self.open.values() if incident_id in (None, incident.id)]

    def get_collapses(self, *stages: Stage) -> list[Incident]:
        collapses = (incident for incident in self.open.values() if incident.kind in COLLAPSE_KINDS)
        return [incident for incident in collapses if incident.stage in stages]

    def get_hold_until(self) -> float:
        """Return the time until which someone who awaits help is assumed to be inside."""
        collapses = self.get_collapses(Stage.CHECK_IN, Stage.ALERT)
        times = [incident.opened_at for incident in collapses if not incident.attended]
        return max(times) + self.config.visit_hold_s if times else NEVER

    def promote(self, incident: Incident, now: float, note: Phrase | None) -> list[RoomEvent]:
        """Raise `incident` as an alert, with `note` added to its reason."""
        reason = incident.reason.then(note) if note else incident.reason
        return self.apply(incident, Raise(Stage.ALERT, reason, incident.since), now)

    def advance(self, context: Context, detections: list[Detection]) -> list[RoomEvent]:
        """Apply what the passing time and the evidence mean for the open incidents."""
        events = []
        for incident in self.find(None):
            if command := _get_due_command(incident, context, detections):
                events += self.apply(incident, command, context.now)
        return events

    def record_recoveries(self, context: Context) -> list[RoomEvent]:
        events = []
        for incident in self.find(None):
            if incident.stage is Stage.ALERT and _has_new_recovery(incident, context):
                events += self.apply(incident, RecordRecovery(), context.now)
        return events

    def report(
        self, detection: Detection, now: float, visit_started_at: float = NEVER
    ) -> list[RoomEvent]:
        """Open an incident for `detection`, or raise one again, unless an incident covers it."""
        if detection.kind not in COLLAPSE_KINDS:
            return self._report_condition(detection, now)
        if detection.stage is Stage.NOTICE:  # one warning serves all the pending events
            return [] if self.get_collapses(*Stage) else self._raise(detection, now)
        events, check_ins = [], self.get_collapses(Stage.CHECK_IN)
        if detection.stage is Stage.ALERT:
            for incident in check_ins:
                events += self.promote(
                    incident, now, None if detection.kind is Kind.CALL else UNCONFIRMED
                )
        elif check_ins:
            return []
        alerts = self.get_collapses(Stage.ALERT)
        if any(_covers(alert, detection, now, visit_started_at, self.config) for alert in alerts):
            return events
        # Someone who is already waiting for help is not asked again.
        if detection.kind in self.open or not all(alert.attended for alert in alerts):
            detection = replace(detection, stage=Stage.ALERT)
        return events + self._raise(detection, now)

    def _report_condition(self, detection: Detection, now: float) -> list[RoomEvent]:
        kind, config, is_alert = detection.kind, self.config, detection.stage is Stage.ALERT
        known = self.open.get(kind)
        if (dismissal := self.dismissals.get(kind)) and dismissal.covers(detection, now, config):
            return []
        if not known:
            if kind in _COMFORT_KINDS:
                if now - self.last_noticed_at.get(kind, NEVER) < config.comfort_repeat_s:
                    return []
                self.last_noticed_at[kind] = now
            return self._raise(detection, now)
        if kind in (Kind.ROUTINE_CHANGE, Kind.TRIAL_OVER):
            return self.apply(known, Close(SUPERSEDED), now) + self._raise(detection, now)
        # A visit that starts long after an outage was acknowledged needs a new answer.
        is_new_visit = (
            kind is Kind.CANNOT_HEAR
            and known.acknowledged
            and (detection.since > known.waiting_since + config.arrival_timeout_s)
        )
        if is_alert and (known.stage is Stage.NOTICE or is_new_visit):
            return self._raise(detection, now)
        if known.since != detection.since and not is_new_visit:
            self.open[kind] = replace(known, since=detection.since)
        return []

    def _raise(self, detection: Detection, now: float) -> list[RoomEvent]:
        kind, stage, since, reason = (
            detection.kind,
            detection.stage,
            detection.since,
            detection.reason,
        )
        if not (incident := self.open.get(kind)):
            self.count += 1
            incident = Incident(f"{now:.0f}-{self.count}", kind, stage, since, reason, now)
        return self.apply(incident, Raise(stage, reason, since), now)


def _covers(
    alert: Incident,
    detection: Detection,
    now: float,
    visit_started_at: float,
    config: DetectionConfig,
) -> bool:
    """One collapse makes one alert, although it also becomes stillness and a long stay."""
    if detection.kind is Kind.CALL:  # the person may pull again while someone is on the way
        is_recent = now - alert.waiting_since < config.cord_repeat_s and not alert.attended
        return alert.kind is Kind.CALL and alert.reason == detection.reason and is_recent
    if detection.is_inferred:
        is_same_visit = visit_started_at <= alert.opened_at and not alert.attended
        # The sounds from before a recovery still weigh on the classifier for some minutes.
        is_settling = now - (alert.recovered_at or NEVER) < config.min_stillness_s
        return is_same_visit or is_settling or detection.since <= alert.opened_at
    if alert.kind not in SOUND_KINDS:
        return False
    if detection.since <= alert.opened_at:
        return True
    if detection.kind is Kind.DISTRESS and not alert.attended:
        return detection.since - alert.opened_at < config.distress_repeat_s
    # The event stays pending, so this only limits how often an alert is raised again.
    is_recent = now - alert.opened_at < config.realert_interval_s
    return is_recent and (not alert.attended or detection.kind is alert.kind is Kind.DISTRESS)


def _has_new_recovery(alert: Incident, context: Context) -> bool:
    if alert.has_arrival:
        return False
    delay_s = context.config.cord_arrival_delay_s if alert.kind is Kind.CALL else 0
    since = alert.waiting_since + delay_s
    return get_recovery_evidence(context, since, is_arrival=alert.acknowledged).is_sufficient


def _get_due_command(
    incident: Incident, context: Context, detections: list[Detection]
) -> Command | None:
    now, features, _, _, config, _ = context
    kind, age_s = incident.kind, now - incident.opened_at
    if incident.stage is Stage.CHECK_IN:
        return _get_check_in_command(incident, context)
    if kind is Kind.DRILL and age_s >= config.drill_expiry_s:
        return Close(Phrase("Nobody acknowledged the drill."))
    if kind in (Kind.ROUTINE_CHANGE, Kind.TRIAL_OVER) and age_s >= config.notice_expiry_s:
        return Close(Phrase("The notice has stood for a week."))
    is_paused, kinds = Mode.PAUSE in features.modes, {detection.kind for detection in detections}
    if kind in COLLAPSE_KINDS and incident.stage is Stage.NOTICE:
        return None if is_paused and kind in kinds else Close(_NO_LONGER_PAUSED)
    if kind in COLLAPSE_KINDS:
        return Close(ROOM_LEFT) if _has_left(incident, context) else None
    is_unknown = is_paused or (kind in _AUDIO_KINDS and not features.has_audio)
    if kind in _CLEARED_OUTCOMES and kind not in kinds and not is_unknown:
        return Close(_CLEARED_OUTCOMES[kind])
    return None


def _get_check_in_command(incident: Incident, context: Context) -> Command | None:
    counters, opened_at = context.features.counters, incident.opened_at
    is_called = incident.kind in COLLAPSE_KINDS and counters[Sound.HELP].at > opened_at
    # Walking answers no question about a long stay, in which the person is moving anyway.
    accepts_steps = incident.kind in (*SOUND_KINDS, Kind.NO_MOVEMENT) and not is_called
    if accepts_steps and counters.get_latest(*_CHECK_IN_ANSWERS) > opened_at:
        return Close(WALKED)
    if is_called or context.now >= opened_at + context.config.check_in_timeout_s:
        return Raise(Stage.ALERT, incident.reason.then(UNCONFIRMED), incident.since)
    return None


def _has_left(alert: Incident, context: Context) -> bool:
    now, features, occupancy, _, config, _ = context
    if occupancy.open_visit or not features.can_infer_stillness or get_presence_sensor(context):
        return False
    # Old evidence must not take effect when a sensor that contradicted it drops out.
    since = max(alert.opened_at, features.counters.get_latest(Sound.FALL, Sound.HELP))
    since = max(since, now - 2 * config.recovery_window_s)
    if alert.kind is Kind.CALL:  # the person may have walked out to wait for help
        since = max(since, alert.waiting_since + config.cord_repeat_s)
    return get_recovery_evidence(context, since).is_sufficient
