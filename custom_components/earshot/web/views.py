"""A room as the card draws it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache, reduce
from typing import Any

from homeassistant.core import HomeAssistant

from ..const import DOMAIN
from ..coordinator import RoomCoordinator
from ..core.common.clock import MINUTE
from ..core.common.observations import Sensor
from ..core.common.sounds import CALLS_FOR_HELP
from ..core.common.words import Phrase
from ..core.detection.detection import COLLAPSE_KINDS, Kind, Stage
from ..core.home.drills import get_last_drill
from ..core.incidents.current_reason import get_current_reason
from ..core.incidents.incident import Incident
from ..core.routine.expectation import expectation
from ..rooms import device

_LEAD_UP_S = 2 * MINUTE
_MAX_ALARMING_SOUNDS = 4


def present(coordinator: RoomCoordinator) -> dict[str, Any]:
    view, journal = coordinator.view, coordinator.journal
    return {
        "id": coordinator.id,
        "device_id": coordinator.device_id,
        "name": coordinator.name,
        "status": coordinator.status,
        "fault": (fault := coordinator.fault) and fault.explanation.template,
        "has_speaker": coordinator.check_in is not None,
        "speaker_playing": coordinator.is_media_playing,
        "tel_uri": coordinator.tel_uri,
        "modes": dict(view.modes),
        "mode_owners": dict(view.mode_owners),
        "last_life": view.last_activity_at
        or (journal.last_visit.ended_at if journal.last_visit else None),
        "visit": view.visit_started_at
        and {
            "started": view.visit_started_at,
            "probability": round(view.probability, 2),
            "evidence": {name: round(each, 1) for name, each in view.evidence.items()},
        },
        "trial": (trial := view.trial)
        and {"started": trial.started_at, "ends": trial.ends_at, "over": trial.over},
        "rehearsal": (until := coordinator.rehearsal.until)
        and {"until": until, "sounds": sorted(coordinator.rehearsal.sounds)},
        "expect": _expect(coordinator.pipeline.settings.sensors),
        "incidents": [
            _serialize_panel(coordinator, panel) for panel in _group_panels(view.incidents.values())
        ],
        "thuds": [
            {
                "id": t.id,
                "sound": t.sound,
                "visits": t.visits,
                "marked": t.marked,
                "heard_at": t.heard_at,
            }
            for t in view.familiar_sounds
        ],
        "nobody_to_call": coordinator.directory.has_nobody,
        "automations": coordinator.directory.leaves_it_to_automations,
        "drill": (drill := get_last_drill(journal))
        and {"at": drill.raised_at, "outcome": drill.outcome and asdict(drill.outcome)},
        "personal": coordinator.pipeline.settings.personal_routine,
        "revision": journal.revision,
    }


def disabled(hass: HomeAssistant) -> list[dict[str, Any]]:
    """A room that is switched off must not simply drop out of the list."""
    return [
        {"id": key, "device_id": found.id, "name": device.async_name(hass, entry, room)}
        for entry in hass.config_entries.async_loaded_entries(DOMAIN)
        for key, room in entry.subentries.items()
        if key not in entry.runtime_data.rooms and (found := device.async_device(hass, entry, key))
        if found.disabled
    ]


@cache
def _expect(sensors: frozenset[Sensor]) -> dict[str, Any]:
    return asdict(expectation(sensors))


def _group_panels(incidents: Iterable[Incident]) -> list[list[Incident]]:
    """A fall and the calls for help after it share a panel. A `call` always has its own."""
    panels: dict[object, list[Incident]] = {}
    for incident in sorted(incidents, key=_get_sort_key):
        key: object = incident.id
        if incident.kind in COLLAPSE_KINDS and incident.kind is not Kind.CALL:
            key = incident.stage, incident.acknowledged_by, incident.suppressed
        panels.setdefault(key, []).append(incident)
    return list(panels.values())


def _is_pending_alert(incident: Incident) -> bool:
    """Whether it is the notice of a collapse during a pause, which escalates unless resolved."""
    is_notice = incident.stage is Stage.NOTICE and not incident.suppressed
    return is_notice and incident.kind in COLLAPSE_KINDS


def _get_sort_key(incident: Incident) -> tuple[bool, int]:
    is_minor = incident.stage is Stage.NOTICE and not _is_pending_alert(incident)
    return is_minor, list(Kind).index(incident.kind)


def _serialize_panel(coordinator: RoomCoordinator, together: list[Incident]) -> dict[str, Any]:
    directory, journal, now = coordinator.directory, coordinator.journal, coordinator.view.time
    # That someone was about before a newer collapse must not read as reassurance.
    urgent = [each for each in together if not each.attended] or together
    causes = [
        get_current_reason(
            each,
            coordinator.view.latest_reasons.get(each.kind),
            now,
            coordinator.fault_or_doubt,
            paused=coordinator.paused,
        )
        for each in urgent
    ]
    causes = [each for index, each in enumerate(causes) if each not in causes[:index]]
    incident, reached = together[0], dict.fromkeys(c for each in together for c in each.reached)
    unreached = dict.fromkeys(c for each in together for c in each.unreached if c not in reached)
    first = bisect_left(
        journal.sounds, incident.since - _LEAD_UP_S, key=lambda each: each.started_at
    )
    heard = journal.sounds[first:] if incident.kind in COLLAPSE_KINDS else []
    alarming = [each for each in heard if each.sound in CALLS_FOR_HELP]
    # One of every kind, so that no later sound crowds out what came before it.
    latest = {each.sound: each for each in heard}.values()
    shown = sorted({*alarming[:_MAX_ALARMING_SOUNDS], *latest})
    return {
        "id": incident.id,
        "ids": [member.id for member in together],
        "kind": incident.kind,
        "kinds": list(dict.fromkeys(member.kind for member in together)),
        "stage": incident.stage,
        "quiet": incident.suppressed,
        "pending": _is_pending_alert(incident),
        "cause": asdict(reduce(Phrase.then, causes)),
        "opened": incident.opened_at,
        "called": [directory.find(each).name for each in reached],
        "unreached": [directory.find(each).name for each in unreached],
        "never_came": list(dict.fromkeys(name for each in together for name in each.never_came)),
        "acknowledged_by": incident.acknowledged_by,
        "heard": [(at, sound) for at, _, sound in shown],
    }
