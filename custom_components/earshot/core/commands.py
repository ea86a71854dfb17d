"""What people's actions and incidents do to the stages. This is the only path back upstream."""

from .common import observations as obs
from .common.clock import NEVER
from .common.settings import Settings
from .common.signals import Signal, Signalled
from .common.sounds import Sound
from .common.words import Phrase, build_text_phrase
from .detection.classifier import CLASSIFIER
from .detection.collapse import ALARMING_SOUNDS
from .detection.conditions import COMFORT_NOTICES
from .detection.detection import COLLAPSE_KINDS, Context, Detection, Kind, Stage
from .detection.microphone_check import MicrophoneCheck
from .detection.reasons import COULD_NOT_ASK
from .detection.recovery import get_presence_sensor
from .features.counters import COUNTER_NAMES, FeatureEvent
from .incidents import state_machine
from .incidents.events import EventType, RoomEvent
from .incidents.incident import Incident
from .incidents.manager import ROOM_LEFT, SOUND_KINDS, UNCONFIRMED, WALKED
from .modes import ActiveMode
from .stages import Stages

PRESSED = Phrase("Someone pulled the cord or pressed the button for help.")
_DRILL = Phrase("This is only a drill. Nobody needs help.")
_ALARMING_EVENTS = (
    *ALARMING_SOUNDS,
    *(FeatureEvent.VOCALIZATION, FeatureEvent.MASKED_FALL),
    *(FeatureEvent.FAMILIAR_IMPACT, FeatureEvent.FAMILIAR_VOCALIZATION),
)


def apply_response(
    stages: Stages, settings: Settings, response: obs.Observation, now: float
) -> list[RoomEvent]:
    """A response that names a closed incident does nothing."""
    match response:
        case obs.Answer() | obs.CouldNotAsk():
            return end_check_in(stages, response, now)
        case obs.Acknowledge():
            return acknowledge(stages, response, now)
        case obs.Resolve():
            return resolve(stages, response, now)
        case obs.RaiseAlert(reason):
            return request_help(stages, build_text_phrase(reason), now)
        case Signalled():
            return apply_signal(stages, response, now)
        case obs.StartDrill():
            return start_drill(stages, now, has_speaker=settings.speaker)
        case obs.ForgetThuds() | obs.UnlearnPeriod():
            update_profile(stages, response)
        case obs.SetTrial(seconds):
            stages.trial_filter.set_duration(seconds, now)
        case obs.SetMode():
            set_mode(stages, response, now)
    return []


def apply_feedback(stages: Stages, event: RoomEvent) -> None:
    if event.type is EventType.CHECK_IN:
        stages.extractor.check_in_at = event.time
    elif event.outcome is WALKED:  # one observation postpones the question, and cancels nothing
        stages.detector.collapse.answered_at = event.time
    elif event.outcome is ROOM_LEFT:
        stages.extractor.reset_counters(_ALARMING_EVENTS, event.time)
        stages.detector.collapse.cancel_events(event.time)


def record_collapse(stages: Stages, detection: Detection, context: Context) -> None:
    """A person whom the classifier finds down is inside, whatever the occupancy model said."""
    if detection.source == CLASSIFIER and not stages.tracker.occupancy.open_visit:
        stages.tracker.reopen_visit(context.features, context.profile, context.now)
    if detection.kind in COLLAPSE_KINDS:
        stages.tracker.record_alert(context.now)


def count_visit(stages: Stages, now: float) -> None:
    """Disable the sensors that have not changed over several visits."""
    for sensor in stages.extractor.count_visit(now, stages.learner.profile):
        if sensor in COMFORT_NOTICES:
            value = stages.extractor.sensors.values[sensor]
            stages.detector.comfort.update(now, sensor, value, stages.config)


def reset_detection(stages: Stages, until_at: float, now: float) -> None:
    """The person was well at `until_at`. Later falls and calls still count."""
    stages.extractor.reset_counters(_ALARMING_EVENTS, until_at)
    stages.tracker.confirm_well(now)
    stages.detector.collapse.cancel_events(until_at)
    stages.detector.collapse.answered_at = now


