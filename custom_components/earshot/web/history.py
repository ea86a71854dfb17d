"""A room's past as the card draws it. A year of it needs a thread."""

from collections.abc import Iterator, Set
from dataclasses import asdict
from datetime import date, timedelta, tzinfo
from typing import Any

from ..core.common.clock import DAY
from ..core.common.observations import Sensor
from ..core.common.words import Phrase
from ..core.incidents.trial import Trial
from ..core.routine.days import bounds, date_of, days, is_night_visit, visits
from ..core.routine.expectation import describe_trial
from ..core.routine.habits import LEARNING_DAYS, past_days, usual
from ..core.routine.incident_record import Action, IncidentRecord, RecordStage
from ..core.routine.journal import Journal
from ..core.routine.retention import RetentionClass, get_retention_class
from ..core.routine.verdicts import tally
from .entries import describe_entry, describe_omission

_TALLIED_S = 90 * DAY
_MAX_ALERTS, _MAX_NOTICES = 50, 10


def past(journal: Journal, zone: tzinfo, count: int, now: float) -> dict[str, Any]:
    """The last 24 hours in detail, and `count` days in sum."""
    since, today = now - DAY, date_of(now, zone)
    lately = tally(journal, now - _TALLIED_S, now)
    return {
        "now": now,
        "today": today.isoformat(),
        "visits": [list(each[:3]) for each in journal.visits_between(since, now)],
        "listed": [_listed(journal, today - timedelta(days=ago), zone) for ago in (0, 1)],
        "sounds": [list(each) for each in journal.sounds if each.ended_at >= since],
        "alerts": [
            (entry.at, record.kind)
            for record in journal.incidents
            if record.stage is RecordStage.ALERT
            for entry in record.entries
            if entry.stage is RecordStage.ALERT and entry.at is not None and entry.at >= since
        ],
        "cases": list(map(_serialize_incident, _select_closed_incidents(journal))),
        "tally": {
            "since": now - lately.seconds,
            "words": asdict(lately.in_words),
            "false_a_month": lately.false_a_month,
        },
        "cover": list(journal.spans(since, now)),
        "usual": asdict(usual(past_days(journal, zone, now), zone)),
        "learning_days": LEARNING_DAYS,
        "days": [
            {
                "date": day.date.isoformat(),
                "visits": None if day.unheard else len(day.starts),
                "night_visits": None if day.night_unheard else day.night_visits,
                "night_begun": day.night_begun,
                "washes": None if day.unheard else day.washes,
                "day_counts": day.day_counts,
                "night_counts": day.night_counts,
            }
            for day in days(journal, today - timedelta(days=count - 1), today, zone, now)
        ],
    }


def trial_result(
    journal: Journal, latest: Trial, sensors: Set[Sensor], now: float
) -> dict[str, Any]:
    """Counted afresh, since carers may mark its alerts after it has ended."""
    return asdict(
        describe_trial(tally(journal, latest.started_at, min(latest.ends_at, now)), sensors)
    )


def _listed(journal: Journal, day: date, zone: tzinfo) -> dict[str, Any]:
    """Every visit of the day, with what the bars and the report make of it."""
    start, dusk, end = bounds(day, zone)
    counted, roles = visits(journal, start, end), dict[float, str]()
    for visit in counted:
        roles |= {each.started_at: "continued" for each in visit}
        roles[visit[0].started_at] = "night" if is_night_visit(visit, dusk) else "day"
    records = journal.visits_between(start, end)
    return {
        "date": day.isoformat(),
        "count": len(counted),
        "stays": [[*each[:3], roles.get(each.started_at, "visitors")] for each in records],
    }


def _select_closed_incidents(journal: Journal) -> Iterator[IncidentRecord]:
    """Newest first. Notices, drills and `cannot_hear` share a quota apart from that of alerts."""
    remaining_counts = {True: _MAX_ALERTS, False: _MAX_NOTICES}
    for record in reversed(journal.incidents):
        is_alert = get_retention_class(record) in (RetentionClass.CONFIRMED, RetentionClass.ALERT)
        if remaining_counts[is_alert] and record.is_closed:
            remaining_counts[is_alert] -= 1
            yield record


def _serialize_incident(record: IncidentRecord) -> dict[str, Any]:
    return {
        "raised": record.raised_at,
        "id": record.id,
        "kind": record.kind,
        "stage": record.stage,
        "reason": _serialize_phrase(record.reason),
        "ended": record.resolution.at if record.resolution else None,
        "verdict": record.verdict,
        "entries": [
            {
                "at": entry.at,
                "is_note": entry.action is Action.NOTED,
                "text": asdict(describe_entry(record, entry)),
            }
            for entry in record.entries
        ],
        "omission": _serialize_phrase(describe_omission(record)),
        "timeline": record.timeline,
        "accepts_verdict": record.accepts_verdict,
    }


def _serialize_phrase(phrase: Phrase | None) -> dict[str, Any] | None:
    return asdict(phrase) if phrase else None
