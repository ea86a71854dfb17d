"""Convert the states of cords, buttons and fall sensors to `Signalled` observations."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from homeassistant.core import (
    CALLBACK_TYPE,
    Event,
    EventStateChangedData,
    HomeAssistant,
    State,
    callback,
)
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.util import dt as dt_util

from ..core.common.signals import Signal, Signalled


class SignalInput:
    def __init__(
        self,
        hass: HomeAssistant,
        config: Mapping[str, Any],
        on_signals: Callable[[Sequence[Signalled]], None],
    ) -> None:
        self._hass, self._on_signals = hass, on_signals
        self._signals_by_entity: dict[str, list[Signal]] = {}
        for signal in Signal:
            for entity_id in config.get(signal, ()):
                self._signals_by_entity.setdefault(entity_id, []).append(signal)
        self.entity_ids = list(self._signals_by_entity)

    @callback
    def async_subscribe(self) -> CALLBACK_TYPE:
        return async_track_state_change_event(self._hass, self.entity_ids, self._handle_change)

    def get_signals(self) -> list[Signalled]:
        states = map(self._hass.states.get, self.entity_ids)
        return [signalled for state in states if state for signalled in self._parse_state(state)]

    @callback
    def _handle_change(self, event: Event[EventStateChangedData]) -> None:
        if (state := event.data["new_state"]) and (signals := self._parse_state(state)):
            self._on_signals(signals)

    def _parse_state(self, state: State) -> list[Signalled]:
        timestamp = dt_util.utcnow().timestamp()
        return [
            signalled
            for signal in self._signals_by_entity[state.entity_id]
            if (signalled := Signalled.of_state(signal, state.entity_id, state.state, timestamp))
        ]
