"""Take the buttons that carers press on their phones, even during a reload."""

from collections import deque

from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from .messenger import Messenger

REPLIES: HassKey["Replies"] = HassKey(f"{DOMAIN}_replies")
_MOST_WAITING = 100


class Replies:
    def __init__(self, hass: HomeAssistant) -> None:
        self.messengers: dict[str, Messenger] = {}
        """By room. One that has stopped stays until the next takes its place."""
        self._waiting: deque[str] = deque(maxlen=_MOST_WAITING)
        hass.bus.async_listen("mobile_app_notification_action", self._on_button)

    @callback
    def async_join(self, room_id: str, messenger: Messenger) -> None:
        self.messengers[room_id] = messenger
        for _ in range(len(self._waiting)):
            self._take(self._waiting.popleft())

    @callback
    def _on_button(self, event: Event) -> None:
        self._take(ascii(event.data.get("action"))[1:-1])

    def _take(self, action: str) -> None:
        match action.split():
            case ["EARSHOT", button, room_id, incident_id, contact_id, _]:
                if (messenger := self.messengers.get(room_id)) and messenger.listening:
                    messenger.async_take_button(action, button, incident_id, contact_id)
                else:
                    self._waiting.append(action)
