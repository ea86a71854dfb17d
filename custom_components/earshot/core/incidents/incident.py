"""One incident's state."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..common.clock import NEVER
from ..common.words import Phrase
from ..detection.detection import Kind, Stage


@dataclass(frozen=True, slots=True)
class Incident:
    id: str
    kind: Kind
    stage: Stage
    since: float
    reason: Phrase
    """As of `opened_at`."""
    opened_at: float
    """When it was last raised."""
    recovered_at: float | None = None
    """When recovery evidence was last found, since `opened_at`."""
    acknowledged_by: str | None = None
    acknowledged_at: float | None = None
    acknowledged_contact: str = ""
    attempt_index: int = 0
    next_call_at: float = NEVER
    deliveries: Mapping[str, bool | None] = field(default_factory=dict)
    """For each contact that was called, whether any message was sent. None while sending."""
    overdue: bool = False
    """The calls restarted because nobody arrived."""
    never_came: tuple[str, ...] = ()
    suppressed: bool = False
    """Set by a trial, on the copies that are published."""

    @property
    def acknowledged(self) -> bool:
        return self.acknowledged_at is not None

    @property
    def attended(self) -> bool:
        return self.recovered_at is not None

    @property
    def waiting_since(self) -> float:
        return self.opened_at if self.acknowledged_at is None else self.acknowledged_at

    @property
    def has_arrival(self) -> bool:
        return self.recovered_at is not None and self.recovered_at > self.waiting_since

    @property
    def called(self) -> list[str]:
        return list(self.deliveries)

    @property
    def reached(self) -> list[str]:
        return [contact for contact, delivered in self.deliveries.items() if delivered]

    @property
    def unreached(self) -> list[str]:
        return [contact for contact, delivered in self.deliveries.items() if delivered is False]
