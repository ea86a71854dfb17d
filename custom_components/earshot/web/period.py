"""What the report and the replay file have in common: a room, a period and a reader."""

from dataclasses import dataclass
from datetime import date, timedelta
from http import HTTPStatus

from aiohttp import web
from homeassistant.components.http import KEY_HASS, HomeAssistantView
from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from ..coordinator import RoomCoordinator
from ..core.common.words import Catalogue, Phrase, load_catalogue, spoken
from ..core.routine.days import date_of, start_of
from ..core.routine.journal import KEPT_DAYS
from ..home.runtime import async_rooms
from .pages import HEADERS, PAGES

_USUAL_PERIOD = timedelta(days=27)


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    start: float
    end: float


@dataclass(frozen=True)
class Asked:
    hass: HomeAssistant
    room: RoomCoordinator
    period: Period
    language: str
    words: Catalogue


class RefusedError(Exception):
    def __init__(self, status: HTTPStatus, why: Phrase) -> None:
        self.status, self.why = status, why


class PeriodView(HomeAssistantView):
    """People open these addresses in a browser, so a refusal is a page in their language."""

    async def async_answer(self, request: web.Request, asked: Asked) -> web.Response:
        raise NotImplementedError

    async def get(self, request: web.Request, room_id: str) -> web.Response:
        hass = request.app[KEY_HASS]
        language = spoken(request.query.get("language", hass.config.language))
        words = await hass.async_add_executor_job(load_catalogue, language)
        try:
            if not (room := async_rooms(hass).get(room_id)):
                gone = Phrase("Earshot is not running that room.")
                raise RefusedError(HTTPStatus.NOT_FOUND, gone)
            asked = Asked(hass, room, _period(request, room), language, words)
            return await self.async_answer(request, asked)
        except RefusedError as error:
            page = await hass.async_add_executor_job(PAGES.get_template, "answer.html")
            text = page.render(language=language, title="Earshot", story=error.why.say(words))
            return web.Response(
                text=text, status=error.status, content_type="text/html", headers=HEADERS
            )


def _period(request: web.Request, room: RoomCoordinator) -> Period:
    query, zone = request.query, room.pipeline.settings.zone
    today = date_of(dt_util.utcnow().timestamp(), zone)
    try:
        last = date.fromisoformat(query["to"]) if "to" in query else today
        first = date.fromisoformat(query["from"]) if "from" in query else last - _USUAL_PERIOD
        if first > last or last.year not in range(1971, 9999):
            raise ValueError
    except (ValueError, OverflowError):
        why = Phrase("Give both dates, the earlier first.")
        raise RefusedError(HTTPStatus.BAD_REQUEST, why) from None
    if (last - first).days >= KEPT_DAYS:
        why = Phrase("Choose {n} days at most.", n=KEPT_DAYS)
        raise RefusedError(HTTPStatus.BAD_REQUEST, why)
    return Period(first, last, start_of(first, zone), start_of(last + timedelta(days=1), zone))


def saved_as(name: str) -> dict[str, str]:
    return HEADERS | {"Content-Disposition": f'attachment; filename="{name}"'}
