"""Find the brief sounds that stand out from the background and get no name."""

from dataclasses import dataclass
from math import exp

_NAMING_S = 0.6  # the model names a sound a moment after it
_LONGEST_S = 2.9  # in a little more, a steady sound becomes the background
_SURE_DB = 20


@dataclass(slots=True)
class Burst:
    start: float
    end: float
    excess_db: float
    unbroken_since: float
    named: bool = False

    @property
    def score(self) -> float:
        """From 0.2 to 0.7, since it is always weak evidence."""
        return 0.7 - 0.5 * exp(-self.excess_db / _SURE_DB)


class Unnamed:
    def __init__(self) -> None:
        self.burst: Burst | None = None

    def follow(self, start: float, end: float, excess_db: float, *, named: bool) -> None:
        """Take one step."""
        if excess_db > 0:
            self.burst = burst = self.burst or Burst(start, end, excess_db, start)
            if start > burst.end:
                burst.unbroken_since = start
            burst.end, burst.excess_db = end, max(burst.excess_db, excess_db)
        if self.burst:
            self.burst.named |= named

    def is_over(self, now: float) -> bool:
        """A long run of brief sounds, such as shuffling, is reported in parts."""
        if not (burst := self.burst) or now <= burst.end:
            return False
        return now - burst.end >= _NAMING_S or burst.end - burst.start > _LONGEST_S

    def finish(self) -> Burst | None:
        """End the burst. Return it if it was brief and nameless."""
        burst, self.burst = self.burst, None
        brief = burst and burst.end - burst.unbroken_since <= _LONGEST_S
        return burst if burst and brief and not burst.named else None
