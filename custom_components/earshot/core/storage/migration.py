"""Convert a room's stored state to the format of `room_schema.py`."""

from typing import Any

from ..common.clock import NEVER
from .migration_v1 import migrate_v1_to_v2
from .migration_v3 import migrate_v3_to_v4
from .phrase import PhraseRecord
from .room_schema import VERSION

_Json = dict[str, Any]
# In version 2 every key was optional. For each record, these tables give a version 3 key, the key
# that it had in version 2, and the default.
_Keys = dict[str, tuple[str, object]]
_COUNTER: _Keys = {
    "at": ("at", NEVER),
    "repeated_at": ("repeated_at", NEVER),
    "short_sum": ("recent", 0),
    "long_sum": ("lasting", 0),
}
_RUN: _Keys = {
    "started_at": ("since", NEVER),
    "heard_at": ("heard", NEVER),
    "audible_s": ("length", 0),
}
_ENTITY: _Keys = {
    "value": ("value", None),
    "since": ("since", NEVER),
    "fault": ("trouble", None),
    "visit_count": ("visits", 0),
}
_LIGHT: _Keys = {
    "lux": ("lux", None),
    **{key: (key, 0) for key in ("on_at", "off_at", "unlit_lux", "lit_lux")},
    **{key: (key, False) for key in ("from_dark", "to_dark")},
}
_CO2: _Keys = {
    "trend": ("trend", {"times": [], "values": [], "baseline": None}),
    "noise_ppm": ("noise_ppm", 10),
    "interval_s": ("interval_s", 60),
    "outlier_ppm": ("wild_ppm", None),
}
_CO2_RESPONSE: _Keys = {
    "covariances": ("agreement", [0] * 5),
    "variances": ("size", [0] * 5),
    "ventilation_rate": ("airing", 0.07),
    "gain": ("gain", 18),
}
_OUTAGE: _Keys = {
    "fault": ("fault", None),
    "changed_at": ("changed", NEVER),
    "started_at": ("since", NEVER),
    "accumulated_s": ("earlier_s", 0),
    "settled_at": ("settled", NEVER),
}
_VISIT: _Keys = {
    "started_at": ("started", NEVER),
    "last_activity_at": ("last_life", NEVER),
    "ended_at": ("ended", None),
    "is_heard": ("heard", False),
    "is_confirmed": ("confirmed", False),
    "is_by_person": ("by_a_person", False),
    "is_shut_in": ("shut_in", False),
    "is_exit_sensed": ("seen_leaving", False),
    "confirmed_well_at": ("reassured", NEVER),
    "alerted_at": ("alerted_at", None),
    "exclude_from_training": ("eventful", False),
    "empty_ppm": ("empty_ppm", None),
    "earlier_stay_s": ("earlier_stay_s", 0),
}
_KNOWN_IMPACT: _Keys = {
    "id": ("id", 0),
    "signature": ("shape", []),
    "visit_count": ("visits", 0),
    "is_marked": ("marked", False),
}
_NO_VISIT: _Keys = {
    "elapsed_s": ("unvisited_s", 0),
    "restarted_at": ("unvisited_since", NEVER),
    "out_since": ("out_since", None),
    "reported_home": ("tracker_says_home", None),
    "gaps_s": ("gaps_s", []),
}
_LEVEL: _Keys = {"recent_db": ("latest_db", []), "reference_db": ("usual_db", None)}
_MICROPHONE_CHECK: _Keys = {
    "silent_visit_count": ("silent_visits", 0),
    "silent_co2_visit_count": ("with_breath", 0),
    "first_silent_at": ("first_silent_at", NEVER),
    "checked_until": ("checked_until", NEVER),
    "hiss_at": ("hiss_at", None),
    "dismissed_at": ("excused_at", None),
    "suspected_fault": ("doubt", None),
    "suspected_since": ("doubted_since", NEVER),
}
_INCIDENT: _Keys = {
    **{key: (key, None) for key in ("id", "kind", "stage", "since")},
    **{key: (key, None) for key in ("acknowledged_by", "acknowledged_at")},
    "opened_at": ("opened", NEVER),
    "acknowledged_contact": ("going", ""),
    "attempt_index": ("turn", 0),
    "next_call_at": ("next_call", NEVER),
    "overdue": ("overdue", False),
    "never_came": ("never_came", []),
}
_DISMISSAL: _Keys = {"since": ("since", NEVER), "at": ("at", NEVER), "was_alert": ("urgent", False)}
_TRIAL: _Keys = {
    "started_at": ("started", NEVER),
    "ends_at": ("ends", NEVER),
    "over": ("over", False),
}
_ROOM: _Keys = {
    "time": ("time", NEVER),
    "date_offset": ("date_offset", 0),
    "empty_since": ("empty_since", NEVER),
    "last_activity_at": ("last_life", NEVER),
    "calibration": ("calibration", None),
    "trait_means": ("profile", {}),
    "stay_durations_s": ("stays_s", []),
    "routine_noticed_at": ("routine_shifts", {}),
    "comfort_exceeded_since": ("uncomfortable_since", {}),
    "incident_count": ("incidents_ever", 0),
    "last_noticed_at": ("noticed", {}),
}
# Version 2 stored 0.0 for None in these.
_OPTIONAL_TIMES = {"ended_at", "alerted_at", "acknowledged_at", "hiss_at", "dismissed_at"}
# Version 2 kept only the band of a pending event's score.
_FAINT_SCORE, _DOUBTFUL_SCORE, _CONFIDENT_SCORE = 0.4, 0.55, 0.8


