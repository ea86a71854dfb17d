"""The no-visit clock. Only a visit by a person, a mode or a carer restarts it."""

from collections.abc import Set
from dataclasses import dataclass
from math import inf

from ..common.clock import NEVER, in_words
from ..common.observations import Mode, Sensor
from ..common.words import Phrase
from .detection import Context, Detection, Kind
from .limits import compute_limit

_MAX_GAP_COUNT = 200
_REASON = Phrase("Nobody has been in the room for {length}.")


@dataclass(slots=True)
class NoVisitClock:
    elapsed_s: float = 0.0
    """The time at home, with audio, since `restarted_at`."""
    restarted_at: float = NEVER
    out_since: float | None = None
    """When the person's entity reported them out, unless a visit has since contradicted it."""
    reported_home: bool | None = None
    gaps_s: tuple[float, ...] = ()
    next_due_at: float = inf
    _is_ordinary_gap: bool = False
    """Whether a visit restarted the clock, and it has run without stopping since."""
    _running_since: float | None = None
    _limit: tuple[tuple[float, ...] | None, float] = (None, inf)
    _modes: Set[Mode] = frozenset()

    def restart(self, now: float) -> None:
        self.elapsed_s, self.restarted_at, self._is_ordinary_gap = 0.0, now, False
        self._running_since = now

    def get_elapsed_s(self, now: float) -> float:
        return self.elapsed_s + (0 if self._running_since is None else now - self._running_since)

    def update(self, context: Context) -> list[Detection]:
        now, features, occupancy, _, config, _ = context
        if self._limit[0] is not self.gaps_s:  # cheaper than hashing them at each evaluation
            self._limit = self.gaps_s, compute_limit(self.gaps_s, config.no_visit_limit)
        limit_s = self._limit[1]
        # A mode also restarts the clock at the evaluation in which it ends.
        modes, self._modes = features.modes | self._modes, features.modes
        self.elapsed_s = self.get_elapsed_s(now)
        is_home = features.switches.get(Sensor.PERSON)
        # An entity that drops out and then repeats its value has reported nothing new.
        if is_home != self.reported_home and (is_home is not None or self.out_since is not None):
            self.reported_home, self.out_since = is_home, now if is_home is False else None
        visit = occupancy.last_visit
        if self.restarted_at == NEVER or Mode.AWAY in modes or (modes and self.elapsed_s < limit_s):
            self.restart(now)
        elif visit and visit.is_by_person and visit.last_activity_at > self.restarted_at:
            is_new_visit = self.restarted_at < visit.started_at
            if self._is_ordinary_gap and is_new_visit and self.elapsed_s < limit_s:
                self.gaps_s = (*self.gaps_s, round(self.elapsed_s, 0))[-_MAX_GAP_COUNT:]
            if self.out_since is not None and self.out_since < visit.started_at:
                self.out_since = None
            self.restart(visit.last_activity_at)
            self._is_ordinary_gap = True
        is_stopped = bool(features.outage.fault) or self.out_since is not None
        self._running_since = None if is_stopped else now
        self._is_ordinary_gap = self._is_ordinary_gap and not is_stopped
        self.next_due_at = now + limit_s - self.elapsed_s + 1
        if self.elapsed_s < limit_s:
            return []
        reason = _REASON.fill(length=in_words(self.elapsed_s))
        return [Detection(Kind.NO_VISIT, self.restarted_at, reason)]
