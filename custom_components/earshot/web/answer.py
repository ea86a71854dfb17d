"""The page on which someone without the app says "I'm going", or speaks to the person.

Its address is the only key, and opens one alert for one contact. Fetching it changes nothing,
since messaging apps fetch links to preview them.
"""

from collections.abc import Mapping
from http import HTTPStatus

from aiohttp import web
from homeassistant.components.http import KEY_HASS, HomeAssistantView
from homeassistant.exceptions import ServiceValidationError

from .. import speaker_actions
from ..carers.messenger import ANSWER_PATH
from ..carers.replies import REPLIES
from ..coordinator import RoomCoordinator
from ..core.common.observations import Acknowledge
from ..core.common.words import Phrase, load_catalogue
from ..core.detection.detection import Kind
from ..home.runtime import async_rooms
from .pages import HEADERS, PAGES

_HEADERS = HEADERS | {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}


class AnswerView(HomeAssistantView):
    url = f"{ANSWER_PATH}/{{key}}"
    name = "api:earshot:answer"
    requires_auth = False

    async def get(self, request: web.Request, key: str) -> web.Response:
        return await _async_page(request, key, None)

    async def post(self, request: web.Request, key: str) -> web.Response:
        return await _async_page(request, key, await request.post())


async def _async_page(
    request: web.Request, key: str, form: Mapping[str, object] | None
) -> web.Response:
    """`form` is None for a GET. A POST that names no action means "I'm going"."""
    going = form is not None and "action" not in form
    hass = request.app[KEY_HASS]
    words = await hass.async_add_executor_job(load_catalogue, hass.config.language)
    page = await hass.async_add_executor_job(PAGES.get_template, "answer.html")
    messengers = dict(hass.data[REPLIES].messengers)
    status, shown = HTTPStatus.NOT_FOUND, {}
    if not (messengers and all(messenger.listening for messenger in messengers.values())):
        status = HTTPStatus.SERVICE_UNAVAILABLE
    for room_id, messenger in messengers.items():
        if messenger.listening and (found := messenger.open_link(key)):
            incident, contact = found
            status, title = HTTPStatus.OK, messenger.title(incident)
            if going:
                messenger.tell(Acknowledge(contact.name, incident.id, contact.id))
            room, result = async_rooms(hass).get(room_id), None
            if room and form and not going:
                result = await _async_use_speaker(room, contact.name, form)
            now = messenger.view.incidents.get(incident.kind)
            story = messenger.story(now or incident)
            if going and incident.kind is Kind.DRILL:
                story = Phrase("Thank you. The drill worked.")
            shown = {
                "title": title,
                "story": story.say(words),
                "asks": now and not now.acknowledged,
                "result": result and result.say(words),
                "has_speaker": now and room and room.check_in is not None,
                "tel_uri": now and room and room.tel_uri,
                "max_message_length": speaker_actions.MAX_MESSAGE_LENGTH,
            }
    text = page.render(
        t=lambda text: Phrase(text).say(words),
        language=hass.config.language if words else "en",
        starting=status is HTTPStatus.SERVICE_UNAVAILABLE,
        **shown,
    )
    return web.Response(text=text, status=status, content_type="text/html", headers=_HEADERS)


async def _async_use_speaker(room: RoomCoordinator, who: str, form: Mapping[str, object]) -> Phrase:
    """Return a description of the result."""
    try:
        if form["action"] == "ask_again":
            reply = await speaker_actions.async_ask_again(room, who)
            return speaker_actions.REPLY_DESCRIPTIONS[reply]
        message = str(form.get("message", ""))
        await speaker_actions.async_say(room, who, message)
    except ServiceValidationError as error:
        return Phrase("That did not work.").then(str(error))
    return speaker_actions.SPOKEN.fill(message=message)
