"""Keep a room's Repairs items, and the log, in step with its microphone and sensors."""

import logging
from collections.abc import Iterator
from datetime import timedelta

from homeassistant.const import STATE_ON, STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant, State, callback
from homeassistant.util import dt as dt_util

from .. import issues
from ..core.common.clock import HOUR
from ..core.common.faults import Fault
from ..core.common.words import Phrase
from ..core.detection.detection import Kind
from ..core.features.sensors import SensorFault
from ..core.pipeline import RoomPipeline

_LOGGER = logging.getLogger(__name__)
_PATIENCE_S = HOUR
_STOPPED = timedelta(hours=6)
# A network outage gives these in every room at once, and mends itself. The notice says enough.
_PASSING = {
    Fault.CONNECTING,
    Fault.UNREACHABLE,
    Fault.NOTHING_SENT,
    Fault.STALLED,
    Fault.DISCONNECTED,
    Fault.CAMERA_UNAVAILABLE,
    Fault.NO_MODEL,  # which has an item of its own
}
_WORDS = {
    SensorFault.UNAVAILABLE: Phrase("{sensor} is unavailable."),
    SensorFault.OUT_OF_RANGE: Phrase("{sensor} gives a value that cannot be right."),
    SensorFault.STUCK: Phrase("{sensor} has not changed through several visits."),
}
_UNMUTE = Phrase("Check the mute switch on the device, and its Mute switch in Home Assistant.")


def _describe_fault(fault: Fault) -> Phrase:
    return fault.explanation.then(_UNMUTE) if fault is Fault.MUTED else fault.explanation


def has_stopped(state: State, patience: timedelta) -> bool:
    """A sensor that only repeats its value still reports."""
    return dt_util.utcnow() - state.last_reported > patience


class RoomRepairs:
    def __init__(
        self, hass: HomeAssistant, room_id: str, name: str, room: RoomPipeline, signals: list[str]
    ) -> None:
        self._hass, self._id, self._name, self._room = hass, room_id, name, room
        self._reported: dict[str, str] = {}
        self._deaf, self._signals, self._started_at = False, signals, dt_util.utcnow()

    def sensor_troubles(self, lasted_s: float = 0) -> dict[str, SensorFault]:
        """By entity, of those that have gone on for so long."""
        sensors = self._room.view.faulty_sensors
        return {s.entity: s.fault for s in sensors if s.entity and s.duration_s >= lasted_s}

    def _complaint(self, entity: str, trouble: SensorFault) -> Phrase:
        state = self._hass.states.get(entity)
        if trouble is SensorFault.STUCK and state and has_stopped(state, _STOPPED):
            return Phrase("{sensor} has not reported through several visits.", sensor=entity)
        return _WORDS[trouble].fill(sensor=entity)

    def _signal_complaints(self) -> Iterator[Phrase]:
        """A cord that is gone, or that stays pulled, could call nobody."""
        for entity in self._signals:
            state = self._hass.states.get(entity)
            lasted = dt_util.utcnow() - (state.last_changed if state else self._started_at)
            if lasted.total_seconds() < _PATIENCE_S:
                continue
            if not state or state.state == STATE_UNAVAILABLE:
                yield _WORDS[SensorFault.UNAVAILABLE].fill(sensor=entity)
            elif state.state == STATE_ON:
                yield Phrase("{sensor} has stayed on, so it cannot signal again.", sensor=entity)

    @callback
    def async_report(self, fault: Fault | None) -> None:
        words, lasting = self._room.settings.words, Kind.CANNOT_HEAR in self._room.view.incidents
        if lasting != self._deaf:
            self._deaf = lasting
            _LOGGER.info(
                "%s %s", self._name, f"cannot hear ({fault})" if lasting else "hears again"
            )
        # It stays while the fault does, even if someone has dismissed the notice.
        lasting |= bool(self._reported.get(issues.BAD_MICROPHONE))
        is_fixable = lasting and fault not in _PASSING
        fixable = _describe_fault(fault).say(words) if fault and is_fixable else ""
        sensors = self.sensor_troubles(_PATIENCE_S).items()
        complaints = [
            *(self._complaint(*each) for each in sensors),
            *self._signal_complaints(),
        ]
        dropped = " ".join(each.say(words) for each in complaints)
        for key, cause in (issues.BAD_MICROPHONE, fixable), (issues.BAD_SENSORS, dropped):
            if self._reported.get(key) != cause:
                self._reported[key] = cause
                issues.async_report(
                    self._hass, key, bool(cause), self._id, room=self._name, cause=cause
                )