def set_mode(stages: Stages, command: obs.SetMode, now: float) -> None:
    stages.modes.active[command.mode] = ActiveMode(now, now + command.seconds, command.by)
    stages.modes.expire(now)
    stages.extractor.set_modes(now, frozenset(stages.modes.active))


def update_profile(stages: Stages, command: obs.ForgetThuds | obs.UnlearnPeriod) -> None:
    learner, offset = stages.learner, stages.clock.journal_offset
    if isinstance(command, obs.ForgetThuds):
        learner.replace_sounds(learner.profile.sounds.remove(command.which))
        return
    start_at, end_at = command.start_at - offset, command.end_at - offset
    learner.unlearn_period(start_at, end_at)
    visit = stages.tracker.occupancy.last_visit
    if visit and visit.started_at <= end_at and (visit.ended_at or end_at) >= start_at:
        stages.tracker.exclude_from_training()


def start_drill(stages: Stages, now: float, *, has_speaker: bool) -> list[RoomEvent]:
    collapses = stages.incidents.get_collapses(*Stage)
    asks = has_speaker and all(incident.attended for incident in collapses)
    stage = Stage.CHECK_IN if asks else Stage.ALERT
    return stages.incidents.report(Detection(Kind.DRILL, now, _DRILL, stage), now)


def request_help(stages: Stages, reason: Phrase, now: float) -> list[RoomEvent]:
    """This needs no audio, so it also works in a pause or an outage."""
    _exclude_visit(stages)
    stages.learner.replace_sounds(stages.learner.profile.sounds._replace(recent=()))
    return stages.incidents.report(Detection(Kind.CALL, now, reason), now)


def apply_signal(stages: Stages, signalled: Signalled, now: float) -> list[RoomEvent]:
    states = stages.signal_states.setdefault(signalled.signal, {})
    previous, states[signalled.entity] = states.get(signalled.entity), signalled.press
    if not signalled.press or signalled.press == previous:
        return []
    if signalled.signal is Signal.CALL:
        return request_help(stages, PRESSED, now)
    if signalled.signal is Signal.FALL:
        stages.detector.collapse.add_event(stages.extractor.record_sensed_fall(now), stages.config)
        return []
    close = state_machine.Close(Phrase("They pressed their button to say that they were fine."))
    check_ins = [i for i in stages.incidents.find(None) if i.stage is Stage.CHECK_IN]
    return _close_incidents(stages, check_ins, close, now)


def end_check_in(
    stages: Stages, result: obs.Answer | obs.CouldNotAsk, now: float
) -> list[RoomEvent]:
    incidents = stages.incidents
    if not (found := incidents.find(result.incident)) or found[0].stage is not Stage.CHECK_IN:
        return []
    if isinstance(result, obs.Answer) and result.fine:
        close = state_machine.Close(Phrase("They said that they were fine."))
        return _close_incidents(stages, found, close, now, stages.config.answer_latency_s)
    if isinstance(result, obs.Answer):
        stages.trial_filter.exempt(result.incident)
        return incidents.promote(found[0], now, UNCONFIRMED)
    stages.extractor.check_in_at = NEVER
    if found[0].kind is Kind.DRILL:
        return incidents.promote(found[0], now, COULD_NOT_ASK)
    # The question may have been early, so detection decides again as if there were no speaker.
    stages.detector.collapse.disable_speaker(now)
    return incidents.apply(found[0], state_machine.Close(COULD_NOT_ASK), now)


def acknowledge(stages: Stages, command: obs.Acknowledge, now: float) -> list[RoomEvent]:
    """Going to one detected collapse is going to them all. A cord needs its own answer."""
    incidents, events = stages.incidents, []
    kinds = {incident.kind for incident in incidents.find(command.incident)}
    if kinds & COLLAPSE_KINDS - {Kind.CALL}:
        kinds |= COLLAPSE_KINDS - {Kind.CALL}
    for incident in incidents.find(None):
        if incident.kind in kinds and incident.stage is Stage.ALERT:
            if incident.kind in COLLAPSE_KINDS:
                _exclude_visit(stages)
            going = state_machine.Acknowledge(command.by, command.contact)
            events += incidents.apply(incident, going, now)
    return events


