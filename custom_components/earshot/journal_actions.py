"""The actions with which a carer marks an incident, adds a note or reports a missed fall."""

from datetime import timedelta
from typing import Any

from homeassistant.util import dt as dt_util

from .access import refuse
from .coordinator import RoomCoordinator
from .core.journal_writer import get_unlearn_period
from .core.routine.incident_record import Verdict
from .core.routine.journal import KEPT_DAYS

# The clock of the device on which the time was entered may be ahead.
_MAX_CLOCK_SKEW = timedelta(seconds=60)


async def async_mark_incident(room: RoomCoordinator, who: str, data: dict[str, Any]) -> None:
    """Without `incident` in `data`, mark the latest alert."""
    if "incident" in data:
        record = room.journal.find_incident(data["incident"])
    else:
        alerts = (record for record in reversed(room.journal.incidents) if record.accepts_verdict)
        record = next(alerts, None)
    if not record:
        raise refuse("no_such_incident")
    verdict = Verdict(data["verdict"]) if "verdict" in data else None
    room.pipeline.journal_writer.mark_incident(
        dt_util.utcnow().timestamp(), record.id, who, verdict, data.get("note", "").strip()
    )
    if verdict is Verdict.REAL:
        room.async_submit_observation(get_unlearn_period(record))
    await room.async_revised()


async def async_report_missed_fall(room: RoomCoordinator, who: str, data: dict[str, Any]) -> None:
    now, fell_at = dt_util.utcnow(), dt_util.as_utc(data["time"])
    if not -_MAX_CLOCK_SKEW <= now - fell_at <= timedelta(days=KEPT_DAYS):
        raise refuse("not_lately", days=str(KEPT_DAYS))
    record = room.pipeline.journal_writer.report_missed_fall(
        now.timestamp(), fell_at.timestamp(), who, data["note"].strip()
    )
    room.async_submit_observation(get_unlearn_period(record))
    await room.async_revised()
