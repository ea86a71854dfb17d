"""The values that the occupancy stage returns."""

from collections.abc import Mapping
from typing import NamedTuple

from ..common.clock import MINUTE, NEVER

_MAX_ALERT_TO_EXIT_S = 20 * MINUTE


class Visit(NamedTuple):
    started_at: float
    last_activity_at: float
    ended_at: float | None = None
    is_heard: bool = False
    """False while only sensors, or sounds that carry from the hall, suggest someone."""
    is_confirmed: bool = False
    """There is too much evidence for it to have come from the hall."""
    is_by_person: bool = False
    """It is confirmed, with sounds that a pet does not make."""
    is_shut_in: bool = False
    """The door shut, there was activity behind it, and it has not opened."""
    is_exit_sensed: bool = False
    confirmed_well_at: float = NEVER
    alerted_at: float | None = None
    exclude_from_training: bool = False
    empty_ppm: float | None = None
    """The CO2 level before the visit."""
    earlier_stay_s: float = 0.0
    """How long the visits that it directly follows lasted. A sensor's error may have split them."""

    @property
    def is_ordinary(self) -> bool:
        """Whether adaptation may learn from it. No alert depends on this.

        A visit with an alert is ordinary if the person left unaided soon afterwards. Otherwise a
        quiet person or a mislabelled shower would alert daily and never be learned.
        """
        if not self.is_confirmed or self.exclude_from_training:
            return False
        if self.alerted_at is None:
            return True
        return 0 < (self.ended_at or NEVER) - self.alerted_at < _MAX_ALERT_TO_EXIT_S


class Occupancy(NamedTuple):
    last_visit: Visit | None = None
    """Open or ended."""
    empty_since: float = NEVER
    """No event before this time belongs to a new visit."""
    last_activity_at: float = NEVER
    """The last activity within any visit."""
    probability: float = 0.0
    contributions: Mapping[str, float] = {}
    """What each feature adds to the log-odds."""

    @property
    def open_visit(self) -> Visit | None:
        return self.last_visit if self.last_visit and self.last_visit.ended_at is None else None
