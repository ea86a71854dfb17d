"""Score a run's events against what happened in the home, as a carer would experience them."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from math import inf
from statistics import median
from typing import NamedTuple

from earshot_core.common.clock import MINUTE, MONTH
from earshot_core.detection.detection import Kind
from earshot_core.incidents.events import EventType, RoomEvent

from .household import Household
from .person import Collapse, Scene

MISSED_AFTER_S = 30 * MINUTE
RESTART_TIMEOUT_S = 25 * MINUTE
"""The product's arrival timeout of 20 minutes, and a margin."""


class MissReason(StrEnum):
    NO_CALL = "no_call"
    ALERT_ENDED = "alert_ended"
    """Every alert ended by itself while she was down."""
    NO_SHOW = "no_show"
    """A carer acknowledged and did not come, and the calls did not restart."""


class Arrival(NamedTuple):
    """A carer turns back if the incident is resolved before `time`."""

    time: float
    incident_id: str


class CollapseResult(NamedTuple):
    kind: Collapse
    delay_s: float
    """From the collapse to the first call, or infinity if it was missed."""
    miss_reason: MissReason | None = None
    already_ringing: bool = False
    """An earlier alert was open and unacknowledged when she collapsed."""


@dataclass
class Outcome:
    duration_s: float = 0
    false_alerts: Counter[str] = field(default_factory=Counter)
    check_in_count: int = 0
    """Excludes those during a collapse, since simulated collapses are unrealistically frequent."""
    collapses: list[CollapseResult] = field(default_factory=list)

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(
            self.duration_s + other.duration_s,
            self.false_alerts + other.false_alerts,
            self.check_in_count + other.check_in_count,
            self.collapses + other.collapses,
        )

    @property
    def false_alerts_per_month(self) -> float:
        """Excludes `no_visit`, which depends on whether Earshot is told of outings."""
        return self.get_monthly_rate(self.false_alerts.total() - self.false_alerts[Kind.NO_VISIT])

    def get_monthly_rate(self, count: int) -> float:
        return count * MONTH / self.duration_s

    def count_misses(self, reason: MissReason) -> int:
        return sum(result.miss_reason is reason for result in self.collapses)

    def get_miss_rate(self, kind: Collapse | None = None) -> float:
        delays_s = self._get_delays_s(kind)
        return delays_s.count(inf) / max(len(delays_s), 1)

    def get_median_delay_s(self, kind: Collapse) -> float:
        return median(self._get_delays_s(kind) or [inf])

    def _get_delays_s(self, kind: Collapse | None) -> list[float]:
        return [result.delay_s for result in self.collapses if kind in (None, result.kind)]


def scene_at(household: Household, time: float) -> Scene | None:
    scenes = household.scenes
    scene = scenes[bisect_right(scenes, time, key=lambda scene: scene.start) - 1]
    return scene if scene.start <= time <= scene.end else None


def find_collapse(household: Household, time: float) -> Scene | None:
    """Return the scene if `time` is between its collapse and her being helped out of the room."""
    scene = scene_at(household, time)
    if scene is None or scene.collapsed_at is None or time < scene.collapsed_at:
        return None
    return scene


def score_events(
    household: Household, events: Sequence[RoomEvent], arrivals: Iterable[Arrival] = ()
) -> Outcome:
    """`events` must be sorted by time."""
    outcome = Outcome(household.end - household.start)
    restarting_ids: set[str] = set()
    for event in events:
        if event.incident is None:
            continue
        if event.type is EventType.NOT_ARRIVED:
            restarting_ids.add(event.incident.id)
        elif event.type is EventType.ALERT and event.incident.id in restarting_ids:
            restarting_ids.remove(event.incident.id)
        elif event.type is EventType.ALERT and not find_collapse(household, event.time):
            outcome.false_alerts[event.incident.kind] += 1
        elif event.type is EventType.CHECK_IN and not find_collapse(household, event.time):
            outcome.check_in_count += 1
    history = _AlertHistory(events, arrivals)
    for scene in household.scenes:
        if scene.collapse and scene.collapsed_at is not None and scene.helped_at is not None:
            result = _score_collapse(history, scene.collapse, scene.collapsed_at, scene.helped_at)
            outcome.collapses.append(result)
    return outcome


