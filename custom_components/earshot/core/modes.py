"""The modes that are on in a room."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .common.observations import Mode


class ActiveMode(NamedTuple):
    started_at: float
    ends_at: float
    by: str


@dataclass(slots=True)
class Modes:
    active: dict[Mode, ActiveMode] = field(default_factory=dict)

    def expire(self, now: float) -> bool:
        """Return whether any mode ended."""
        count = len(self.active)
        self.active = {mode: state for mode, state in self.active.items() if state.ends_at > now}
        return len(self.active) < count
