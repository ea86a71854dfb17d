"""When a room is evaluated. Every driver of the pipeline gets the same cadence from here."""

from collections.abc import Iterable

from .common.clock import MINUTE
from .common.observations import Mode
from .detection.detection import Context, Stage
from .occupancy.tracker import REOPEN_WINDOW_S
from .stages import Stages

_FAST_S, _ACTIVE_S, _RECENT_S = 5, 30, 3 * MINUTE
_OPEN_INCIDENT_S, _IDLE_S = 10 * MINUTE, 30 * MINUTE


def get_next_evaluation_at(stages: Stages, context: Context, deadlines: Iterable[float]) -> float:
    now, features, occupancy, _, config, _ = context
    detector, incidents = stages.detector, stages.incidents.open.values()
    is_settled = features.can_infer_stillness or Mode.PAUSE in features.modes
    is_water_running = features.runs["water"].is_active(now, MINUTE)
    pending = detector.collapse.pending
    has_recent_event = pending and now - pending[-1].at < config.recovery_window_s
    if not is_settled or features.outage.is_ongoing(now) or features.runs["beeping"].is_active(now):
        interval_s: float = _FAST_S
    elif occupancy.open_visit or has_recent_event or is_water_running:
        interval_s = _ACTIVE_S
    elif now - occupancy.empty_since < REOPEN_WINDOW_S:
        interval_s = _RECENT_S
    else:
        interval_s = _OPEN_INCIDENT_S if incidents else _IDLE_S
    times = [now + interval_s, detector.collapse.next_due_at, detector.no_visit.next_due_at]
    times += deadlines
    if stages.modes.active:
        times += [mode.ends_at for mode in stages.modes.active.values()]
    if detector.comfort.exceeded_since:
        times += detector.comfort.get_due_times(config).values()
    for incident in incidents:
        is_check_in = incident.stage is Stage.CHECK_IN
        timeout_s = config.check_in_timeout_s if is_check_in else config.drill_expiry_s
        times.append(incident.opened_at + timeout_s)
    if trial := stages.trial_filter.trial:
        times.append(trial.ends_at)
    return min([at for at in times if at > now])
