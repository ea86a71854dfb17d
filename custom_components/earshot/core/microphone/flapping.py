"""Show a microphone that keeps failing as failed, since each change is a row in the recorder."""

from math import inf

from ..common.clock import HOUR, MINUTE
from ..common.faults import Fault

_CHANGES, _ANOTHER_EVERY_S = 100, HOUR
_STEADY_S = 30 * MINUTE


class ShownFault:
    """Each change is shown at once until there have been too many. A failure always is."""

    def __init__(self, now: float) -> None:
        self._shown: Fault | None = None
        self._changes_left, self._asked_at, self._failed_at = float(_CHANGES), now, -inf
        self._changed_at = now

    def of(self, fault: Fault | None, now: float) -> Fault | None:
        earned, self._asked_at = (now - self._asked_at) / _ANOTHER_EVERY_S, now
        self._changes_left = min(self._changes_left + earned, _CHANGES)
        if fault:
            self._failed_at = now
        settled = now - (self._changed_at if fault else self._failed_at) >= _STEADY_S
        if fault is not self._shown and (self._changes_left >= 1 or settled or not self._shown):
            self._shown, self._changed_at = fault, now
            self._changes_left = max(self._changes_left - 1, 0)
        return self._shown
