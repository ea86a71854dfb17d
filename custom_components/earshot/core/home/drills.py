"""When a home is due a drill, since phones and people change."""

from collections.abc import Iterable

from ..common.clock import DAY
from ..detection.detection import Kind
from ..routine.incident_record import IncidentRecord
from ..routine.journal import Journal

_DUE_AFTER_S = 91 * DAY


def get_last_drill(journal: Journal) -> IncidentRecord | None:
    drills = (record for record in reversed(journal.incidents) if record.kind == Kind.DRILL)
    return next(drills, None)


def drill_is_due(journals: Iterable[Journal], set_up_at: float, now: float) -> bool:
    """The contacts are the home's, so a drill in any room will do."""
    drilled_at = (drill.raised_at for journal in journals if (drill := get_last_drill(journal)))
    return now - max([set_up_at, *drilled_at]) > _DUE_AFTER_S
