"""One room: observations in, events and a view out."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from . import commands, intake
from .adaptation.profile import HomeProfile
from .common import observations as obs
from .common.clock import NEVER
from .common.faults import Fault
from .common.observations import RESPONSES, Mode, Observation
from .common.settings import Settings
from .detection.conditions import detect_outage
from .detection.config import DEFAULT_CONFIG, DetectionConfig
from .detection.detection import Context, Detection
from .detection.model import DetectionModel
from .incidents.events import RoomEvent
from .occupancy.learner import VisitLearner
from .occupancy.logistic import Logistic
from .publisher import EventPublisher
from .routine.habits import Habits
from .routine.journal import Coverage, Journal
from .schedule import get_next_evaluation_at
from .stages import Stages
from .storage import snapshot
from .storage.room_schema import RoomRecord
from .view import RoomView, build_view


class RoomPipeline:
    """`now` is on a monotonic clock. A driver that has a wall clock gets it from `time`."""

    def __init__(
        self, model: DetectionModel, settings: Settings, config: DetectionConfig = DEFAULT_CONFIG
    ) -> None:
        self.model, self.settings = model, settings
        self.next_evaluation_at = NEVER
        """Call `process` at this time. Before it, a call without observations does nothing."""
        self._stages = Stages.create(model, config.with_fall_wait(settings.fall_wait_s))
        self._publisher = EventPublisher(self._stages, settings)
        self.journal_writer = self._publisher.writer
        self._detections: list[Detection] = []
        self._view: RoomView | None = None

    @property
    def view(self) -> RoomView:
        self._view = self._view or build_view(self._stages, self._detections)
        return self._view

    @property
    def journal(self) -> Journal:
        return self.journal_writer.journal

    @property
    def journal_time(self) -> float:
        return self._stages.clock.in_journal(self._stages.extractor.updated_at)

    def time(self, monotonic: float, wall: float) -> float:
        return self._stages.clock.read(monotonic, wall, has_history=bool(self.journal.visits))

    def snapshot(self) -> dict[str, Any]:
        return snapshot.dump(self._stages)

    def resume(
        self, record: RoomRecord | None, journal: Journal, *, restarted: bool = True
    ) -> None:
        """Continue from what `snapshot.restore` returned. A restart counts as an outage."""
        self._view, self.journal_writer.journal = None, journal
        if record:
            snapshot.load(self._stages, record)
            if restarted and record.time != NEVER:
                self._stages.extractor.mark_restart()
        if journal.coverage:
            last_visit_at = journal.last_visit.ended_at if journal.last_visit else NEVER
            journal.mark(max(self.journal_time, last_visit_at), Coverage.DEAF)

    def fork(self) -> "RoomPipeline":
        """Return a copy for forecasts. It has no journal or trial, and calls nobody."""
        other = RoomPipeline(
            self.model, replace(self.settings, contacts=(), personal_routine=False)
        )
        other._stages, other.next_evaluation_at = deepcopy(self._stages), self.next_evaluation_at
        other._stages.trial_filter.trial = None
        other._publisher = EventPublisher(other._stages, other.settings)
        other.journal_writer = other._publisher.writer
        return other

    def adopt(self, record: RoomRecord) -> None:
        """Take what the room in `record` had learned, and keep the rest."""
        self._view = None
        snapshot.load_learned(self._stages, record)

    def reset_for_new_resident(self) -> None:
        """Forget the person, and keep how the room's air behaves."""
        stages, self._view = self._stages, None
        self.journal_writer.journal = Journal(revision=self.journal.revision + 1)
        stages.learner = VisitLearner(HomeProfile(co2_response=stages.learner.profile.co2_response))
        stages.habits, stages.detector.no_visit.gaps_s = Habits(), ()

    def calibrate(self, readings: Logistic) -> None:
        self._stages.tracker.calibration, self._view = readings, None

    def process(self, now: float, observations: Sequence[Observation] = ()) -> list[RoomEvent]:
        """`observations` are simultaneous, so their order has no effect."""
        stages, self._view, is_due = self._stages, None, now >= self.next_evaluation_at
        if not (is_due or observations):
            stages.extractor.updated_at = now
            return []
        if stages.modes.active and stages.modes.expire(now):
            stages.extractor.set_modes(now, frozenset(stages.modes.active))
        stages.extractor.advance(now)
        if len(observations) > 1:
            observations = sorted(observations, key=intake.get_sort_key)
        for observation in observations:
            if type(observation) in RESPONSES:
                self._apply_response(now, observation)
                is_due = True
            elif intake.add_observation(stages, self._publisher.writer.journal, now, observation):
                is_due = True
        if is_due:
            self._evaluate(now)
        return self._publisher.take_events()

    def respond(self, now: float, response: Observation) -> list[RoomEvent]:
        """Apply a person's response without an evaluation, as before the room has started."""
        self._view = None
        self._apply_response(now, response)
        return self._publisher.take_events()

    def update_after_failure(self, now: float) -> list[RoomEvent]:
        """Call this if `process` raises. The room reports an outage, and the calls continue."""
        stages, publisher, self._view = self._stages, self._publisher, None
        stages.extractor.set_fault(now, Fault.INTERNAL_ERROR)
        context = stages.get_context(now)
        for step in (
            lambda: self._report(detect_outage(context), context),
            lambda: publisher.publish(stages.incidents.advance(context, self._detections), context),
            lambda: publisher.escalate(context),
            lambda: publisher.record_coverage(now),
        ):
            with suppress(Exception):  # any one of them may be what failed
                step()
        return publisher.take_events()

    def _evaluate(self, now: float) -> None:
        stages, publisher, incidents = self._stages, self._publisher, self._stages.incidents
        previous_visit, due_times = stages.tracker.occupancy.open_visit, []
        stages.extractor.disable_stuck_radars(now)

        features = stages.extractor.get_features(now)
        occupancy = stages.tracker.update(features, stages.learner.profile, now)
        stages.learner.update(features, occupancy.last_visit, stages.extractor.events.log, now)
        context = Context(now, features, occupancy, stages.learner.profile, stages.config)
        self._detections = stages.detector.detect(context, self.settings)
        publisher.publish_visit_change(previous_visit, context)
        if incidents.open:
            publisher.publish(incidents.record_recoveries(context), context)
        self._report(publisher.get_journal_notices(context) + self._detections, context)
        if incidents.open:
            publisher.publish(incidents.advance(context, self._detections), context)
            due_times = publisher.escalate(context)

        stages.tracker.hold_visit(incidents.get_hold_until() if incidents.open else NEVER)
        if (visit := occupancy.last_visit) and visit.is_by_person:
            if previous_visit and visit.ended_at is not None:
                commands.count_visit(stages, now)
            if (away := stages.modes.active.get(Mode.AWAY)) and visit.started_at > away.started_at:
                self._apply_response(now, obs.SetMode(Mode.AWAY, 0))
        publisher.record_coverage(now)
        self.next_evaluation_at = get_next_evaluation_at(stages, context, due_times)

    def _report(self, detections: list[Detection], context: Context) -> None:
        stages, visit = self._stages, context.occupancy.last_visit
        visit_started_at = visit.started_at if visit else NEVER
        for detection in detections:
            if events := stages.incidents.report(detection, context.now, visit_started_at):
                previous_visit = stages.tracker.occupancy.open_visit
                commands.record_collapse(stages, detection, context)
                self._publisher.publish_visit_change(previous_visit, context)
                self._publisher.publish(events, context)

    def _apply_response(self, now: float, response: Observation) -> None:
        stages, to_date = self._stages, self._stages.clock.in_journal
        previous_visit = stages.tracker.occupancy.open_visit
        if isinstance(response, obs.Delivery):
            self._publisher.record_delivery(response, now)
        elif isinstance(response, obs.SetMode):
            if not (response.seconds or response.mode in stages.modes.active):
                return
            ends_at = to_date(now + response.seconds)
            self.journal_writer.record_mode(to_date(now), response.mode, ends_at, response.by)
        events = commands.apply_response(stages, self.settings, response, now)
        context = stages.get_context(now)
        self._publisher.publish(events, context)
        self._publisher.publish_visit_change(previous_visit, context)
