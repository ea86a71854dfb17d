"""Incident records are append-only and bounded, whatever events the writer receives."""

from types import SimpleNamespace

import pytest

from earshot_core.common.clock import DAY, HOUR, MINUTE, Clock
from earshot_core.common.observations import Mode, UnlearnPeriod
from earshot_core.common.settings import Settings
from earshot_core.common.words import Phrase
from earshot_core.incidents.events import EventType, RoomEvent
from earshot_core.journal_writer import JournalWriter, get_unlearn_period
from earshot_core.routine import retention
from earshot_core.routine.incident_record import MAX_ENTRIES_PER_ACTION, Action, Verdict
from earshot_core.routine.journal import Journal
from earshot_core.routine.verdicts import tally

START_AT = 1.8e9
REASON = Phrase("{reason}", reason="A fall was heard.")


@pytest.fixture
def writer():
    return JournalWriter(Journal(), Settings(contact_names={"id-1": "Kim", "id-2": "Lee"}))


def record_event(
    writer, elapsed_s, event_type, incident_id="1", kind="fall", *, clock=None, **fields
):
    """`fields` are those of the `RoomEvent`, or `acknowledged_by` and `suppressed`."""
    at = START_AT + elapsed_s
    incident = SimpleNamespace(
        id=incident_id,
        kind=kind,
        since=at - 2 * MINUTE,
        opened_at=at,
        reason=REASON,
        suppressed=fields.pop("suppressed", False),
        acknowledged_by=fields.pop("acknowledged_by", None),
    )
    event = RoomEvent(at, EventType(event_type), incident, **fields)
    writer.record_incident_event(event, clock or Clock())


def test_every_action_is_kept_with_its_time_and_person(writer):
    record_event(writer, 0, "alert")
    record_event(writer, 1, "call", contact="id-2")
    writer.record_delivery_failure(START_AT + 2, "1", "id-2")
    record_event(writer, 3, "call", contact="id-1")
    record_event(writer, 4, "acknowledged", acknowledged_by="Kim")
    record_event(writer, 5, "not_arrived", contact="Kim")
    record_event(writer, 5, "alert")
    assert writer.journal.incidents[0].response is None
    record_event(writer, 6, "acknowledged", acknowledged_by="Lee")
    record_event(writer, 7, "arrived", acknowledged_by="Lee")
    record_event(writer, 8, "resolved", contact="Sam", outcome=REASON, needless=True)
    writer.mark_incident(START_AT + 9, "1", "Kim", Verdict.REAL, "She slipped.")
    writer.mark_incident(START_AT + 10, "1", "Lee", None, "Bruised {hip}.")

    (record,) = writer.journal.incidents
    assert [(entry.at - START_AT, entry.action, entry.who) for entry in record.entries] == [
        (0, "raised", ""),
        (1, "called", "Lee"),
        (2, "delivery_failed", "Lee"),
        (3, "called", "Kim"),
        (4, "acknowledged", "Kim"),
        (5, "not_arrived", "Kim"),
        (5, "raised", ""),
        (6, "acknowledged", "Lee"),
        (7, "arrived", "Lee"),
        (8, "resolved", "Sam"),
        (8, "marked", "Sam"),
        (9, "marked", "Kim"),
        (9, "noted", "Kim"),
        (10, "noted", "Lee"),
    ]
    assert (record.raised_at, record.verdict, record.response.who) == (START_AT, "real", "Lee")
    assert record.not_arrived_names == ["Kim"]
    assert list(map(str, record.notes)) == ["She slipped.", "Bruised {hip}."]


def test_event_times_are_converted_to_journal_time(writer):
    record_event(writer, 0, "alert", clock=Clock(journal_offset=DAY))
    (record,) = writer.journal.incidents
    assert (record.started_at, record.raised_at) == (START_AT + DAY - 2 * MINUTE, START_AT + DAY)


def test_suppressed_alert_accepts_a_verdict_and_a_notice_does_not(writer):
    record_event(writer, 0, "notice", "1", suppressed=True)
    record_event(writer, 1, "notice", "2")
    assert [(record.stage, record.accepts_verdict) for record in writer.journal.incidents] == [
        ("trial", True),
        ("notice", False),
    ]


def test_escalated_notice_is_ordered_by_the_time_of_its_alert(writer):
    record_event(writer, 0, "notice", "1", "water_running")
    record_event(writer, 10, "alert", "2")
    record_event(writer, 20, "alert", "1", "water_running")
    assert [record.id for record in writer.journal.incidents] == ["2", "1"]


