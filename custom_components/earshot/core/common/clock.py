"""Time in the core: seconds on a clock that cannot jump, always handed in by the caller.

A room's time starts as POSIX time and then only runs on. Dates come from adding an offset to it.
"""

from dataclasses import dataclass

from .words import Phrase

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MONTH = 30.4 * DAY
NEVER = 0.0
"""Earlier than anything that has happened, for a time that is only compared or subtracted.

A time whose absence means something, such as the end of an open visit, is None instead.
"""

_JITTER_S = 2
_LONGEST_DOWNTIME_S = 366 * DAY
# A larger change of the wall clock may be a mistake, so the journal follows only if it lasts.
_BELIEVED_BACK_S, _BELIEVED_FORWARD_S = HOUR, 7 * DAY
_PROVING_S = 6 * HOUR


@dataclass(slots=True)
class Clock:
    now: float = NEVER
    wall_offset: float = 0.0
    """To what the wall clock says at present, for showing times."""
    journal_offset: float = 0.0
    """To the date that is believed, for keeping them."""
    _monotonic_offset: float | None = None
    _jumped_at: float = NEVER

    def read(self, monotonic: float, wall: float, *, has_history: bool) -> float:
        """The room's time. Only across a restart must the wall clock say how long has passed."""
        if self._monotonic_offset is None:
            downtime = wall - self.journal_offset - self.now
            if self.now == NEVER or 0 <= downtime <= _BELIEVED_FORWARD_S:
                self.now += downtime
            elif 0 <= downtime <= _LONGEST_DOWNTIME_S:
                # Date the journal by so long a downtime, but do not let it end a mode.
                self.journal_offset += downtime
            self._monotonic_offset, self._jumped_at = self.now - monotonic, self.now
        self.now = max(self.now, monotonic + self._monotonic_offset)
        if abs(wall - self.now - self.wall_offset) > _JITTER_S:
            self.wall_offset, self._jumped_at = wall - self.now, self.now
        likely = -_BELIEVED_BACK_S < self.wall_offset - self.journal_offset < _BELIEVED_FORWARD_S
        if likely or not has_history or self.now - self._jumped_at > _PROVING_S:
            self.journal_offset = self.wall_offset
        return self.now

    def on_wall(self, moment: float) -> float:
        return NEVER if moment == NEVER else moment + self.wall_offset

    def in_journal(self, moment: float) -> float:
        return moment + self.journal_offset


def in_words(seconds: float) -> Phrase:
    if seconds >= 2 * HOUR:
        return Phrase("{n} hours", n=round(seconds / HOUR))
    if seconds >= 100:
        return Phrase("{n} minutes", n=round(seconds / MINUTE))
    return Phrase("{n} seconds", n=round(seconds))
