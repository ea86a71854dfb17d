"""Migrate a journal from format 1 to format 2.

Format 1 stored rows as lists, whose optional cells at the end may be absent. An incident had one
row for each time that it was raised. Marks, notes and failures to arrive had no time, and marks
and notes had no author.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .journal_schema import (
    EntryTable,
    EventTable,
    IncidentTable,
    SoundTable,
    StoredCorrection,
    StoredJournal,
    TimelineTable,
    VisitTable,
)
from .phrase import PhraseRecord

_Json = dict[str, Any]
_TABLE_NAMES = {"stays", "cases", "cover", "sounds", "sensed", "corrections"}


class _VisitRow(NamedTuple):
    started_at: float
    ended_at: float
    activity: str
    ordinary: bool
    humidity_rise: float = 0.0
    corrected: bool = False


class _IncidentRow(NamedTuple):
    raised_at: float
    id: str
    kind: str
    stage: str
    reason_text: str
    responder: str = ""
    responded_at: float = 0.0
    ended_at: float = 0.0
    outcome_text: str = ""
    not_arrived_names: str = ""
    """Joined with commas. It includes the names in the incident's earlier rows."""
    verdict: str = ""
    note: str = ""
    timeline: Sequence[Sequence[Any]] = ()
    reason_phrase: _Json | None = None
    outcome_phrase: _Json | None = None


class _Entry(NamedTuple):
    at: float | None
    action: str
    who: str = ""
    detail: PhraseRecord | None = None
    stage: str | None = None
    verdict: str | None = None


def migrate_journal(version: int, data: _Json) -> _Json:
    """Return `data`, which is in format `version`, in the current format."""
    if version != 1:
        raise ValueError(f"Cannot migrate a journal from version {version}.")
    if unknown_keys := data.keys() - _TABLE_NAMES:
        raise ValueError(f"A version 1 journal has unknown keys: {sorted(unknown_keys)}.")
    rows_by_id: dict[str, list[_IncidentRow]] = defaultdict(list)
    for row in (_IncidentRow(*cells) for cells in data.get("cases", ())):
        rows_by_id[row.id].append(row)
    visits = [_VisitRow(*cells) for cells in data.get("stays", ())]
    incidents, entries, timelines = [], [], []
    phrases: list[PhraseRecord] = []
    for index, rows in enumerate(rows_by_id.values()):
        # Format 1 has no start time, so the time of the first row is used.
        incidents.append((rows[0].id, rows[0].kind, rows[0].raised_at, 0))
        for at, action, who, detail, stage, verdict in _migrate_entries(rows):
            detail_index = len(phrases) if detail else None
            entries.append((index, at, action, who, detail_index, stage, verdict))
            if detail:
                phrases.append(detail)
        timelines += sorted({(index, at, name) for row in rows for at, name in row.timeline})
    return StoredJournal(
        visits=VisitTable(*_transpose_rows(visits, len(_VisitRow._fields))),
        incidents=IncidentTable(*_transpose_rows(incidents, 4)),
        entries=EntryTable(*_transpose_rows(entries, 7)),
        phrases=phrases,
        timelines=TimelineTable(*_transpose_rows(timelines, 3)),
        coverage=EventTable(*_transpose_rows(data.get("cover", ()), 2)),
        sounds=SoundTable(*_transpose_rows(data.get("sounds", ()), 3)),
        sensor_events=EventTable(*_transpose_rows(data.get("sensed", ()), 2)),
        corrections=[
            StoredCorrection(
                at,
                activity,
                episode["hour"],
                episode["seconds"],
                episode["events"],
                episode["active"],
            )
            for at, activity, episode in data.get("corrections", ())
        ],
        mode_changes=[],
    ).to_dict()


def _transpose_rows(rows: Sequence[Sequence[Any]], column_count: int) -> list[list[Any]]:
    return [[row[index] for row in rows] for index in range(column_count)]


def _migrate_entries(rows: list[_IncidentRow]) -> list[_Entry]:
    first = rows[0]
    if first.stage == "missed":
        reason = _migrate_phrase(first.reason_phrase, first.reason_text)
        entries = [_Entry(None, "reported", "", reason, "missed", "real")]
    else:
        entries = list(_migrate_alert_rows(rows))
        verdicts = [row.verdict for row in rows if row.verdict]
        entries += [_Entry(None, "marked", verdict=verdict) for verdict in verdicts[-1:]]
    for note in dict.fromkeys(row.note for row in rows if row.note):
        entries.append(_Entry(None, "noted", detail=_migrate_phrase(None, note)))
    return entries


def _migrate_alert_rows(rows: list[_IncidentRow]) -> Iterator[_Entry]:
    earlier_names: list[str] = []
    for row in rows:
        reason = _migrate_phrase(row.reason_phrase, row.reason_text)
        yield _Entry(row.raised_at, "raised", detail=reason, stage=row.stage)
        names = [n for n in row.not_arrived_names.split(", ") if n and n not in earlier_names]
        earlier_names += names
        # A row that only ended because the next row began has an end time and no outcome.
        is_resolved = bool(row.ended_at and (row.outcome_text or row is rows[-1]))
        resolver = row.responder if is_resolved and row.responded_at == row.ended_at else ""
        acknowledger = "" if resolver else row.responder
        yield from (_Entry(None, "not_arrived", n) for n in names if n != acknowledger)
        if acknowledger:
            yield _Entry(row.responded_at, "acknowledged", acknowledger)
        if acknowledger in names:
            yield _Entry(None, "not_arrived", acknowledger)
        if is_resolved:
            outcome = _migrate_phrase(row.outcome_phrase, row.outcome_text)
            yield _Entry(row.ended_at, "resolved", resolver, outcome)


def _migrate_phrase(phrase: _Json | None, text: str) -> PhraseRecord | None:
    if not phrase:
        return PhraseRecord("{reason}", {"reason": text}) if text else None
    values, phrases = {}, {}
    for name, value in phrase["values"].items():
        if isinstance(value, dict) and (nested := _migrate_phrase(value, "")):
            phrases[name] = nested
        else:
            values[name] = value
    return PhraseRecord(phrase["template"], values, phrases)
