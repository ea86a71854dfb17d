"""Measure the classification of visits and the detection of a change of routine."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, timedelta
from random import Random

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.detection.detection import Kind
from earshot_core.detection.model import DetectionModel
from earshot_core.incidents.events import EventType, RoomEvent
from earshot_core.routine.days import date_of, start_of
from earshot_core.routine.journal import Activity

from .diaries import Diary, DiaryVisit
from .homes import Home, Plan
from .runner import Setup, run_pipeline

_FIRST_NIGHT, _NIGHT_COUNT, _EXTRA_VISIT_COUNT = 10, 3, 2
_NIGHT_HOURS = (18, 23.5)  # after the day's start, so from midnight
_VISIT_S, _MIN_GAP_S = 3 * MINUTE, 10 * MINUTE


def measure_routine(plan: Plan, setup: Setup, model: DetectionModel) -> Counter[str]:
    plan = replace(plan, collapse_share=0)
    home, counts = Home(plan), Counter[str]()
    counts["seconds"] = round(home.truth.end - home.truth.start)
    for event in run_pipeline(home, setup, model).events:
        if _get_change_reason(event):
            counts["false_notices"] += 1
        if visit := event.visit:
            name = Activity.TOILET if visit.activity == Activity.NIGHT_VISIT else visit.activity
            for scene in home.truth.scenes:
                if visit.started_at < scene.end and visit.ended_at > scene.start:
                    counts.update(visits=1, named_right=name == scene.kind)
    for onset, diary in _generate_changed_diaries(home.diary, Random(plan.seed)):
        events = run_pipeline(Home(replace(plan, diary=diary)), setup, model).events
        noticed = any(
            event.time > onset and "night" in _get_change_reason(event) for event in events
        )
        counts.update(changes=1, noticed=noticed)
    return counts


def _get_change_reason(event: RoomEvent) -> str:
    incident = event.incident if event.type is EventType.NOTICE else None
    return str(incident.reason) if incident and incident.kind is Kind.ROUTINE_CHANGE else ""


def _generate_changed_diaries(diary: Diary, rng: Random) -> Iterator[tuple[float, Diary]]:
    """Yield each onset, and the diary with extra visits on three nights, cut the morning after."""
    first, last = (date_of(visit.start, UTC) for visit in (diary.visits[0], diary.visits[-1]))
    for night in range(_FIRST_NIGHT, (last - first).days - _NIGHT_COUNT + 1):
        *days, end = (start_of(first + timedelta(night + n), UTC) for n in range(_NIGHT_COUNT + 1))
        hours = [[day + HOUR * hour for hour in _NIGHT_HOURS] for day in days]
        if any(outing.start < b and outing.end > a for outing in diary.outings for a, b in hours):
            continue
        visits = [visit for visit in diary.visits if visit.start < end]
        for span in hours * _EXTRA_VISIT_COUNT:
            candidates = (rng.uniform(*span) for _ in range(1000))
            free_times = (
                t
                for t in candidates
                if not any(s.start - _MIN_GAP_S < t < s.end + _MIN_GAP_S for s in visits)
            )
            if (at := next(free_times, None)) is not None:
                visits.append(DiaryVisit(at, at + _VISIT_S, "toilet"))
        # A final visit extends the simulation into the morning.
        morning = max(end, *(visit.end for visit in visits)) + HOUR
        visits.append(DiaryVisit(morning, morning + _VISIT_S, "wash"))
        yield days[0], replace(diary, visits=sorted(visits))