def test_tally_counts_each_alert_once_and_excludes_drills_and_withdrawn_reports(writer):
    for incident_id, kind in ("1", "fall"), ("1", "fall"), ("2", "no_visit"), ("3", "drill"):
        record_event(writer, 0, "alert", incident_id, kind)
    writer.journal.coverage.append((START_AT, "listening"))
    now = START_AT + 15 * DAY
    for incident_id in "13":
        writer.mark_incident(now, incident_id, "Kim", Verdict.FALSE)
    missed = writer.report_missed_fall(now, now - DAY, "Kim")
    counts = tally(writer.journal, 0, now)
    assert (counts.alerts, counts.unmarked, counts.missed) == (2, 1, 1)
    assert counts.false_a_month == (2, 4)
    writer.mark_incident(now, missed.id, "Lee", Verdict.FALSE)
    assert tally(writer.journal, 0, now).missed == 0
    assert len(writer.report_missed_fall(now, now - DAY, "Kim").entries) == 3
    assert tally(writer.journal, 0, now).missed == 1


def test_unlearn_period_covers_the_lead_up_and_ignores_a_repeated_alert(writer):
    record_event(writer, 0, "alert")
    record_event(writer, HOUR, "alert")
    assert get_unlearn_period(writer.journal.incidents[0]) == UnlearnPeriod(
        START_AT - 12 * MINUTE, START_AT
    )
    missed = writer.report_missed_fall(START_AT + DAY, START_AT, "Kim")
    assert get_unlearn_period(missed) == UnlearnPeriod(START_AT - 600, START_AT + 600)


@pytest.mark.parametrize(
    ("event_type", "kind"),
    [("alert", "cannot_hear"), ("notice", "damp"), ("alert", "drill"), ("alert", "fall")],
)
def test_frequent_incidents_never_evict_a_real_alert_or_a_missed_fall(
    writer, monkeypatch, event_type, kind
):
    for retention_class in retention.RetentionClass:
        monkeypatch.setitem(retention.MAX_ENTRY_COUNTS, retention_class, 40)
    monkeypatch.setattr(retention, "MAX_TIMELINES_PER_CLASS", 5)
    writer.journal.sound_started(START_AT - 1, "fall")
    record_event(writer, 0, "alert", "real")
    writer.mark_incident(START_AT, "real", "Kim", Verdict.REAL)
    writer.report_missed_fall(START_AT, START_AT + 1, "Kim")
    expected = writer.journal.incidents[:]
    for index in range(100):
        record_event(writer, 10 + index, event_type, str(index), kind)
        record_event(writer, 10 + index, "resolved", str(index), kind)
    assert writer.journal.incidents[:2] == expected
    assert [record.id for record in writer.journal.incidents[2:]] == list(map(str, range(80, 100)))
    assert expected[0].timeline
    assert sum(bool(record.timeline) for record in writer.journal.incidents[2:]) <= 5


def test_endless_calls_keep_the_first_and_last_calls_and_every_note(writer):
    record_event(writer, 0, "alert")
    for index in range(MAX_ENTRIES_PER_ACTION + 50):
        record_event(writer, index, "call", contact="id-1")
        if index == 120:
            writer.mark_incident(START_AT + index, "1", "Kim", None, "No answer at the door.")
    (record,) = writer.journal.incidents
    elapsed = [entry.at - START_AT for entry in record.get_entries(Action.CALLED)]
    assert elapsed == [*range(100), *range(150, 250)]
    assert (record.omitted_entry_count, len(record.notes)) == (50, 1)


def test_records_and_mode_changes_expire(writer):
    record_event(writer, 0, "alert", "old")
    writer.record_mode(START_AT, Mode.AWAY, START_AT + DAY, "Kim")
    record_event(writer, 401 * DAY, "alert", "new")
    assert [record.id for record in writer.journal.incidents] == ["new"]
    assert writer.journal.mode_changes == []


def test_mode_changes_name_who_made_them(writer):
    writer.record_mode(START_AT, Mode.PAUSE, START_AT + HOUR, "Kim")
    writer.record_mode(START_AT + 5, Mode.PAUSE, START_AT + 5, "Lee")
    assert writer.journal.mode_changes == [
        (START_AT, "pause", START_AT + HOUR, "Kim"),
        (START_AT + 5, "pause", None, "Lee"),
    ]
