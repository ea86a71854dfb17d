"""The journal's stored format, and its migration from format 1."""

import json
from pathlib import Path

import pytest

from earshot_core.common.words import Phrase, load_catalogue
from earshot_core.routine.incident_record import Action
from earshot_core.routine.journal import Journal
from earshot_core.storage.journal import decode_journal, encode_journal
from earshot_core.storage.journal_migration import migrate_journal
from earshot_core.storage.phrase import PhraseRecord, decode_phrase, encode_phrase

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
FALSE_ALARM = {"template": "{who} called it a false alarm.", "values": {"who": "Sam"}}
NESTED_REASON = {
    "template": "{first} {second}",
    "values": {"first": {"template": "{n} minutes", "values": {"n": 3}}, "second": "{x}"},
}
FULL_V1_ROW = [
    *(10.0, "1", "fall", "alert", "3 minutes {x}", "Lee", 20.0, 30.0, "Sam called it"),
    *("Kim", "false", "A note.", [[5.0, "fall"]], NESTED_REASON, FALSE_ALARM),
]


def load_sample(version):
    return json.loads((DATA_DIRECTORY / f"journal_v{version}.json").read_text())


def migrate_and_decode(data):
    return decode_journal(json.loads(json.dumps(migrate_journal(1, data))))


def summarize_entries(record):
    return [(entry.at, entry.action, entry.who) for entry in record.entries]


def test_version_2_sample_round_trips_and_covers_every_action():
    journal = decode_journal(sample := load_sample(2))
    assert json.loads(json.dumps(encode_journal(journal))) == sample
    assert {entry.action for record in journal.incidents for entry in record.entries} == set(Action)
    assert journal.visits[0] == (1800001800.0, 1800002050.0, "shower", True, 6.5, True)
    assert journal.mode_changes[0] == (1800009000.0, "pause", 1800012600.0, "Kim")
    assert decode_journal(encode_journal(journal.copy())) == journal


def test_empty_journal_round_trips():
    assert decode_journal(encode_journal(Journal())) == decode_journal({}) == Journal()
    assert migrate_and_decode({}) == Journal()


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["unknown"], []),
        (["visits", "unknown"], []),
        (["entries", "unknown"], []),
        (["phrases", 0, "unknown"], 1),
        (["entries", "detail_index", 0], -1),
        (["entries", "action", 0], "unknown"),
        (["entries", "stage", 0], None),
        (["entries", "incident_index", 1], 99),
        (["incidents", "kind", 0], "unknown"),
        (["mode_changes", 0, "unknown"], 1),
        (["visits", "ended_at"], []),
        (["sounds", "started_at", 0], "noon"),
    ],
)
def test_unknown_keys_and_invalid_values_are_refused(path, value):
    parent = sample = load_sample(2)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    with pytest.raises((ValueError, LookupError)):
        decode_journal(sample)


def test_version_1_sample_loses_nothing():
    journal = migrate_and_decode(sample := load_sample(1))
    assert [list(visit[:5]) for visit in journal.visits] == sample["stays"]
    assert list(map(list, journal.coverage)) == sample["cover"]
    assert list(map(list, journal.sounds)) == sample["sounds"]
    assert [[*row[:2], vars(row.episode)] for row in journal.corrections] == sample["corrections"]
    (record,) = journal.incidents
    assert [
        *(record.raised_at, record.id, record.kind, record.stage, str(record.reason)),
        *(record.response.who, record.response.at, record.resolution.at, str(record.outcome)),
    ] == sample["cases"][0]
    assert record.reason == Phrase("{reason}", reason="Earshot heard 2 calls for help.")


def test_full_version_1_rows_lose_nothing():
    journal = migrate_and_decode(
        {
            "cases": [FULL_V1_ROW],
            "stays": [[1, 2, "bath", True, 3, True]],
            "sensed": [[4, "motion"]],
        }
    )
    assert (journal.visits, journal.sensed) == ([(1, 2, "bath", True, 3, True)], [(4, "motion")])
    (record,) = journal.incidents
    assert summarize_entries(record) == [
        (10, "raised", ""),
        (None, "not_arrived", "Kim"),
        (20, "acknowledged", "Lee"),
        (30, "resolved", ""),
        (None, "marked", ""),
        (None, "noted", ""),
    ]
    assert (record.verdict, str(record.notes[0])) == ("false", "A note.")
    assert (str(record.reason), record.timeline) == ("3 minutes {x}", ((5, "fall"),))
    assert record.outcome.say(load_catalogue("de")) == "Sam hat es als Fehlalarm gemeldet."


@pytest.mark.parametrize("cell_count", range(5, len(FULL_V1_ROW)))
def test_shorter_version_1_rows_open(cell_count):
    (record,) = migrate_and_decode({"cases": [FULL_V1_ROW[:cell_count]]}).incidents
    assert (str(record.reason), record.is_closed) == ("3 minutes {x}", cell_count >= 8)


def test_version_1_rows_of_one_open_incident_become_one_record():
    rows = [
        [10, "1", "water_running", "notice", "Water.", "", 0, 20, "", "", "real", "Note."],
        [20, "1", "water_running", "alert", "More.", "Kim", 25, 40, "", "Kim", "real", "Note."],
        [40, "1", "water_running", "alert", "Again.", "Lee", 45, 0, "", "Kim", "", ""],
    ]
    (record,) = migrate_and_decode({"cases": rows}).incidents
    assert summarize_entries(record) == [
        (10, "raised", ""),
        (20, "raised", ""),
        (25, "acknowledged", "Kim"),
        (None, "not_arrived", "Kim"),
        (40, "raised", ""),
        (45, "acknowledged", "Lee"),
        (None, "marked", ""),
        (None, "noted", ""),
    ]
    assert (record.raised_at, record.response.who, record.is_closed) == (20, "Lee", False)


def test_version_1_missed_fall_and_suppressed_alert_keep_their_stage():
    rows = [
        [10, "missed-10", "fall", "missed", "Reported.", "", 0, 10, "", "", "real", "By the bath."],
        [20, "2", "fall", "trial", "A fall.", "", 0, 0, "", "", "", "", [], None, None],
    ]
    missed, suppressed = migrate_and_decode({"cases": rows}).incidents
    assert (missed.is_missed_fall, missed.raised_at) == (True, 10)
    assert (str(missed.notes[0]), suppressed.stage) == ("By the bath.", "trial")


def test_migration_refuses_unknown_keys_and_versions():
    with pytest.raises(ValueError, match="unknown keys"):
        migrate_journal(1, load_sample(2))
    with pytest.raises(ValueError, match="version 3"):
        migrate_journal(3, {})


def test_phrase_keeps_nested_phrases_and_value_types():
    phrase = Phrase("{a} {b} {c}", a=3, b=2.0, c="3").then(Phrase("Someone"))
    stored = json.loads(json.dumps(encode_phrase(phrase).to_dict()))
    decoded = decode_phrase(PhraseRecord.from_dict(stored))
    assert (decoded, str(decoded)) == (phrase, "3 2.0 3 Someone")
