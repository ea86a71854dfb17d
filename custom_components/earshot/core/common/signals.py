"""Devices that say something outright: a cord or button, or another device's fall signal."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Self

from .clock import MINUTE

SWITCH_STATES = {
    **dict.fromkeys(["on", "open", "detected", "true", "1"], 1.0),
    **dict.fromkeys(["off", "closed", "clear", "false", "0"], 0.0),
}
# An event entity shows the time of its last event for ever, and an old one is no news.
_FRESH_S = 10 * MINUTE


class Signal(StrEnum):
    CALL = "call"
    FALL = "fall"
    FINE = "fine"
    """The person's own answer to a check-in."""


@dataclass(frozen=True, slots=True)
class Signalled:
    signal: Signal
    entity: str
    press: str
    """Empty while it is off. It differs from one press to the next, or is off between them."""

    @classmethod
    def of_state(cls, signal: Signal, entity: str, state: str, date: float) -> Self | None:
        """Interpret a binary sensor's or an event entity's state. None if it says nothing."""
        if (switch := SWITCH_STATES.get(state.strip().lower())) is not None:
            return cls(signal, entity, "on" if switch else "")
        with suppress(ValueError, OverflowError):
            if (at := datetime.fromisoformat(state.strip())).tzinfo:
                return cls(signal, entity, state if date - at.timestamp() < _FRESH_S else "")
        return None
