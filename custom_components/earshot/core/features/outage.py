"""The microphone's current fault, and the duration of the outage that it belongs to."""

from typing import NamedTuple

from ..common.clock import MINUTE, NEVER
from ..common.faults import Fault

_MIN_UPTIME_S = 2 * MINUTE  # faults that are closer together than this are one outage
SETTLING_S = 30


class AudioOutage(NamedTuple):
    fault: Fault | None = None
    changed_at: float = NEVER
    started_at: float = NEVER
    accumulated_s: float = 0.0
    """The time with a fault in this outage, up to `changed_at`."""
    settled_at: float = NEVER
    """Until then, silence after a fault is not evidence."""

    def set_fault(self, now: float, fault: Fault | None) -> "AudioOutage":
        if fault and not self.is_ongoing(now):
            return AudioOutage(fault, now, now, 0.0, self.settled_at)
        if self.fault and not fault:
            settled_at = now + min(now - self.changed_at, SETTLING_S)
            return AudioOutage(None, now, self.started_at, self.get_duration_s(now), settled_at)
        is_new_fault = fault and not self.fault
        return self._replace(fault=fault, changed_at=now if is_new_fault else self.changed_at)

    def is_ongoing(self, now: float) -> bool:
        return bool(self.fault) or now - self.changed_at < _MIN_UPTIME_S

    def get_duration_s(self, now: float) -> float:
        return self.accumulated_s + (now - self.changed_at if self.fault else 0)
