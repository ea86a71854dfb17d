"""Convert version 1 of a room's stored state to version 2."""

from typing import Any

from ..adaptation.co2_response import VENTILATION_RATES
from ..adaptation.profile import add_traits
from ..adaptation.traits import get_silence_traits
from ..common.clock import NEVER

_Json = dict[str, Any]
# Version 1 kept the log-likelihood of a grid: each share aired in a minute, by each rate in ppm.
_V1_AIRINGS = (0.008, 0.025, 0.05, 0.1, 0.2)
_V1_GAINS = (0, 3, 5, 8, 11, 15, 20, 27, 36, 50)
_V1_CO2_WORTH = 30
# Each counter of version 2, and the name that version 1 had for its time.
_V1_SIGNS = {
    "activity": "movement",
    "footsteps": "steps",
    "walked": "steps",
    "door": "door",
    "used_door": "door",
    "toilet_flush": "flush",
    "flushed": "flush",
    "fall": "impact",
    "help": "call",
}
_V1_EDGES = {
    ("light", "on_at"): "lamp_on",
    ("light", "off_at"): "lamp_off",
    ("door", "on_at"): "door_opened",
    ("door", "off_at"): "door_shut",
    ("motion", "on_at"): "motion",
    ("motion", "off_at"): "motion_ended",
    ("elsewhere", "on_at"): "elsewhere",
}


def migrate_v1_to_v2(old: _Json) -> _Json:
    """Version 1 was the whole working state, in POSIX seconds."""
    presence, conditions, incidents = old["presence"], old["conditions"], old["desk"]
    observed, limits, now = presence["senses"], old["limits"], old["checked"]
    signs, spells = observed["signs"], presence.get("checkup", {}).get("spells", {})
    means: dict[str, tuple[float, float]] = {}
    for longest_s in limits["silences"]:
        means = add_traits(means, dict(get_silence_traits(longest_s)))
    visit, previous = presence["visit"], presence["previous"]
    return {
        "modes": old["modes"],
        "time": now,
        "incidents": list(incidents["open"].values()),
        "incidents_ever": incidents["count"],
        "dismissed": incidents["dismissed"],
        "noticed": incidents["noticed"],
        "routine_shifts": old.get("habits", {}).get("noticed", {}),
        "deafness": conditions["deafness"],
        "uncomfortable_since": conditions["uncomfortable_since"],
        "unvisited_s": now - (conditions["seen_up"] or now),
        "unvisited_since": conditions["seen_up"],
        "profile": means,
        "stays_s": limits["stays"],
        "gaps_s": limits["gaps"],
        "calibration": presence.get("calibration"),
        "entities": {sensor: {"": spell} for sensor, spell in spells.items()},
        "visit": visit and _migrate_visit(visit, observed),
        "empty_since": previous["ended"] if previous else NEVER,
        "last_life": presence["last_life"],
        "signs": _migrate_counters(observed),
        "steady_sounds": signs.get("runs", {}),
        "unanswered": [
            {"at": signs[key], "sound": sound, "in_a_visit": bool(visit)}
            for key, sound in (("fall", "fall"), ("call", "help"))
            if signs[key]
        ],
        "calls": [at for at, sound in signs["cries"] if sound == "help"],
        "light": observed["light"],
        "co2": _migrate_co2(observed["co2"]),
    }


def _migrate_visit(visit: _Json, observed: _Json) -> _Json:
    door, readings = observed["door"], observed["co2"]["trend"]["values"]
    shut_in = door["on"] is False and visit["started"] <= door["off_at"] < visit["last_life"]
    return visit | {"shut_in": shut_in, "empty_ppm": min(readings, default=None)}


def _migrate_counters(observed: _Json) -> _Json:
    times = {name: observed["signs"][old] for name, old in _V1_SIGNS.items()}
    times |= {name: observed[sensor][edge] for (sensor, edge), name in _V1_EDGES.items()}
    for at, sound in observed["signs"]["cries"]:
        times[sound] = times["outcry"] = at
    traces = {name: {"at": at, "recent": 1, "lasting": 1} for name, at in times.items() if at}
    if "activity" in traces:
        traces["activity"]["repeated_at"] = times["activity"]
    return traces


def _migrate_co2(old: _Json) -> _Json:
    kept = {"trend": {"baseline": None} | old["trend"], "noise_ppm": old["noise_ppm"]}
    if learned := old["learned"]:
        row, column = divmod(learned.index(max(learned)), len(_V1_GAINS))
        gain, airing = (
            _V1_GAINS[column],
            min(VENTILATION_RATES, key=lambda a: abs(a - _V1_AIRINGS[row])),
        )
        kept["response"] = {
            "agreement": [gain * _V1_CO2_WORTH] * len(VENTILATION_RATES),
            "size": [_V1_CO2_WORTH] * len(VENTILATION_RATES),
            "airing": airing,
            "gain": max(gain, 4),
        }
    return kept