def migrate(version: int, data: _Json) -> _Json:
    """Raise ValueError for a version that this release does not know."""
    if version not in range(1, VERSION + 1):
        raise ValueError(f"Room state version {version} is not supported (1 to {VERSION}).")
    for step in (migrate_v1_to_v2, _migrate_v2_to_v3, migrate_v3_to_v4)[version - 1 :]:
        data = step(data)
    return data


def _migrate_v2_to_v3(old: _Json) -> _Json:
    co2, impacts, check = old.get("co2", {}), old.get("thuds", {}), old.get("hearing_check", {})
    incidents, signal_states = old.get("incidents", []), dict[str, _Json]()
    for key, state in old.get("presses", {}).items():
        signal, _, entity = key.partition(" ")
        signal_states.setdefault(signal, {})[entity] = state
    return _rename(old, _ROOM) | {
        "modes": {
            mode: {"started_at": old.get("away_since", NEVER), "ends_at": ends_at, "by": ""}
            for mode, ends_at in old.get("modes", {}).items()
        },
        "signal_states": signal_states,
        "counters": _rename_values(_migrate_counters(old), _COUNTER),
        "runs": _rename_values(old.get("steady_sounds", {}), _RUN),
        "entities": {
            sensor: _rename_values(entities, _ENTITY)
            for sensor, entities in old.get("entities", {}).items()
        },
        "light": _rename(old.get("light", {}), _LIGHT),
        "co2": _rename(co2, _CO2),
        "outage": _rename(old.get("deafness", {}), _OUTAGE),
        "visit": old.get("visit") and _rename(old["visit"], _VISIT),
        "known_impacts": [
            _rename(known, _KNOWN_IMPACT) | {"heard_times": [known["heard_at"]]}
            for known in impacts.get("known", [])
        ],
        "recent_impacts": [
            {"at": impact["at"], "signature": impact["shape"]}
            for impact in impacts.get("recent", [])
        ],
        "last_impact_id": impacts.get("count", 0),
        "co2_response": _rename(co2.get("response", {}), _CO2_RESPONSE),
        "alerted_visits": [],
        "deferred_visit": None,
        "pending": _migrate_pending(old),
        "no_visit": _rename(old, _NO_VISIT),
        "microphone_check": _rename(check, _MICROPHONE_CHECK)
        | {"levels": _rename_values(check.get("loudness", {}), _LEVEL)},
        "incidents": [_migrate_incident(incident) for incident in incidents],
        "dismissals": _rename_values(old.get("dismissed", {}), _DISMISSAL),
        "trial": old.get("trial") and _rename(old["trial"], _TRIAL),
        "is_suppressed": {
            incident["id"]: incident.get("quiet", False)
            for incident in incidents
            if incident["stage"] == "alert"
        },
    }


def _migrate_counters(old: _Json) -> _Json:
    counters = dict(old.get("signs", {}))
    for name, source in ("ordinary_activity", "activity"), ("presence_started", "radar_on"):
        if source in counters:
            counters[name] = counters[source]
    if sensed_at := old.get("fall_sensed_at"):
        counters["fall_sensed"] = {"at": sensed_at}
    return counters


def _migrate_pending(old: _Json) -> list[_Json]:
    events = old.get("unanswered", [])
    # A call that was counted, and was not itself pending, was heard during speech.
    pending_times = {event["at"] for event in events}
    calls = [{"at": at, "sound": "help"} for at in old.get("calls", []) if at not in pending_times]
    migrated = []
    for event in sorted(events + calls, key=lambda event: event["at"]):
        score = _DOUBTFUL_SCORE if event.get("doubtful") else _CONFIDENT_SCORE
        migrated.append(
            {
                "at": event["at"],
                "sound": event["sound"],
                "score": _FAINT_SCORE if event.get("faint") else score,
                "is_final": not event.get("faint"),
                "during_speech": event in calls,
                "is_familiar": bool(event.get("familiar")),
                "is_sensed": event["at"] == old.get("fall_sensed_at"),
                "in_visit": event.get("in_a_visit", False),
            }
        )
    return migrated


def _migrate_incident(old: _Json) -> _Json:
    text = {"template": "{reason}", "values": {"reason": old["reason"]}}
    delivered = old.get("handed_over", {})
    return _rename(old, _INCIDENT) | {
        "reason": _migrate_phrase(old.get("why") or text).to_dict(),
        # Version 2's evidence was too weak to count as an arrival, so it is dated before any.
        "recovered_at": old["opened"] if old.get("attended") else None,
        "deliveries": {contact: delivered.get(contact, True) for contact in old.get("called", [])},
    }


def _migrate_phrase(old: _Json) -> PhraseRecord:
    values = old["values"].items()
    return PhraseRecord(
        old["template"],
        {name: value for name, value in values if not isinstance(value, dict)},
        {name: _migrate_phrase(value) for name, value in values if isinstance(value, dict)},
    )


def _rename(old: _Json, keys: _Keys) -> _Json:
    values = {key: old.get(old_key, default) for key, (old_key, default) in keys.items()}
    return {
        key: value or None if key in _OPTIONAL_TIMES else value for key, value in values.items()
    }


def _rename_values(records: _Json, keys: _Keys) -> _Json:
    return {name: _rename(record, keys) for name, record in records.items()}
