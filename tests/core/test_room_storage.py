"""Every released version of a room's stored state opens without loss, and damage is refused.

The samples were written by the code of their version. Never regenerate one.
"""

import json
from dataclasses import FrozenInstanceError, is_dataclass
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from earshot_core.common.settings import Settings
from earshot_core.pipeline import RoomPipeline
from earshot_core.routine.journal import Journal
from earshot_core.storage import migration, room_schema, snapshot
from tests.room_scenario import SHIPPED_MODEL, RoomScenario

DATA = Path(__file__).parents[1] / "data"
CONTACT = "notify.mobile_app_carer"
# For each version 2 record, the keys that version 3 renamed.
RENAMED_KEYS = {
    "room": {
        "last_life": "last_activity_at",
        "profile": "trait_means",
        "stays_s": "stay_durations_s",
        "routine_shifts": "routine_noticed_at",
        "uncomfortable_since": "comfort_exceeded_since",
        "incidents_ever": "incident_count",
        "noticed": "last_noticed_at",
    },
    "incident": {
        "opened": "opened_at",
        "going": "acknowledged_contact",
        "turn": "attempt_index",
        "next_call": "next_call_at",
    },
    "visit": {
        "started": "started_at",
        "last_life": "last_activity_at",
        "ended": "ended_at",
        "heard": "is_heard",
        "confirmed": "is_confirmed",
        "by_a_person": "is_by_person",
        "shut_in": "is_shut_in",
        "seen_leaving": "is_exit_sensed",
        "reassured": "confirmed_well_at",
        "eventful": "exclude_from_training",
    },
}


def load_sample(name):
    return json.loads((DATA / f"room_{name}.json").read_text())


def open_room(version, stored):
    room = RoomPipeline(SHIPPED_MODEL, Settings(contacts=(CONTACT,)))
    room.resume(snapshot.restore(copy_as_json(migration.migrate(version, stored))), Journal())
    return room


def copy_as_json(value):
    return json.loads(json.dumps(value))


def assert_values_kept(old, new, record_name, keys=()):
    """Version 2 stored 0.0 for None, so all falsy values compare equal."""
    for old_key, new_key in (RENAMED_KEYS[record_name] | {key: key for key in keys}).items():
        assert (new[new_key] or None) == (old[old_key] or None), old_key


def assert_incidents_kept(old_incidents, room):
    for old, new in zip(old_incidents, copy_as_json(room.snapshot())["incidents"], strict=True):
        keys = "id", "kind", "stage", "since", "acknowledged_by", "acknowledged_at", "overdue"
        assert_values_kept(old, new, "incident", keys)
        assert list(new["deliveries"]) == old["called"]
        if old["kind"] != "cannot_hear":  # its stored phrase is newer than its stored text
            assert str(room.view.incidents[old["kind"]].reason) == old["reason"]


def get_values(records):
    return {name: list(record.values()) for name, record in records.items()}


def walk_records(value, path=()):
    """Yield the path and the instance of each schema record within `value`."""
    if is_dataclass(value):
        yield path, value
        value = vars(value)
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk_records(child, (*path, key))


def test_version_1_keeps_its_values():
    old = load_sample("v1")
    room = open_room(1, old)
    new, sensors = copy_as_json(room.snapshot()), old["presence"]["senses"]
    assert_incidents_kept(old["desk"]["open"].values(), room)
    assert (room.view.modes, new["stay_durations_s"]) == (old["modes"], old["limits"]["stays"])
    assert new["comfort_exceeded_since"] == old["conditions"]["uncomfortable_since"]
    assert sensors["co2"]["trend"].items() <= new["co2"]["trend"].items()
    assert new["light"].items() <= sensors["light"].items()
    assert new["co2_response"]["gain"] == 20
    assert room.view.profile["silent_2_minutes"] == (1, 1)
    assert room.view.visit_started_at == old["presence"]["visit"]["started"]


def test_version_1_pending_fall_alerts():
    old = load_sample("v1")
    old["desk"]["open"] = {}
    room = open_room(1, old)
    events = room.process(old["checked"] + 1)
    assert [event.incident.kind for event in events if event.type == "alert"] == ["fall"]


@pytest.mark.parametrize(("version", "time_key"), [(1, "checked"), (2, "time")])
def test_acknowledged_alert_keeps_its_arrival_timeout(version, time_key):
    old = load_sample(f"v{version}")
    room = open_room(version, old)
    due_at = room.view.incidents["fall"].acknowledged_at + 20 * 60
    assert not room.process(old[time_key] + 1)
    assert "call" not in [event.type for event in room.process(due_at - 1)]
    call = room.process(due_at)[-1]
    assert (call.type, call.contact, call.incident.overdue) == ("call", CONTACT, True)


@pytest.mark.parametrize("name", ["v2", "v2_full"])
def test_version_2_keeps_its_values(name):
    old = load_sample(name)
    room = open_room(2, old)
    new = copy_as_json(room.snapshot())
    assert_values_kept(old, new, "room", ["time", "date_offset", "empty_since", "calibration"])
    assert_values_kept(old["visit"], new["visit"], "visit", ["alerted_at", "empty_ppm"])
    assert_incidents_kept(old["incidents"], room)
    assert room.view.modes == old["modes"]
    assert get_values(old["signs"]).items() <= get_values(new["counters"]).items()
    assert get_values(new["runs"]) == get_values(old["steady_sounds"])
    assert get_values(new["dismissals"]) == get_values(old["dismissed"])
    for sensor, entities in old["entities"].items():
        assert get_values(new["entities"][sensor]) == get_values(entities)
    assert new["light"].items() <= old["light"].items()
    assert list(new["outage"].values()) == list(old["deafness"].values())
    assert list(new["co2_response"].values()) == list(old["co2"].pop("response").values())
    assert list(new["co2"].values()) == list(old["co2"].values())
    no_visit_keys = "unvisited_s", "unvisited_since", "out_since", "tracker_says_home", "gaps_s"
    assert list(new["no_visit"].values()) == [old[key] for key in no_visit_keys]
    assert [(event["at"], event["sound"], event["in_visit"]) for event in new["pending"]] == [
        (event["at"], event["sound"], event["in_a_visit"]) for event in old["unanswered"]
    ]


