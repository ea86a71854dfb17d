"""Combine the entities of each sensor type, without those that are faulty."""

from dataclasses import dataclass, field
from enum import StrEnum

from ..common.clock import DAY, HOUR
from ..common.observations import PLAUSIBLE, Reading, Sensor

# An entity is stuck if its value has not changed for this duration and this many visits.
# A door may stay open indefinitely, so it has no limit.
_STUCK_LIMITS = {
    Sensor.CO2: (6 * HOUR, 3),
    Sensor.MOTION: (6 * HOUR, 4),
    Sensor.PRESENCE: (6 * HOUR, 3),
    Sensor.LIGHT: (2 * DAY, 8),
    Sensor.HUMIDITY: (2 * DAY, 8),
    Sensor.MOTION_ELSEWHERE: (2 * DAY, 8),
    Sensor.PERSON: (2 * DAY, 8),
    Sensor.TEMPERATURE: (3 * DAY, 8),
}


class SensorFault(StrEnum):
    UNAVAILABLE = "unavailable"
    OUT_OF_RANGE = "absurd"
    STUCK = "stuck"


@dataclass(slots=True)
class EntityState:
    value: float | None
    """The last valid value. It is kept through a fault, so a dropout is no change of level."""
    since: float
    fault: SensorFault | None = None
    visit_count: int = 0


@dataclass(slots=True)
class SensorRegistry:
    entities: dict[Sensor, dict[str, EntityState]] = field(default_factory=dict)
    restored: dict[Sensor, dict[str, EntityState]] = field(default_factory=dict)
    """From storage. An entity counts once it reports, since it may have been removed."""
    values: dict[Sensor, float | None] = field(default_factory=dict)
    """The last result of `combine_entities` for each sensor type."""

    def update(self, now: float, reading: Reading) -> bool:
        """Return whether the entity changed from off to on."""
        entities, value = self.entities.setdefault(reading.sensor, {}), reading.value
        if not (entity := entities.get(reading.entity)):
            stored = self.restored.get(reading.sensor, {})
            entity = stored.pop(reading.entity, None) or stored.pop("", EntityState(None, now))
            entities[reading.entity] = entity
        was_reporting = entity.fault is None or entity.fault is SensorFault.STUCK
        if value is None:
            entity.since = now if was_reporting else entity.since
            entity.fault = SensorFault.OUT_OF_RANGE if reading.absurd else SensorFault.UNAVAILABLE
            return False
        is_rising_edge = entity.value == 0 and value > 0 and was_reporting
        if value != entity.value or not was_reporting:
            entity.value, entity.since, entity.fault, entity.visit_count = value, now, None, 0
        return is_rising_edge

    def combine_entities(self, sensor: Sensor) -> float | None:
        """Return the maximum of switches, the sum of lights, or the mean of other levels."""
        entities, combined = self.entities[sensor].values(), None
        values = [state.value for state in entities if not state.fault and state.value is not None]
        if values and sensor is Sensor.LIGHT:
            combined = sum(state.value or 0 for state in entities)
        elif values:
            combined = sum(values) / len(values) if sensor in PLAUSIBLE else max(values)
        self.values[sensor] = combined
        return combined

    def disable_stuck_radars(self, on_since: float) -> bool:
        """A radar that is stuck on ends no visit, so it is judged by time and not by visits."""
        radars = self.entities.get(Sensor.PRESENCE, {}).values()
        stuck = [radar for radar in radars if radar.value and radar.since <= on_since]
        for radar in stuck:
            radar.fault = radar.fault or SensorFault.STUCK
        return bool(stuck)

    def count_visit(self, now: float) -> list[Sensor]:
        """Count a completed visit, and return the sensor types that are now stuck."""
        stuck = []
        for sensor, (max_duration_s, max_visit_count) in _STUCK_LIMITS.items():
            entities = self.entities.get(sensor, {}).values()
            for entity in entities:
                # One of several entities may be rarely used, and staying at home is no fault.
                is_unused = len(entities) > 1 and entity.value == 0
                if is_unused or entity.fault or (sensor is Sensor.PERSON and entity.value):
                    continue
                entity.visit_count += 1
                if entity.visit_count >= max_visit_count and now - entity.since >= max_duration_s:
                    entity.fault = SensorFault.STUCK
                    stuck.append(sensor)
        return stuck
