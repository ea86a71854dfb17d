"""Write a room's incidents, visits and mode changes into its journal.

Every time is in journal time, except those inside a `RoomEvent`.
"""

from collections.abc import Mapping

from .common.clock import MINUTE, Clock
from .common.observations import Mode, UnlearnPeriod
from .common.settings import Settings
from .common.words import Phrase, build_text_phrase
from .detection.detection import Kind
from .incidents.events import EventType, RoomEvent
from .incidents.incident import Incident
from .routine.incident_record import (
    Action,
    IncidentEntry,
    IncidentRecord,
    RecordStage,
    Verdict,
)
from .routine.journal import Activity, Journal, ModeChange, VisitRecord
from .routine.naming import VisitNamer
from .routine.status import RoutineStatus, RoutineStatusCache
from .routine.timeline import build_timeline, merge_timelines

_MISSED_FALL_TIMELINE_S = 30 * MINUTE
_UNLEARN_MARGIN_S = 10 * MINUTE
_MISSED_FALL_REASON = Phrase("A carer reported a fall that Earshot missed.")


class JournalWriter:
    def __init__(self, journal: Journal, settings: Settings) -> None:
        self.journal = journal
        self._contact_names = settings.contact_names
        self._namer = VisitNamer(settings.zone)
        self._status_cache = RoutineStatusCache(settings.zone)

    def routine_status(self, now: float) -> RoutineStatus:
        return self._status_cache.routine_status(self.journal, now)

    def record_incident_event(self, event: RoomEvent, clock: Clock) -> None:
        """An incident has no record until it is raised, so an answered check-in leaves none."""
        if not (incident := event.incident):
            return
        at = clock.in_journal(event.time)
        if event.type in (EventType.ALERT, EventType.NOTICE):
            self._record_raise(event.type, incident, at, clock.in_journal(incident.since))
        elif entry := self._build_entry(event, incident, at):
            self.journal.append_entry(incident.id, entry)
        if event.needless:
            self.mark_incident(at, incident.id, event.contact, Verdict.FALSE)
        if event.type in (EventType.ALERT, EventType.NOTICE, EventType.RESOLVED):
            self._extend_timeline(incident, clock, at)

    def record_delivery_failure(self, at: float, incident_id: str, contact_id: str) -> None:
        name = self._contact_names.get(contact_id, "")
        self.journal.append_entry(incident_id, IncidentEntry(at, Action.DELIVERY_FAILED, name))

    def record_mode(self, at: float, mode: Mode, ends_at: float | None, by: str) -> None:
        """An `ends_at` that is None, or not after `at`, records that the mode was ended."""
        if ends_at is not None and ends_at <= at:
            ends_at = None
        self.journal.add_mode_change(ModeChange(at, mode, ends_at, by))

    def record_visit(
        self,
        started_at: float,
        ended_at: float,
        *,
        ordinary: bool,
        humidity_rise: float,
        ongoing_sounds: Mapping[str, float],
    ) -> VisitRecord:
        """`ongoing_sounds` maps each sound that has not ended to its start time."""
        visit = VisitRecord(started_at, ended_at, "", ordinary, round(humidity_rise, 1))
        visit = visit._replace(activity=self._namer.name(self.journal, visit, ongoing_sounds))
        self.journal.add_visit(visit)
        return visit

    def correct(self, visit: VisitRecord, activity: Activity) -> None:
        self._namer.correct(self.journal, visit, activity)

    def mark_incident(
        self, at: float, incident_id: str, by: str, verdict: Verdict | None, note: str = ""
    ) -> None:
        if verdict:
            entry = IncidentEntry(at, Action.MARKED, by, verdict=verdict)
            self.journal.append_entry(incident_id, entry)
        if note:
            entry = IncidentEntry(at, Action.NOTED, by, build_text_phrase(note))
            self.journal.append_entry(incident_id, entry)

    def report_missed_fall(
        self, at: float, fell_at: float, by: str, note: str = ""
    ) -> IncidentRecord:
        """Reports with the same `fell_at`, to the second, are entries of one record."""
        journal, incident_id = self.journal, f"{RecordStage.MISSED}-{fell_at:.0f}"
        entry = IncidentEntry(
            at, Action.REPORTED, by, _MISSED_FALL_REASON, RecordStage.MISSED, Verdict.REAL
        )
        if not journal.append_entry(incident_id, entry):
            journal.add_incident(IncidentRecord(incident_id, Kind.FALL, fell_at, (entry,)))
        self.mark_incident(at, incident_id, by, None, note)
        record = journal.find_incident(incident_id)
        assert record
        timeline = build_timeline(journal, fell_at, fell_at, fell_at + _MISSED_FALL_TIMELINE_S)
        journal.set_timeline(incident_id, merge_timelines(record.timeline, timeline))
        return record

    def _record_raise(
        self, event_type: EventType, incident: Incident, at: float, started_at: float
    ) -> None:
        if event_type is EventType.ALERT:
            stage = RecordStage.ALERT
        else:
            stage = RecordStage.SUPPRESSED if incident.suppressed else RecordStage.NOTICE
        entry = IncidentEntry(at, Action.RAISED, detail=incident.reason, stage=stage)
        if not self.journal.append_entry(incident.id, entry):
            record = IncidentRecord(incident.id, incident.kind, started_at, (entry,))
            self.journal.add_incident(record)

    def _build_entry(self, event: RoomEvent, incident: Incident, at: float) -> IncidentEntry | None:
        match event.type:
            case EventType.CALL:
                return IncidentEntry(at, Action.CALLED, self._contact_names.get(event.contact, ""))
            case EventType.ACKNOWLEDGED:
                return IncidentEntry(at, Action.ACKNOWLEDGED, incident.acknowledged_by or "")
            case EventType.ARRIVED:
                return IncidentEntry(at, Action.ARRIVED, incident.acknowledged_by or "")
            case EventType.NOT_ARRIVED:
                return IncidentEntry(at, Action.NOT_ARRIVED, event.contact)
            case EventType.RESOLVED:
                return IncidentEntry(at, Action.RESOLVED, event.contact, event.outcome)
            case _:
                return None

    def _extend_timeline(self, incident: Incident, clock: Clock, end_at: float) -> None:
        """Copy the surrounding sounds into the record, since the journal keeps them two days."""
        record = self.journal.find_incident(incident.id)
        if not record or record.stage is RecordStage.NOTICE or record.kind == Kind.DRILL:
            return
        started_at, raised_at = map(clock.in_journal, (incident.since, incident.opened_at))
        timeline = build_timeline(self.journal, started_at, raised_at, end_at)
        self.journal.set_timeline(record.id, merge_timelines(record.timeline, timeline))


def get_unlearn_period(record: IncidentRecord) -> UnlearnPeriod:
    """Return the period that must not count as normal if `record` was a real incident."""
    start_at = record.started_at - _UNLEARN_MARGIN_S
    if record.stage is RecordStage.MISSED:
        return UnlearnPeriod(start_at, record.started_at + _UNLEARN_MARGIN_S)
    return UnlearnPeriod(start_at, record.raised_at)