def test_version_2_keeps_impacts_the_trial_signals_and_deliveries():
    old = load_sample("v2_full")
    room = open_room(2, old)
    new, (known,) = copy_as_json(room.snapshot()), old["thuds"]["known"]
    assert room.view.familiar_sounds == (
        (known["id"], "fall", known["visits"], False, known["heard_at"]),
    )
    assert new["known_sounds"][0]["signature"]["levels_db"] == known["shape"][:16]
    assert [(sound["at"], sound["signature"]["levels_db"]) for sound in new["recent_sounds"]] == [
        (impact["at"], impact["shape"][:16]) for impact in old["thuds"]["recent"]
    ]
    assert new["pending"][0]["is_familiar"]
    assert room.view.trial == tuple(old["trial"].values())
    assert new["modes"]["away"]["started_at"] == old["away_since"]
    assert new["signal_states"] == {"call": {"binary_sensor.cord": "on"}}
    assert new["microphone_check"]["checked_until"] == old["hearing_check"]["checked_until"]
    assert get_values(new["microphone_check"]["levels"]) == {"toilet_flush": [[20] * 5, None]}
    fall, cord = room.view.incidents["fall"], room.view.incidents["call"]
    assert (fall.suppressed, cord.suppressed, cord.never_came) == (True, False, ("Kim",))
    assert (cord.reached, cord.unreached) == (["second"], ["first"])


def test_version_3_keeps_every_value_and_its_impacts():
    old, room = load_sample("v3"), RoomPipeline(SHIPPED_MODEL, Settings())
    room.resume(snapshot.restore(migration.migrate(3, load_sample("v3"))), Journal())
    new = copy_as_json(room.snapshot())
    assert new["last_sound_id"] == old["last_impact_id"]
    pairs = [(old[f"{kind}_impacts"], new[f"{kind}_sounds"]) for kind in ("known", "recent")]
    pairs.append((old["deferred_visit"].pop("impacts"), new["deferred_visit"].pop("examples")))
    for old_visit, new_visit in zip(old["alerted_visits"], new["alerted_visits"], strict=True):
        pairs.append((old_visit.pop("impacts"), new_visit.pop("examples")))
    for impacts, sounds in pairs:
        for impact, sound in zip(impacts, sounds, strict=True):
            signature = {"levels_db": impact["signature"][:16], "embedding": [], "model": ""}
            assert sound == impact | {"sound": "fall", "signature": signature}
    assert all(new[key] == value for key, value in old.items() if "impact" not in key)


def test_version_4_round_trips_and_contains_every_record_type():
    stored = load_sample("v4")
    room = RoomPipeline(SHIPPED_MODEL, Settings())
    room.resume(record := snapshot.restore(migration.migrate(4, stored)), Journal())
    assert copy_as_json(room.snapshot()) == load_sample("v4")
    expected = {value for value in vars(room_schema).values() if is_dataclass(value)}
    assert {type(child) for _, child in walk_records(record)} == expected


def test_every_record_refuses_an_unknown_or_a_missing_key():
    stored = load_sample("v4")
    paths = {type(record): path for path, record in walk_records(snapshot.restore(stored))}
    for record_type, path in paths.items():
        record = reduce(getitem, path, stored)
        record["unknown"] = 1
        with pytest.raises((ValueError, LookupError)):
            snapshot.restore(stored)
        del record["unknown"]
        # A phrase omits its empty mappings.
        for key in ["template"] if record_type is room_schema.PhraseRecord else list(record):
            value = record.pop(key)
            with pytest.raises((ValueError, LookupError)):
                snapshot.restore(stored)
            record[key] = value


@pytest.mark.parametrize(
    ("corrupt", "expected_message"),
    [
        (lambda stored: stored["known_sounds"][0]["signature"]["levels_db"].pop(), "signature"),
        (lambda stored: stored["known_sounds"][0]["heard_times"].clear(), "heard_times"),
        (lambda stored: stored["counters"].update(smell=stored["counters"]["door"]), "smell"),
        (lambda stored: stored["co2_response"].update(ventilation_rate=9), "ventilation_rate"),
        (lambda stored: stored["calibration"]["weights"].pop("lit"), "calibration"),
        (lambda stored: stored["incidents"][0].update(kind="flood"), "incidents"),
    ],
)
def test_invalid_value_is_refused(corrupt, expected_message):
    corrupt(stored := load_sample("v4"))
    with pytest.raises(ValueError, match=expected_message):
        snapshot.restore(stored)


@pytest.mark.parametrize("version", [0, room_schema.VERSION + 1])
def test_unknown_version_is_refused(version):
    with pytest.raises(ValueError, match=f"version {version}"):
        migration.migrate(version, load_sample("v4"))


def test_view_is_read_only():
    view = RoomScenario().play_sounds("help", "help").room.view
    with pytest.raises(FrozenInstanceError):
        view.modes = {}
    with pytest.raises(FrozenInstanceError):
        view.incidents["distress"].acknowledged_by = "Kim"
