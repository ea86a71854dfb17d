"""The pipeline's output: filter events through the trial, call contacts, and write the journal."""

from dataclasses import replace

from .commands import apply_feedback
from .common.clock import MINUTE
from .common.observations import Delivery, Mode
from .common.settings import Settings
from .common.words import Phrase
from .detection.detection import Context, Detection, Kind, Stage
from .incidents.events import EventType, RoomEvent
from .incidents.incident import Incident
from .incidents.state_machine import Escalate, RecordDelivery, get_escalation_due_at
from .journal_writer import JournalWriter
from .occupancy.visit import Visit
from .routine.expectation import describe_trial
from .routine.journal import Coverage, Journal
from .routine.verdicts import tally
from .stages import Stages
from .view import convert_to_wall_time

# The end of a visit is detected minutes late, but the exit follows the last activity closely.
_EXIT_DELAY_S = MINUTE


class EventPublisher:
    def __init__(self, stages: Stages, settings: Settings) -> None:
        self.writer = JournalWriter(Journal(), settings)
        self._stages, self._settings = stages, settings
        self._events: list[RoomEvent] = []

    def take_events(self) -> list[RoomEvent]:
        """Return the events since the last call, with wall-clock times."""
        if not self._events:
            return []
        events, self._events, clock = self._events, [], self._stages.clock
        return [
            replace(
                event,
                time=clock.on_wall(event.time),
                incident=event.incident and convert_to_wall_time(event.incident, clock),
            )
            for event in events
        ]

    def publish(self, events: list[RoomEvent], context: Context) -> None:
        if events:
            events = [self._stages.trial_filter.filter_event(event, context) for event in events]
            self._events += events  # first, so that a failure below loses none
            for event in events:
                apply_feedback(self._stages, event)
                self.writer.record_incident_event(event, self._stages.clock)

    def publish_visit_change(self, previous: Visit | None, context: Context) -> None:
        """`previous` is the visit that was open before the latest update of the tracker."""
        now, occupancy, record = context.now, self._stages.tracker.occupancy, None
        if occupancy.open_visit and not previous:
            self._events.append(RoomEvent(now, EventType.VISIT_STARTED))
        if occupancy.open_visit or not previous:
            return
        visit = occupancy.last_visit or previous._replace(exclude_from_training=True)
        to_date, ongoing = self._stages.clock.in_journal, self._stages.extractor.events.ongoing
        if visit.is_confirmed:
            left_at = visit.last_activity_at + _EXIT_DELAY_S if visit.is_ordinary else now
            record = self.writer.record_visit(
                to_date(visit.started_at),
                to_date(min(now, left_at)),
                ordinary=visit.is_ordinary,
                humidity_rise=context.features.humidity.get_rise(visit.started_at),
                ongoing_sounds={str(s): to_date(state.started_at) for s, state in ongoing.items()},
            )
        self._events.append(RoomEvent(now, EventType.VISIT_ENDED, visit=record))

    def escalate(self, context: Context) -> list[float]:
        """Call for the alerts that the trial lets through, and return when each is next due."""
        incidents, trial_filter, due_times = self._stages.incidents, self._stages.trial_filter, []
        for incident in trial_filter.get_released(incidents.find(None), context):
            trial_filter.exempt(incident.id)
            self.publish(incidents.promote(incident, context.now, None), context)
        for incident in incidents.find(None):
            if incident.stage is Stage.ALERT and not trial_filter.is_suppressed.get(incident.id):
                roster = self._get_roster(incident)
                self.publish(incidents.apply(incident, Escalate(roster), context.now), context)
                escalated = incidents.open[incident.kind]
                due_times.append(get_escalation_due_at(escalated, roster, context.config))
        return due_times

    def record_delivery(self, delivery: Delivery, now: float) -> None:
        for incident in self._stages.incidents.find(delivery.incident):
            roster, contact = self._get_roster(incident), delivery.contact
            result = RecordDelivery(roster, contact, delivery.handed_over)
            self._stages.incidents.apply(incident, result, now)
            if not result.delivered:
                at = self._stages.clock.in_journal(now)
                self.writer.record_delivery_failure(at, incident.id, contact)

    def record_coverage(self, now: float) -> None:
        stages, modes, coverage = self._stages, self._stages.modes.active, Coverage.LISTENING
        if Mode.PAUSE in modes:
            coverage = Coverage.PAUSED
        elif stages.extractor.outage.fault:
            coverage = Coverage.DEAF
        elif Mode.VISITORS in modes:
            coverage = Coverage.VISITORS
        elif modes or stages.detector.no_visit.out_since is not None:
            coverage = Coverage.AWAY
        self.writer.journal.mark(stages.clock.in_journal(now), coverage)

    def get_journal_notices(self, context: Context) -> list[Detection]:
        stages, settings, journal, now = (
            self._stages,
            self._settings,
            self.writer.journal,
            context.now,
        )
        to_date, notices = stages.clock.in_journal, []
        if trial := stages.trial_filter.expire(now):
            counts = tally(journal, to_date(trial.started_at), to_date(now))
            reason = Phrase("The trial is over, and every alert rings again.")
            reason = reason.then(describe_trial(counts, settings.sensors))
            notices.append(Detection(Kind.TRIAL_OVER, now, reason, Stage.NOTICE))
        is_reviewed = settings.personal_routine and Mode.PAUSE not in context.features.modes
        if is_reviewed and (change := stages.habits.review(journal, settings.zone, to_date(now))):
            notices.append(Detection(Kind.ROUTINE_CHANGE, now, change, Stage.NOTICE))
        return notices

    def _get_roster(self, incident: Incident) -> tuple[str, ...]:
        return self._settings.roster(self._stages.clock.on_wall(incident.opened_at))
