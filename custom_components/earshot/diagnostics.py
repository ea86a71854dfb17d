"""What helps with a bug report. It is chosen field by field, so no address or name gets in."""

from dataclasses import asdict
from typing import Any

from homeassistant.const import CONF_URL
from homeassistant.core import HomeAssistant

from .const import CONF_CAMERA, CONF_HEARTBEAT, CONF_MODEL
from .coordinator import RoomCoordinator
from .home.runtime import EarshotConfigEntry


async def async_get_config_entry_diagnostics(
    hass: HomeAssistant, entry: EarshotConfigEntry
) -> dict[str, Any]:
    model = entry.runtime_data.model
    return {
        "model": model and {"version": model.version, "runtime": model.runtime},
        "options": sorted(entry.options.keys() & {CONF_HEARTBEAT, CONF_MODEL}),
        "rooms": [_room(each) for each in entry.runtime_data.rooms.values()],
    }


def _room(coordinator: RoomCoordinator) -> dict[str, Any]:
    view, settings, journal = coordinator.view, coordinator.pipeline.settings, coordinator.journal
    faults = {faulty.sensor: faulty.fault for faulty in view.faulty_sensors}
    return {
        "source": coordinator.config.get(CONF_URL, CONF_CAMERA).partition(":")[0],
        "microphone": coordinator.status,
        "sensors": {sensor: faults.get(sensor) for sensor in coordinator.sensors},
        "contacts": len(settings.contacts),
        "speaker": settings.speaker,
        "fall_wait_s": settings.fall_wait_s,
        "modes": list(view.modes),
        "in_a_visit": view.occupied,
        "evidence": view.evidence,
        "calibration": view.calibration and asdict(view.calibration),
        "profile": {name: round(mean, 2) for name, (mean, _) in view.profile.items()},
        "limits_s": [view.silence_limit_s, view.stay_limit_s, view.no_visit_limit_s],
        "incidents": {kind: each.stage for kind, each in view.incidents.items()},
        "lessons": coordinator.lessons.in_use,
        "familiar_thuds": len(view.familiar_sounds),
        "journal": {"visits": len(journal.visits), "corrections": len(journal.corrections)},
    }
