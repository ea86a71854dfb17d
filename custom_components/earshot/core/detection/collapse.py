"""Detect collapses with the safety rules and the classifier."""

from dataclasses import dataclass, field, replace
from math import inf

from ..common.clock import MINUTE, NEVER, in_words
from ..common.observations import Mode, Sensor
from ..common.sounds import CALLS_FOR_HELP, Sound
from ..features.counters import FeatureEvent
from ..features.snapshot import PendingEvent
from ..occupancy.evidence import ENTRY_WINDOW_S, get_last_activity_at
from ..occupancy.tracker import REOPEN_WINDOW_S
from .classifier import CLASSIFIER, CollapseClassifier, explain_collapse
from .config import DetectionConfig
from .detection import Context, Detection, Kind, Stage
from .feature_vector import build_feature_vector
from .predicates import find_repeated_calls, has_exited, has_recovered
from .reasons import COULD_NOT_ASK, PAUSED
from .recovery import get_presence_sensor, has_left_in_outage
from .rules import SAFETY_RULES, CheckIn, SafetyRule

ALARMING_SOUNDS = (*CALLS_FOR_HELP, Sound.KNOCK)
_PRESENCE_HINTS = (
    *(Sound.FALL, FeatureEvent.VOCALIZATION),
    *(FeatureEvent.LAMP_ON, FeatureEvent.RADAR_ON, FeatureEvent.CO2_RISE),
)
_STATE_KINDS = (Kind.NO_MOVEMENT, Kind.LONG_STAY)
_STATE_RULES = [rule for rule in SAFETY_RULES if rule.kind in _STATE_KINDS]


@dataclass(slots=True)
class CollapseDetector:
    classifier: CollapseClassifier
    pending: list[PendingEvent] = field(default_factory=list)
    """In order of time. An event stays until a person or recovery evidence cancels it."""
    answered_at: float = NEVER
    """When a check-in was last answered, in any way, or a carer resolved an alert."""
    speaker_failed_at: float = NEVER
    next_due_at: float = inf
    _cancelled_until: float = NEVER
    _classified_at: float = NEVER
    _next_classification_at: float = NEVER

    def add_event(self, event: PendingEvent, config: DetectionConfig) -> None:
        """Add `event`, or replace the earlier report of the same sound."""
        if event.is_final and not event.is_sensed and event.at <= self._cancelled_until:
            return  # it was cancelled while it was still sounding
        tolerance_s = config.min_call_interval_s if event.sound is Sound.HELP else 0
        for known in self.pending:
            if known.sound is event.sound and abs(known.at - event.at) <= tolerance_s:
                if known.is_final:
                    return
                self.pending.remove(known)
                event = event._replace(in_visit=event.in_visit or known.in_visit)
                break
        # A fall counts until its peak is known, since an outage may hide the peak.
        is_provisional = event.sound is Sound.FALL and not event.is_final
        if event.score >= config.min_clear_score or is_provisional:
            self.pending = sorted([*self.pending, event])
            # Keep the oldest, which are the first to time out, and enough of the newest to count.
            similar = [known for known in self.pending if _is_similar(known, event)]
            for known in similar[config.min_call_count : -config.min_background_call_count]:
                self.pending.remove(known)

    def cancel_events(self, until_at: float) -> None:
        self.pending = [event for event in self.pending if event.at > until_at]
        self._cancelled_until = until_at

    def disable_speaker(self, now: float) -> None:
        self.speaker_failed_at, self._next_classification_at = now, NEVER

    def detect(self, context: Context, *, has_speaker: bool) -> list[Detection]:
        is_paused = Mode.PAUSE in context.features.modes
        is_speaker_disabled = context.now - self.speaker_failed_at < context.config.speaker_retry_s
        can_ask = has_speaker and not (is_paused or is_speaker_disabled)
        self.next_due_at = inf
        detections, active_times, reported = [], set(), set()
        if self.pending:
            self.pending = _locate_events(context._replace(pending=self.pending))
            context = context._replace(pending=self.pending)
        for rule in SAFETY_RULES if self.pending else _STATE_RULES:
            if rule.check_in is CheckIn.ONLY and not can_ask:
                continue
            for since in rule.trigger(context):
                if (rule.kind, since) in reported or (rule.cancel and rule.cancel(context, since)):
                    continue
                active_times.add(since)
                if detection := self._apply_rule(rule, since, context, can_ask=can_ask):
                    detections.append(detection)
                    if detection.stage is Stage.ALERT:
                        reported.add((rule.kind, since))
        if self.pending:
            self.pending = [
                event
                for event in self.pending
                if event.at in active_times or not _has_expired(context, event)
            ]
        if context.features.can_infer_stillness:
            detections += self._classify(context, can_ask=can_ask)
        if is_speaker_disabled:
            detections = [replace(d, reason=d.reason.then(COULD_NOT_ASK)) for d in detections]
        return [detection for detection in detections if not self._is_answered(detection, context)]

    def _apply_rule(
        self, rule: SafetyRule, since: float, context: Context, *, can_ask: bool
    ) -> Detection | None:
        now, check_in_s = context.now, context.config.check_in_timeout_s
        due_at, stage = since + rule.timeout(context), Stage.ALERT
        if can_ask and rule.check_in is CheckIn.BEFORE_TIMEOUT:
            if now < (due_at := max(due_at, since + check_in_s)):
                due_at, stage = due_at - check_in_s, Stage.CHECK_IN
        elif can_ask and rule.check_in is not CheckIn.NEVER:
            stage = Stage.CHECK_IN
        if now >= due_at:
            reason, is_inferred = rule.describe(context, since), rule.kind in _STATE_KINDS
            return Detection(rule.kind, since, reason, stage, is_inferred, rule.name)
        self.next_due_at = min(self.next_due_at, due_at)
        if Mode.PAUSE not in context.features.modes:
            return None
        warning = rule.describe(context, since).then(PAUSED.fill(wait=in_words(due_at - now)))
        return Detection(rule.kind, since, warning, Stage.NOTICE, source=rule.name)

    def _classify(self, context: Context, *, can_ask: bool) -> list[Detection]:
        now, features, occupancy, _, config, _ = context
        if (decision_at := _get_decision_time(context)) is None:
            return []
        has_new_sound = features.counters.get_latest(*ALARMING_SOUNDS) >= self._classified_at
        if now < self._next_classification_at and not has_new_sound:
            self.next_due_at = min(self.next_due_at, self._next_classification_at)
            return []
        if can_ask and not features.ongoing_sounds:
            decision_at += config.check_in_timeout_s  # so that asking does not delay the alert
        inputs = build_feature_vector(Context(decision_at, *context[1:]))
        log_odds = self.classifier.get_log_odds(inputs)
        interval_s = next(s for above, s in config.classifier_intervals_s if log_odds > above)
        self._classified_at = now
        self._next_classification_at = now + min(
            interval_s, MINUTE if occupancy.open_visit else inf
        )
        self.next_due_at = min(self.next_due_at, self._next_classification_at)
        can_answer = can_ask and get_presence_sensor(context)
        if log_odds <= (config.check_in_log_odds if can_answer else 0):
            return []
        detection = explain_collapse(context, Stage.CHECK_IN if can_ask else Stage.ALERT)
        if log_odds <= 0 and detection.stage is Stage.ALERT:
            return []
        is_lone_fall = detection.kind is Kind.FALL and (
            features.counters[Sound.HELP].at <= detection.since
        )
        min_age_s = config.min_fall_wait_s if is_lone_fall else 0
        if detection.kind is Kind.NO_MOVEMENT:
            min_age_s = config.min_stillness_s
        return [detection] if max(now, decision_at) - detection.since >= min_age_s else []

    def _is_answered(self, detection: Detection, context: Context) -> bool:
        """An answer postpones repeating the question. It does not postpone a rule's deadline."""
        if context.now - self.answered_at >= context.config.check_in_repeat_s:
            return False
        is_deadline = detection.stage is not Stage.CHECK_IN and detection.source != CLASSIFIER
        heard_at = max(detection.since, context.features.counters[Sound.HELP].at)
        return detection.is_inferred or (heard_at <= self.answered_at and not is_deadline)