def score_timer(household: Household, alert_times: Sequence[float]) -> Outcome:
    """Each alert of a timer calls once and is never withdrawn. `alert_times` must be sorted."""
    outcome = Outcome(household.end - household.start)
    outcome.false_alerts.update("timer" for at in alert_times if not find_collapse(household, at))
    for scene in household.scenes:
        if scene.collapse and scene.collapsed_at is not None:
            delay_s = _find_next(alert_times, scene.collapsed_at) - scene.collapsed_at
            if delay_s <= MISSED_AFTER_S:
                outcome.collapses.append(CollapseResult(scene.collapse, delay_s))
            else:
                outcome.collapses.append(CollapseResult(scene.collapse, inf, MissReason.NO_CALL))
    return outcome


class _AlertHistory:
    """The state of a run's alerts over time. Excludes `no_visit`, which reports no collapse."""

    def __init__(self, events: Iterable[RoomEvent], arrivals: Iterable[Arrival]) -> None:
        self.times: defaultdict[EventType, list[float]] = defaultdict(list)
        self._states: list[tuple[float, bool, bool]] = [(-inf, False, False)]
        """From each time on: whether any alert is open, and whether any is ringing."""
        is_ringing: dict[str, bool] = {}
        resolved_at: dict[str, float] = {}
        for event in events:
            if event.incident is None or event.incident.kind is Kind.NO_VISIT:
                continue
            self.times[event.type].append(event.time)
            if event.type in (EventType.CALL, EventType.ACKNOWLEDGED):
                is_ringing[event.incident.id] = event.type is EventType.CALL
            elif event.type is EventType.RESOLVED:
                is_ringing.pop(event.incident.id, None)
                resolved_at[event.incident.id] = event.time
            self._states.append((event.time, bool(is_ringing), any(is_ringing.values())))
        self.arrival_times = sorted(
            time
            for time, incident_id in arrivals
            if time <= resolved_at.get(incident_id, inf if incident_id in is_ringing else -inf)
        )

    def get_state_before(self, time: float) -> tuple[bool, bool]:
        """Return whether any alert was open, and whether any was ringing."""
        return self._states[bisect_left(self._states, (time,)) - 1][1:]


def _score_collapse(
    history: _AlertHistory, kind: Collapse, collapsed_at: float, helped_at: float
) -> CollapseResult:
    acknowledgement_times = history.times[EventType.ACKNOWLEDGED]
    found_at = min(helped_at, _find_next(history.arrival_times, collapsed_at))
    _, already_ringing = history.get_state_before(collapsed_at)
    reached_at = _find_next(history.times[EventType.CALL], collapsed_at)
    if already_ringing:  # it may be acknowledged before its next call
        reached_at = min(reached_at, _find_next(acknowledgement_times, collapsed_at))
    delay_s = reached_at - collapsed_at
    is_open, is_ringing = history.get_state_before(found_at)
    acknowledged_at = _find_previous(acknowledgement_times, found_at)
    if delay_s > MISSED_AFTER_S:
        reason = MissReason.ALERT_ENDED if already_ringing else MissReason.NO_CALL
    elif not is_open:
        reason = MissReason.ALERT_ENDED
    elif not is_ringing and found_at - acknowledged_at > RESTART_TIMEOUT_S:
        reason = MissReason.NO_SHOW
    else:
        return CollapseResult(kind, delay_s, None, already_ringing)
    return CollapseResult(kind, inf, reason, already_ringing)


def _find_next(times: Sequence[float], start: float) -> float:
    index = bisect_left(times, start)
    return times[index] if index < len(times) else inf


def _find_previous(times: Sequence[float], end: float) -> float:
    index = bisect_left(times, end)
    return times[index - 1] if index > 0 else -inf
