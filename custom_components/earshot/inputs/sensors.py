"""Convert the states of a room's sensor entities to `Reading` observations."""

from collections.abc import Callable, Container, Mapping, Sequence
from datetime import timedelta
from math import inf
from typing import Any

from homeassistant.const import ATTR_UNIT_OF_MEASUREMENT
from homeassistant.core import (
    CALLBACK_TYPE,
    Event,
    EventStateChangedData,
    EventStateReportedData,
    HomeAssistant,
    callback,
)
from homeassistant.helpers.event import (
    async_track_state_change_event,
    async_track_state_report_event,
)

from ..core.common.observations import Reading, Sensor
from ..rooms.repairs import has_stopped

_CO2_MAX_AGE = timedelta(minutes=20)
# Slightly under a minute, so that jitter drops no report of a sensor with a 60 s interval.
_MIN_REPORT_INTERVAL_S = 55


class SensorInput:
    def __init__(
        self,
        hass: HomeAssistant,
        config: Mapping[str, Any],
        on_readings: Callable[[Sequence[Reading]], None],
    ) -> None:
        self._hass, self._on_readings = hass, on_readings
        self.entities_by_sensor: dict[Sensor, list[str]] = {
            sensor: config[sensor] for sensor in Sensor if config.get(sensor)
        }
        self.entity_ids = {
            entity_id for entity_ids in self.entities_by_sensor.values() for entity_id in entity_ids
        }
        self._light_suppressed = False
        self._reported_at: dict[str, float] = {}

    @callback
    def async_subscribe(self) -> list[CALLBACK_TYPE]:
        co2_entity_ids = self.entities_by_sensor.get(Sensor.CO2, ())
        return [
            async_track_state_change_event(self._hass, self.entity_ids, self._handle_change),
            async_track_state_report_event(self._hass, co2_entity_ids, self._handle_report),
        ]

    @callback
    def async_suppress_light(self, suppressed: bool) -> None:
        """Ignore light sensors while a check-in flashes the lights, then read them again."""
        self._light_suppressed = suppressed
        if not suppressed:
            self._on_readings(self._read_entities(self.entities_by_sensor.get(Sensor.LIGHT, ())))

    def get_readings(self) -> list[Reading]:
        return self._read_entities(self.entity_ids)

    def get_initial_readings(self) -> list[Reading]:
        """Include `None` for each unconfigured sensor, which clears any restored value."""
        unconfigured = [sensor for sensor in Sensor if sensor not in self.entities_by_sensor]
        return [*(Reading(sensor, None) for sensor in unconfigured), *self.get_readings()]

    @callback
    def _handle_change(self, event: Event[EventStateChangedData]) -> None:
        self._on_readings(self._read_entities({event.data["entity_id"]}))

    @callback
    def _handle_report(self, event: Event[EventStateReportedData]) -> None:
        """Forward an unchanged value: steady CO2 is evidence, and a stalled sensor is not."""
        entity_id, now = event.data["entity_id"], self._hass.loop.time()
        if now - self._reported_at.get(entity_id, -inf) >= _MIN_REPORT_INTERVAL_S:
            self._reported_at[entity_id] = now
            self._on_readings(self._read_entities({entity_id}))

    def _read_entities(self, selected_ids: Container[str]) -> list[Reading]:
        return [
            reading
            for sensor, entity_ids in self.entities_by_sensor.items()
            for entity_id in entity_ids
            if entity_id in selected_ids and (reading := self._read_entity(sensor, entity_id))
        ]

    def _read_entity(self, sensor: Sensor, entity_id: str) -> Reading | None:
        if sensor is Sensor.LIGHT and self._light_suppressed:
            return None
        if not (state := self._hass.states.get(entity_id)):
            return Reading.of_state(sensor, "", None, entity_id)
        if sensor is Sensor.CO2 and has_stopped(state, _CO2_MAX_AGE):
            return None
        unit = state.attributes.get(ATTR_UNIT_OF_MEASUREMENT)
        return Reading.of_state(sensor, state.state, unit, entity_id)
