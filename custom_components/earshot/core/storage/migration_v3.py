"""Convert room state 3 to 4, in which a room's impacts are one kind of its known sounds."""

from typing import Any

_Json = dict[str, Any]


def migrate_v3_to_v4(old: _Json) -> _Json:
    new = dict(old)
    new["known_sounds"] = _migrate_impacts(new.pop("known_impacts"))
    new["recent_sounds"] = _migrate_impacts(new.pop("recent_impacts"))
    new["last_sound_id"] = new.pop("last_impact_id")
    new["alerted_visits"] = [_migrate_visit(visit) for visit in old["alerted_visits"]]
    new["deferred_visit"] = old["deferred_visit"] and _migrate_visit(old["deferred_visit"])
    return new


def _migrate_visit(old: _Json) -> _Json:
    new = dict(old)
    new["examples"] = _migrate_impacts(new.pop("impacts"))
    return new


def _migrate_impacts(impacts: list[_Json]) -> list[_Json]:
    """Version 3 had the band levels, and then a measure of suddenness that is no longer used."""
    return [
        impact
        | {"sound": "fall"}
        | {"signature": {"levels_db": impact["signature"][:-1], "embedding": [], "model": ""}}
        for impact in impacts
    ]
