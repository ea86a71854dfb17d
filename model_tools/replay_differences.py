"""How a replay's decisions differ from those that the home made."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from earshot_core.common.clock import MINUTE
from earshot_core.detection.detection import COLLAPSE_KINDS
from earshot_core.incidents.events import EventType
from earshot_core.routine.incident_record import RecordStage

from .replay_file import Decision, Mark

_SAME_MATTER_S = 30 * MINUTE
_SAME_TIME_S = 1
_RAISED = EventType.ALERT, EventType.NOTICE


class Difference(NamedTuple):
    event: str
    kind: str | None
    home: float | None
    replay: float | None
    """When each decided so, or None if it did not."""
    mark: str | None = None

    @property
    def time(self) -> float:
        return self.home or self.replay or 0


def differences(
    recorded: Sequence[Decision], replayed: Sequence[Decision], marks: Sequence[Mark]
) -> list[Difference]:
    same = set(recorded) & set(replayed)
    spare, found = [each for each in replayed if each not in same], []
    for time, event, kind in (each for each in recorded if each not in same):
        alike = [
            e for e in spare if e[1:] == (event, kind) and abs(e.time - time) <= _SAME_MATTER_S
        ]
        if nearest := min(alike, key=lambda each: abs(each.time - time), default=None):
            spare.remove(nearest)
        about = (m for m in marks if m.kind == kind and abs(m.time - time) < _SAME_TIME_S)
        mark = next((each.verdict for each in about if event in _RAISED), None)
        found.append(Difference(event, kind, time, nearest.time if nearest else None, mark))
    found += [Difference(event, kind, None, time) for time, event, kind in spare]
    return sorted([*found, *_missed_falls(replayed, marks)], key=lambda each: each.time)


def _missed_falls(replayed: Sequence[Decision], marks: Sequence[Mark]) -> Iterator[Difference]:
    """With the alert that the replay raises within half an hour, if it does."""
    alerts = [
        each.time for each in replayed if each.event in _RAISED and each.kind in COLLAPSE_KINDS
    ]
    for fall in (each for each in marks if each.stage == RecordStage.MISSED):
        caught = next((at for at in alerts if 0 <= at - fall.time <= _SAME_MATTER_S), None)
        yield Difference(RecordStage.MISSED, fall.kind, fall.time, caught, fall.verdict)