def _get_decision_time(context: Context) -> float | None:
    """Return the time to classify, or None if nothing has recently suggested a person."""
    now, features, occupancy, _, config, _ = context
    active_at = get_last_activity_at(features, occupancy.last_visit)
    hint_at = max(active_at, features.counters.get_latest(*_PRESENCE_HINTS))
    # The classifier is fitted only within its window, so a longer outage counts as shorter.
    is_interrupted = (
        features.audio_lost_at < hint_at + config.stillness_timeout_s < features.audio_restored_at
    )
    if is_interrupted and now - features.audio_restored_at < config.min_stillness_s:
        decision_at = hint_at + config.interrupted_stillness_s
    elif now - hint_at <= config.classifier_window_s:
        decision_at = now
    else:
        return None
    return None if has_left_in_outage(context) else decision_at


def _is_similar(one: PendingEvent, other: PendingEvent) -> bool:
    return all(
        getattr(one, name) == getattr(other, name)
        for name in ("sound", "is_final", "during_speech", "is_familiar", "is_sensed")
    )


def _locate_events(context: Context) -> list[PendingEvent]:
    """Repeated calls show that someone is inside, even without a visit."""
    call_times = find_repeated_calls(context)
    return [
        event._replace(in_visit=True)
        if not event.in_visit and (event.at in call_times or _is_in_visit(context, event.at))
        else event
        for event in context.pending
    ]


def _is_in_visit(context: Context, at: float) -> bool:
    """A visit that ended without recovery evidence may have ended by a sensor's error."""
    visit, margin_s = context.occupancy.last_visit, context.config.exit_margin_s
    is_new = context.now - at <= margin_s
    if is_new and context.features.switches.get(Sensor.PRESENCE):
        return True
    if not visit or at < visit.started_at - ENTRY_WINDOW_S:
        return False
    if visit.ended_at is None or at <= visit.ended_at + margin_s:
        return True
    is_recent = visit.is_confirmed and at <= visit.ended_at + REOPEN_WINDOW_S
    return is_recent and is_new and not has_exited(context, visit.last_activity_at)


def _has_expired(context: Context, event: PendingEvent) -> bool:
    """A call is kept after a recovery while it can still be one of several."""
    age_s, config = context.now - event.at, context.config
    if event.sound is Sound.HELP and age_s < config.call_window_s:
        return False
    return age_s >= config.recovery_window_s or (
        event.is_final and has_recovered(context, event.at)
    )
