"""Download a period's replay file."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from aiohttp import web
from homeassistant.components.http import KEY_HASS_USER
from homeassistant.loader import async_get_loaded_integration

from ..const import DOMAIN
from ..core.common.words import Phrase
from ..core.diagnostics.replay_log import FORMAT, VERSION, Row
from ..core.routine.incident_record import Action, RecordStage
from ..core.routine.journal import Journal
from .period import Asked, PeriodView, RefusedError, saved_as


class ReplayView(PeriodView):
    url = "/api/earshot/replay/{room_id}"
    name = "api:earshot:replay"

    async def async_answer(self, request: web.Request, asked: Asked) -> web.Response:
        if not request[KEY_HASS_USER].is_admin:
            raise RefusedError(HTTPStatus.FORBIDDEN, Phrase("Only an administrator may do that."))
        hass, room, period = asked.hass, asked.room, asked.period
        head: Row = {
            "format": FORMAT,
            "version": VERSION,
            "earshot": str(async_get_loaded_integration(hass, DOMAIN).version),
            "time_zone": hass.config.time_zone,
            "from": period.start,
            "marks": [
                mark
                for mark in _get_marks(room.journal)
                if period.start <= mark["time"] < period.end
            ],
        }
        if not (body := await room.replay_files.async_download(head, period.start, period.end)):
            nothing = Phrase("Earshot has nothing from this period.")
            raise RefusedError(HTTPStatus.NOT_FOUND, nothing)
        headers = saved_as(f"earshot-replay-{period.first}-{period.last}.jsonl.gz")
        return web.Response(body=body, content_type="application/gzip", headers=headers)


def _get_marks(journal: Journal) -> Iterator[dict[str, Any]]:
    """Yield the latest verdict for each time that an incident was raised, with no name or note."""
    for record in journal.incidents:
        mark = {"kind": record.kind, "is": record.verdict}
        if record.is_missed_fall:
            yield {"time": record.started_at, "stage": RecordStage.MISSED, **mark}
        elif record.verdict:
            for entry in record.get_entries(Action.RAISED):
                yield {"time": entry.at, "stage": entry.stage, **mark}
