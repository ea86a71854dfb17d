"""Once a day, refit each room's model of its readings to the recorder's history."""

import logging
from datetime import datetime, timedelta
from operator import itemgetter

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.event import async_track_time_interval
from homeassistant.helpers.recorder import get_instance

from ..coordinator import RoomCoordinator
from ..core.common.clock import DAY
from ..core.common.observations import Reading, Sensor
from ..core.occupancy.calibration import calibrate
from ..core.occupancy.logistic import Logistic
from ..core.routine.journal import Coverage
from .runtime import Home

_LOGGER = logging.getLogger(__name__)
_CHECK_EVERY = timedelta(minutes=5)
_HISTORY = timedelta(days=10)
_MOST_ROWS = 100_000
_MODELLED = {Sensor.LIGHT, Sensor.CO2, Sensor.HUMIDITY}


@callback
def async_keep_calibrated(hass: HomeAssistant, home: Home) -> CALLBACK_TYPE:
    due_at: dict[str, float] = {}

    async def calibrate_next(now: datetime) -> None:
        """One room at a time, so that a care home's are spread over hours."""
        if "recorder" not in hass.config.components:
            return
        for coordinator in home.rooms.values():
            if (
                hass.loop.time() >= due_at.get(coordinator.id, 0)
                and _MODELLED & coordinator.sensors.keys()
            ):
                due_at[coordinator.id] = hass.loop.time() + DAY
                await _async_calibrate(hass, coordinator, now)
                return

    return async_track_time_interval(hass, calibrate_next, _CHECK_EVERY, cancel_on_shutdown=True)


async def _async_calibrate(
    hass: HomeAssistant, coordinator: RoomCoordinator, now: datetime
) -> None:
    readings: list[tuple[float, Reading]] = []
    for sensor in coordinator.sensors.keys() & {*_MODELLED, Sensor.MOTION}:
        for entity_id in coordinator.sensors[sensor]:
            state = hass.states.get(entity_id)
            unit = state.attributes.get(ATTR_UNIT_OF_MEASUREMENT) if state else None
            readings += await get_instance(hass).async_add_executor_job(
                _history, hass, entity_id, sensor, unit, now
            )
    span = (now - _HISTORY).timestamp(), now.timestamp()
    shipped = coordinator.pipeline.model.occupancy.readings
    current = coordinator.view.calibration or shipped
    records = coordinator.journal.visits_between(*span)
    visits = [(each.started_at, each.ended_at) for each in records if each.ordinary]
    doubtful = [(each.started_at, each.ended_at) for each in records if not each.ordinary]
    listening = [
        (at, end)
        for at, end, coverage in coordinator.journal.spans(*span)
        if coverage == Coverage.LISTENING
    ]

    def fit() -> Logistic | None:
        readings.sort(key=itemgetter(0))
        return calibrate(shipped, current, readings, visits, doubtful, listening)

    if better := await hass.async_add_executor_job(fit):
        coordinator.pipeline.calibrate(better)
        coordinator.log.begin(coordinator.now())
        _LOGGER.info("%s has a better fit to its sensors", coordinator.name)


def _history(
    hass: HomeAssistant, entity_id: str, sensor: Sensor, unit: str | None, now: datetime
) -> list[tuple[float, Reading]]:
    from homeassistant.components.recorder import history  # noqa: PLC0415 - it may not be installed

    found = history.state_changes_during_period(
        hass, now - _HISTORY, now, entity_id, no_attributes=True, limit=_MOST_ROWS
    ).get(entity_id, [])
    rows = [
        (s.last_changed_timestamp, Reading.of_state(sensor, s.state, unit, entity_id))
        for s in found
    ]
    # A sensor too chatty to read in full is unknown from there on, and not frozen.
    if len(rows) >= _MOST_ROWS:
        rows.append((rows[-1][0], Reading(sensor, None, entity=entity_id)))
    return rows
