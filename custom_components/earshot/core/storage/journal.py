"""Convert between a `Journal` and its stored form, which `journal_schema.py` defines."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from ..common.observations import Mode
from ..common.words import Phrase
from ..detection.detection import Kind
from ..routine.incident_record import Action, IncidentEntry, IncidentRecord, RecordStage, Verdict
from ..routine.journal import (
    Activity,
    Correction,
    Coverage,
    Journal,
    ModeChange,
    SoundRecord,
    VisitRecord,
)
from ..routine.recogniser import Episode
from .journal_schema import (
    EntryTable,
    EventTable,
    IncidentTable,
    SoundTable,
    StoredCorrection,
    StoredJournal,
    StoredModeChange,
    TimelineTable,
    VisitTable,
)
from .phrase import PhraseRecord, decode_phrase, encode_phrase

_Value = TypeVar("_Value")


def encode_journal(journal: Journal) -> dict[str, Any]:
    visits, sounds, incidents = journal.visits, journal.sounds, journal.incidents
    entries, phrases = _encode_entries(incidents)
    return StoredJournal(
        visits=VisitTable(
            started_at=[visit.started_at for visit in visits],
            ended_at=[visit.ended_at for visit in visits],
            activity=[visit.activity for visit in visits],
            ordinary=[visit.ordinary for visit in visits],
            humidity_rise=[visit.steam for visit in visits],
            corrected=[visit.corrected for visit in visits],
        ),
        incidents=IncidentTable(
            id=[record.id for record in incidents],
            kind=[record.kind for record in incidents],
            started_at=[record.started_at for record in incidents],
            omitted_entry_count=[record.omitted_entry_count for record in incidents],
        ),
        entries=entries,
        phrases=phrases,
        timelines=_encode_timelines(incidents),
        coverage=_encode_events(journal.coverage),
        sounds=SoundTable(
            started_at=[record.started_at for record in sounds],
            ended_at=[record.ended_at for record in sounds],
            label=[record.sound for record in sounds],
        ),
        sensor_events=_encode_events(journal.sensed),
        corrections=[
            StoredCorrection(
                at, activity, episode.hour, episode.seconds, episode.events, episode.active
            )
            for at, activity, episode in journal.corrections
        ],
        mode_changes=[
            StoredModeChange(change.at, change.mode, change.ends_at, change.who)
            for change in journal.mode_changes
        ],
    ).to_dict()


def decode_journal(data: dict[str, Any]) -> Journal:
    """Raise ValueError or LookupError if `data` is neither empty nor in the current format."""
    if not data:
        return Journal()
    stored = StoredJournal.from_dict(data)
    sounds = stored.sounds
    sound_rows = zip(sounds.started_at, sounds.ended_at, sounds.label, strict=True)
    return Journal(
        visits=_decode_visits(stored.visits),
        incidents=_decode_incidents(stored),
        coverage=[(at, Coverage(name)) for at, name in _decode_events(stored.coverage)],
        sounds=list(map(SoundRecord._make, sound_rows)),
        corrections=[_decode_correction(correction) for correction in stored.corrections],
        sensed=_decode_events(stored.sensor_events),
        mode_changes=[
            ModeChange(change.at, Mode(change.mode), change.ends_at, change.who)
            for change in stored.mode_changes
        ],
    )


def _encode_events(events: Sequence[tuple[float, str]]) -> EventTable:
    return EventTable(at=[at for at, _ in events], name=[name for _, name in events])


def _decode_events(table: EventTable) -> list[tuple[float, str]]:
    return list(zip(table.at, table.name, strict=True))


def _decode_visits(table: VisitTable) -> list[VisitRecord]:
    rows = zip(
        table.started_at,
        table.ended_at,
        _decode_names(table.activity, Activity),
        table.ordinary,
        table.humidity_rise,
        table.corrected,
        strict=True,
    )
    return list(map(VisitRecord._make, rows))


def _decode_correction(stored: StoredCorrection) -> Correction:
    episode = Episode(stored.hour, stored.duration_s, stored.event_counts, stored.active_s)
    return Correction(stored.started_at, Activity(stored.activity), episode)


def _encode_entries(records: list[IncidentRecord]) -> tuple[EntryTable, list[PhraseRecord]]:
    entries = [entry for record in records for entry in record.entries]
    phrases: list[PhraseRecord] = []
    indices_by_key: dict[Hashable, int] = {}

    def add_phrase(phrase: Phrase) -> int:
        index = indices_by_key.setdefault(_get_phrase_key(phrase), len(phrases))
        if index == len(phrases):
            phrases.append(encode_phrase(phrase))
        return index

    table = EntryTable(
        incident_index=[index for index, record in enumerate(records) for _ in record.entries],
        at=[entry.at for entry in entries],
        action=[entry.action for entry in entries],
        who=[entry.who for entry in entries],
        detail_index=[add_phrase(entry.detail) if entry.detail else None for entry in entries],
        stage=[entry.stage for entry in entries],
        verdict=[entry.verdict for entry in entries],
    )
    return table, phrases


def _get_phrase_key(phrase: Phrase) -> Hashable:
    key: list[Hashable] = [phrase.template]
    for name, value in phrase.values.items():
        key += name, _get_phrase_key(value) if isinstance(value, Phrase) else str(value)
    return tuple(key)


def _encode_timelines(records: list[IncidentRecord]) -> TimelineTable:
    return TimelineTable(
        incident_index=[index for index, record in enumerate(records) for _ in record.timeline],
        at=[at for record in records for at, _ in record.timeline],
        name=[name for record in records for _, name in record.timeline],
    )


def _decode_incidents(stored: StoredJournal) -> list[IncidentRecord]:
    table, events = stored.incidents, stored.timelines
    entries = _group_rows(stored.entries.incident_index, _decode_entries(stored))
    timelines = _group_rows(events.incident_index, zip(events.at, events.name, strict=True))
    kinds = _decode_names(table.kind, Kind)
    rows = zip(table.id, kinds, table.started_at, table.omitted_entry_count, strict=True)
    records = []
    for index, (incident_id, kind, started_at, omitted_count) in enumerate(rows):
        own_entries, timeline = tuple(entries.pop(index, ())), tuple(timelines.pop(index, ()))
        if not (own_entries and own_entries[0].stage):
            raise ValueError(f"The first entry of incident {incident_id!r} must have a stage.")
        records.append(
            IncidentRecord(incident_id, kind, started_at, own_entries, timeline, omitted_count)
        )
    if unknown_indices := [*entries, *timelines]:
        raise ValueError(f"incident_index is out of range: {unknown_indices}.")
    return sorted(records, key=lambda record: record.raised_at)


def _decode_entries(stored: StoredJournal) -> Iterable[IncidentEntry]:
    table, phrases = stored.entries, dict(enumerate(map(decode_phrase, stored.phrases)))
    rows = zip(
        table.at,
        _decode_names(table.action, Action),
        table.who,
        [None if index is None else phrases[index] for index in table.detail_index],
        _decode_names(table.stage, lambda name: name and RecordStage(name)),
        _decode_names(table.verdict, lambda name: name and Verdict(name)),
        strict=True,
    )
    return map(IncidentEntry._make, rows)


def _decode_names(column: Sequence[Any], decode: Callable[[Any], _Value]) -> list[_Value]:
    """Call `decode` once for each distinct name, since looking up an enum member is slow."""
    values = {name: decode(name) for name in set(column)}
    return [values[name] for name in column]


def _group_rows(indices: list[int], rows: Iterable[_Value]) -> dict[int, list[_Value]]:
    groups = defaultdict(list)
    for index, row in zip(indices, rows, strict=True):
        groups[index].append(row)
    return groups
