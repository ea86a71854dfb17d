"""What the user has chosen for a room."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, tzinfo

from .observations import Sensor
from .words import Catalogue


@dataclass(frozen=True)
class Settings:
    speaker: bool = False
    contacts: tuple[str, ...] = ()
    hours: Mapping[str, tuple[time, time]] = field(default_factory=dict)
    """From when until when a contact is on call each day. The others always are."""
    expect_visits: bool = True
    fall_wait_s: float | None = None
    """Without it, the judgement decides how long to wait."""
    zone: tzinfo = UTC
    words: Catalogue = field(default_factory=dict)
    personal_routine: bool = True
    sensors: frozenset[Sensor] = frozenset()
    contact_names: Mapping[str, str] = field(default_factory=dict)

    def roster(self, date: float) -> tuple[str, ...]:
        """One round of calls. The rest are called too, once those on call have had two turns."""
        clock = datetime.fromtimestamp(date, self.zone).time()
        off = tuple(
            c for c in self.contacts if c in self.hours and not _within(clock, *self.hours[c])
        )
        on = tuple(each for each in self.contacts if each not in off)
        return (*on, *on, *off) if off else on


def _within(clock: time, start: time, end: time) -> bool:
    return start <= clock < end if start < end else not end <= clock < start
