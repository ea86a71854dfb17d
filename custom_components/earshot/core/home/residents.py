"""Which rooms belong to the same resident. This is configured, and never inferred."""

from collections.abc import Set
from dataclasses import dataclass


@dataclass(frozen=True)
class RoomAssignment:
    person_ids: Set[str]
    """The person entities that the room's configuration names."""
    shared: bool

    @property
    def resident_id(self) -> str | None:
        """None unless the room names exactly one person and is not shared."""
        if self.shared or len(self.person_ids) != 1:
            return None
        return next(iter(self.person_ids))


def has_same_resident(first: RoomAssignment, second: RoomAssignment) -> bool:
    return first.resident_id is not None and first.resident_id == second.resident_id


def may_end_away(visited: RoomAssignment, other: RoomAssignment) -> bool:
    """Whether a visit in `visited` may end an Away that was set for both rooms together.

    Ending Away only re-enables an alert, so the rooms need not name a resident.
    """
    if visited.shared or other.shared:
        return False
    return not (visited.person_ids and other.person_ids) or visited.person_ids == other.person_ids
