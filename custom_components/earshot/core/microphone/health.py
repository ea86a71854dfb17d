"""Tell a quiet room from a microphone that is dead, muted, clipping or out of step."""

from collections import deque
from math import inf
from typing import NamedTuple

import numpy as np

from ..common.audio import SAMPLE_RATE, Floats
from ..common.faults import Fault

_NOTHING_S = 10
_WINDOW_S = 30
# 44.1 kHz taken for 48, or one packet in five lost, still sounds right to the model.
_SLOWEST_PACE, _FASTEST_PACE = 0.75, 1.3
# Good audio soon cancels flawed audio, but a dead microphone's odd tick is too brief to.
_FLAWED_S, _MOST_FLAWED_S, _RECOVERY_RATE = 30, 35, 9
_FORGIVEN_AFTER_S = 30
_PROBATION_S = 5
# Scoring a chunk and handing it over takes milliseconds, unless the machine is the trouble.
_SLOW_CHUNK_S, _MOST_LATE_S = 0.15, 10
_REFRESH_S = 60
# The quietest room still moves a live 16-bit microphone by more than one step.
_FLAT = 1.5 / 32768
_RAIL, _CLIPPED_SHARE = 0.9, 0.1


def flaw_in(samples: Floats) -> Fault | None:
    lowest, highest = samples[samples.argmin()], samples[samples.argmax()]
    if highest - lowest < _FLAT:
        return Fault.MUTED
    if max(highest, -lowest) > _RAIL and np.mean(np.abs(samples) > _RAIL) > _CLIPPED_SHARE:
        return Fault.CLIPPING
    return None


class _Arrival(NamedTuple):
    time: float
    seconds: float
    late_s: float


class Health:
    """Judged by the audio that arrives, so it also notices a decoder that hangs."""

    def __init__(self, now: float) -> None:
        self._failure: Fault | None = None
        self._failed_lately: Fault | None = None
        self._since = self._refreshed_at = self._audio_at = now
        self._reconnected_at = -inf
        self._arrivals: deque[_Arrival] = deque()
        self._flaw: Fault | None = None
        self._flawed_s = self._behind_s = 0.0
        self._proven = False

    def audio(self, now: float, samples: int, flaw: Fault | None, late_s: float = 0) -> None:
        """`late_s` is how long ago the chunk was complete."""
        seconds = samples / SAMPLE_RATE
        if self._failure:
            # Forgive one gap. A source that keeps failing must first hold for a while.
            again = now - self._reconnected_at < _FORGIVEN_AFTER_S
            again |= self._failure is Fault.WRONG_RATE
            self._failed_lately, self._failure = self._failure if again else None, None
            self._since = self._reconnected_at = self._audio_at = self._refreshed_at = now
            self._behind_s = 0
        # Audio that is missing waits in a backlog only if this machine is what holds it up.
        missing_s, self._audio_at = now - self._audio_at - seconds, now
        self._behind_s += missing_s if late_s > _SLOW_CHUNK_S else min(missing_s, 0)
        self._behind_s = max(self._behind_s, 0)
        self._arrivals.append(_Arrival(now, seconds, late_s))
        while self._arrivals[0].time < now - _WINDOW_S:
            self._arrivals.popleft()
        self._flawed_s += seconds if flaw else -_RECOVERY_RATE * seconds
        self._flawed_s = min(max(self._flawed_s, 0), _MOST_FLAWED_S)
        self._flaw = flaw or self._flaw
        self._proven |= not flaw

    def failed(self, fault: Fault) -> None:
        self._failure = fault

    def fault(self, now: float) -> Fault | None:
        if self._failure:
            return self._failure
        probation_s = _WINDOW_S if self._failed_lately is Fault.WRONG_RATE else _PROBATION_S
        if self._failed_lately and now - self._reconnected_at < probation_s:
            return self._failed_lately
        if now - self._audio_at > _NOTHING_S:
            return Fault.STALLED
        if self._flawed_s >= _FLAWED_S:
            return self._flaw
        return self._pace(now) or (None if self._proven else Fault.CONNECTING)

    def wants_refreshing(self, now: float) -> bool:
        """Whether to hang up and connect again, which revives a source and drops any backlog."""
        due = now - self._refreshed_at >= _REFRESH_S and not self._failure
        unhealthy = due and self.fault(now) not in (None, Fault.CLIPPING, Fault.DROWNED)
        if wanted := bool(unhealthy or self._behind_s > _MOST_LATE_S):
            self._refreshed_at, self._behind_s = now, 0
        return wanted

    def _pace(self, now: float) -> Fault | None:
        arrivals, middle = self._arrivals, self._audio_at - _WINDOW_S / 2
        if arrivals and arrivals[-1].late_s > _MOST_LATE_S:
            return Fault.OVERLOADED
        if now - self._since < _WINDOW_S:
            return None
        earlier = sum(each.seconds for each in arrivals if each.time < middle)
        later = sum(each.seconds for each in arrivals) - earlier
        if earlier + later < _SLOWEST_PACE * _WINDOW_S:
            overloaded = sum(each.late_s for each in arrivals) > _SLOW_CHUNK_S * len(arrivals)
            return Fault.OVERLOADED if overloaded else Fault.SLOW
        # Both halves, since a healthy source may begin with a burst.
        return Fault.WRONG_RATE if min(earlier, later) > _FASTEST_PACE * _WINDOW_S / 2 else None
