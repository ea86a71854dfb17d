"""What a room hears and believes, and the person's routine."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from homeassistant.components.sensor import (
    SensorDeviceClass,
    SensorEntity,
    SensorEntityDescription,
    SensorStateClass,
)
from homeassistant.const import PERCENTAGE, EntityCategory, UnitOfTime
from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback
from homeassistant.util import dt as dt_util

from .const import DOMAIN
from .coordinator import RoomCoordinator
from .core.common.clock import HOUR, MINUTE
from .core.common.faults import Fault
from .core.common.sounds import Sound
from .core.routine.habits import LEARNING_DAYS
from .core.routine.journal import Activity
from .entity import RateLimit, RoomStateEntity, async_add_to_rooms
from .home.runtime import EarshotConfigEntry

PARALLEL_UPDATES = 0


@dataclass(frozen=True, kw_only=True)
class Description(SensorEntityDescription):
    value: Callable[[RoomCoordinator], str | float | datetime | None]
    attributes: Callable[[RoomCoordinator], dict[str, Any]] = lambda _: {}
    available: Callable[[RoomCoordinator], bool] = lambda _: True
    rate_limit: RateLimit | None = None


def _evidence(coordinator: RoomCoordinator) -> dict[str, Any]:
    weighed = coordinator.view.evidence
    return {"evidence": {name: round(log_odds, 1) for name, log_odds in weighed.items()}}


def _current_sound(coordinator: RoomCoordinator) -> str:
    """The latest to start, so that a fan does not hide what happens over it."""
    sounds = coordinator.view.sounds
    return sounds[-1].value if sounds else "quiet"


def _time(at: float | None) -> datetime | None:
    return dt_util.utc_from_timestamp(at) if at else None


def _limits(coordinator: RoomCoordinator) -> dict[str, Any]:
    view = coordinator.view
    return {
        "silence_limit_minutes": round(view.silence_limit_s / MINUTE),
        "stay_limit_minutes": round(view.stay_limit_s / MINUTE),
        "no_visit_limit_hours": round(view.no_visit_limit_s / HOUR),
    }


def _microphone_details(coordinator: RoomCoordinator) -> dict[str, Any]:
    return {
        "reason": (fault := coordinator.fault_or_doubt)
        and fault.explanation.say(coordinator.pipeline.settings.words),
        "speaker_playing": coordinator.is_media_playing,
        "model_version": coordinator.model and coordinator.model.version,
        "runtime": coordinator.model and coordinator.model.runtime,
    }


def _calibration(coordinator: RoomCoordinator) -> dict[str, Any]:
    own = coordinator.view.calibration
    model = own or coordinator.pipeline.model.occupancy.readings
    weights = {
        name: round(each, 2) for name, each in ({"bias": model.bias} | model.weights).items()
    }
    return {
        "left_out": coordinator.repairs.sensor_troubles(),
        "calibrated": bool(own),
        "weights": weights,
    }


def _last_visit(coordinator: RoomCoordinator) -> dict[str, Any]:
    visit = coordinator.journal.last_visit
    return {"started": _time(visit.started_at) if visit else None}


def _rounded(amount: float | None, unit: float = 1) -> float | None:
    return amount if amount is None or isinstance(amount, int) else round(amount / unit, 1)


def _habit(key: str, name: str, unit: float = 1, **description: Any) -> Description:
    """`name` is a field of both `RoutineStatus` and `Usual`."""
    defaults: dict[str, Any] = {
        "state_class": SensorStateClass.MEASUREMENT,
        "suggested_display_precision": 0,
    }
    return Description(
        key=key,
        value=lambda coordinator: _rounded(getattr(coordinator.routine_status, name), unit),
        attributes=lambda coordinator: {
            "usual": _rounded(getattr(coordinator.routine_status.usual, name), unit)
        },
        **defaults | description,
    )


_LASTING = {"device_class": SensorDeviceClass.DURATION, "suggested_display_precision": 1}
_ROUTINE = (
    _habit("visits_today", "visits", state_class=SensorStateClass.TOTAL_INCREASING),
    _habit("night_visits", "night_visits"),
    _habit(
        "visit_length", "visit_s", MINUTE, native_unit_of_measurement=UnitOfTime.MINUTES, **_LASTING
    ),
    _habit(
        "longest_gap",
        "longest_gap_s",
        HOUR,
        native_unit_of_measurement=UnitOfTime.HOURS,
        **_LASTING,
    ),
    _habit("washes_this_week", "washes_a_week"),
    Description(
        key="routine_learned",
        native_unit_of_measurement=PERCENTAGE,
        entity_category=EntityCategory.DIAGNOSTIC,
        value=lambda coordinator: round(
            100 * coordinator.routine_status.usual.days_learned / LEARNING_DAYS
        ),
    ),
)

_SENSORS = (
    Description(
        key="activity",
        device_class=SensorDeviceClass.ENUM,
        options=[activity.value for activity in Activity],
        value=lambda coordinator: (
            str(visit.activity) if (visit := coordinator.journal.last_visit) else None
        ),
        attributes=_last_visit,
    ),
    Description(
        key="sensor_problems",
        entity_category=EntityCategory.DIAGNOSTIC,
        value=lambda coordinator: len(coordinator.repairs.sensor_troubles()),
        attributes=_calibration,
    ),
    Description(
        key="occupancy_probability",
        native_unit_of_measurement=PERCENTAGE,
        value=lambda coordinator: round(100 * coordinator.view.probability),
        attributes=_evidence,
        rate_limit=RateLimit(100, 240),
        available=lambda coordinator: coordinator.hearing or coordinator.view.occupied,
    ),
    Description(
        key="current_sound",
        device_class=SensorDeviceClass.ENUM,
        options=["quiet", *(sound.value for sound in Sound)],
        value=_current_sound,
        rate_limit=RateLimit(150, 360),
        available=lambda coordinator: coordinator.hearing,
    ),
    Description(
        key="last_sign_of_life",
        device_class=SensorDeviceClass.TIMESTAMP,
        value=lambda coordinator: _time(coordinator.view.last_activity_at),
        rate_limit=RateLimit(80, 200),
        attributes=_limits,
    ),
    Description(
        key="microphone",
        device_class=SensorDeviceClass.ENUM,
        options=["listening", "paused", *(fault.value for fault in Fault)],
        value=lambda coordinator: coordinator.status,
        attributes=_microphone_details,
    ),
    Description(
        key="lessons",
        entity_category=EntityCategory.DIAGNOSTIC,
        value=lambda coordinator: len(coordinator.lessons.in_use),
        attributes=lambda coordinator: {
            "taught": coordinator.lessons.in_use,
            "teach_again": coordinator.lessons.to_teach_again,
            "familiar_thuds": [each.id for each in coordinator.view.familiar_sounds],
        },
    ),
)


async def async_setup_entry(
    hass: HomeAssistant, entry: EarshotConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    def sensors(coordinator: RoomCoordinator) -> list[RoomSensor]:
        routine = _ROUTINE if coordinator.pipeline.settings.personal_routine else ()
        return [RoomSensor(coordinator, each) for each in (*_SENSORS, *routine)]

    async_add_to_rooms(entry, add, sensors)
    # A room that has become shared would keep these for ever, as unavailable.
    registry = er.async_get(hass)
    for room in entry.runtime_data.rooms.values():
        if room.pipeline.settings.personal_routine:
            continue
        for each in _ROUTINE:
            if entity_id := registry.async_get_entity_id("sensor", DOMAIN, f"{room.id}_{each.key}"):
                registry.async_remove(entity_id)


class RoomSensor(RoomStateEntity, SensorEntity):
    entity_description: Description

    def __init__(self, coordinator: RoomCoordinator, description: Description) -> None:
        super().__init__(coordinator, description)
        self.rate_limit = description.rate_limit and replace(description.rate_limit)

    def showing(self) -> object:
        return self.native_value, self.extra_state_attributes

    @property
    def available(self) -> bool:
        return self.entity_description.available(self.coordinator)

    @property
    def native_value(self) -> str | float | datetime | None:
        return self.entity_description.value(self.coordinator)

    @property
    def extra_state_attributes(self) -> dict[str, Any]:
        return self.entity_description.attributes(self.coordinator)
