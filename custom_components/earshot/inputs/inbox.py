"""A per-room queue that outlives the coordinator, so that a reload loses no command or press."""

import logging
from collections import deque
from collections.abc import Callable, Sequence

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..core.common.clock import MINUTE
from ..core.common.observations import Observation

_LOGGER = logging.getLogger(__name__)
_INBOXES: HassKey[dict[str, "RoomInbox"]] = HassKey(f"{DOMAIN}_inboxes")
# A room that stays stopped, such as a disabled one, must not act on old input when it starts.
_MAX_AGE_S = 10 * MINUTE
_MAX_BATCH_COUNT = 1000

_Consumer = Callable[[Sequence[Observation]], None]


class RoomInbox:
    """Delivers batches in order: at once while a consumer is attached, else when one attaches.

    Actions and presses share one queue, so that `resolve` cannot end a later call for help.
    """

    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._batches: deque[tuple[float, Sequence[Observation]]] = deque(maxlen=_MAX_BATCH_COUNT)
        self._consumer: _Consumer | None = None
        self._unsubscribe_source: CALLBACK_TYPE | None = None

    @callback
    def async_submit(self, observations: Sequence[Observation]) -> None:
        if self._consumer:
            self._consumer(observations)
        else:
            self._batches.append((self._hass.loop.time(), observations))

    @callback
    def async_attach(self, consumer: _Consumer) -> None:
        self._consumer = consumer
        while self._batches:
            queued_at, observations = self._batches.popleft()
            if self._hass.loop.time() - queued_at < _MAX_AGE_S:
                consumer(observations)
            else:
                _LOGGER.debug("Dropped a batch that was queued for over %d s", _MAX_AGE_S)

    @callback
    def async_detach(self) -> None:
        self._consumer = None

    @callback
    def async_replace_source(self, unsubscribe: CALLBACK_TYPE | None) -> None:
        """Cancel the previous subscription, and hold this one until it is replaced in turn."""
        if self._unsubscribe_source:
            self._unsubscribe_source()
        self._unsubscribe_source = unsubscribe


@callback
def async_get_inbox(hass: HomeAssistant, room_id: str) -> RoomInbox:
    return hass.data.setdefault(_INBOXES, {}).setdefault(room_id, RoomInbox(hass))


@callback
def async_remove_inbox(hass: HomeAssistant, room_id: str) -> None:
    if inbox := hass.data.get(_INBOXES, {}).pop(room_id, None):
        inbox.async_replace_source(None)