def resolve(stages: Stages, command: obs.Resolve, now: float) -> list[RoomEvent]:
    incidents = stages.incidents.find(command.incident)
    outcome = Phrase("{who} marked it as resolved.", who=command.by)
    if command.only_a_noise:
        outcome = Phrase("{who} said that it was only a noise.", who=command.by)
        _mark_impacts(stages, incidents)
    elif command.false_alarm:
        outcome = Phrase("{who} called it a false alarm.", who=command.by)
    outcome = outcome.then(command.note) if command.note else outcome
    close = state_machine.Close(outcome, command.by, command.false_alarm or command.only_a_noise)
    return _close_incidents(stages, incidents, close, now)


def _exclude_visit(stages: Stages) -> None:
    stages.tracker.exclude_from_training()
    stages.learner.revert_check_ins()


def _mark_impacts(stages: Stages, incidents: list[Incident]) -> None:
    """An impact is not harmless if a call for help or the cord came with it."""
    called_at = stages.extractor.events.counters[Sound.HELP].at
    for incident in incidents:
        is_lone_fall = incident.kind is Kind.FALL and called_at <= incident.since
        if is_lone_fall and Kind.CALL not in stages.incidents.open:
            sounds = stages.learner.profile.sounds
            stages.learner.replace_sounds(sounds.mark_harmless(incident.since))


def _close_incidents(
    stages: Stages,
    incidents: list[Incident],
    close: state_machine.Close,
    now: float,
    latency_s: float = 0,
) -> list[RoomEvent]:
    """The person may have fallen again in the `latency_s` since her answer."""
    events, detector = [], stages.detector
    for incident in incidents:
        events += stages.incidents.apply(incident, close, now)
        if incident.kind is Kind.CANNOT_HEAR and detector.microphone.suspected_fault:
            detector.microphone = MicrophoneCheck(checked_until=now, dismissed_at=now)
        elif incident.kind is Kind.NO_VISIT:
            detector.no_visit.restart(now)
    collapses = [incident for incident in incidents if incident.kind in COLLAPSE_KINDS]
    alerts = [incident for incident in collapses if incident.stage is Stage.ALERT]
    is_own_answer = not (close.by or stages.incidents.get_collapses(Stage.ALERT))
    if collapses and is_own_answer and not alerts:
        cried_at = stages.extractor.events.counters.get_latest(Sound.HELP, Sound.DISTRESS)
        stages.learner.learn_check_in(collapses[0].since, collapses[0].opened_at, cried_at)
    if len(alerts) < len(collapses):
        reset_detection(stages, max(now - latency_s, collapses[0].opened_at), now)
    elif alerts:
        _continue_after_alerts(stages, alerts, now, false_alarm=close.false_alarm)
    return events


def _continue_after_alerts(
    stages: Stages, alerts: list[Incident], now: float, *, false_alarm: bool
) -> None:
    """Keep the visit if anyone may be inside. Otherwise end it, or it would alert again."""
    context, config = stages.get_context(now), stages.config
    # The carer was told nothing of a later fall or call.
    until_at = max((a.opened_at for a in alerts if a.kind in SOUND_KINDS), default=NEVER)
    if not false_alarm:
        until_at = max(until_at, now - config.recovery_window_s)
        _exclude_visit(stages)
    reset_detection(stages, until_at, now)
    visit, heard_at = (
        context.occupancy.open_visit,
        context.features.counters[FeatureEvent.ACTIVITY].at,
    )
    # A sensor may be stuck, so it keeps the visit only once after each activity.
    is_inside = visit and (
        now - heard_at < config.recent_activity_s
        or (get_presence_sensor(context) and visit.confirmed_well_at < visit.last_activity_at)
    )
    if not (
        is_inside or stages.detector.collapse.pending or stages.incidents.get_collapses(*Stage)
    ):
        stages.extractor.disable_radars(now, config.recent_activity_s)
        stages.extractor.reset_counters(COUNTER_NAMES, now)
        stages.tracker.discard_visit(now)
        stages.learner.discard_visit(now)
