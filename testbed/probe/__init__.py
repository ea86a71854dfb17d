"""An integration for the benchmark: it times the event loop, and counts each room's audio."""

from collections import Counter
from functools import partial
from typing import Any

from homeassistant.core import (
    HomeAssistant,
    ServiceCall,
    ServiceResponse,
    SupportsResponse,
    callback,
)
from homeassistant.helpers.dispatcher import async_dispatcher_connect

_EVERY_S = 0.02
_MOST_ROOMS = 512


async def async_setup(hass: HomeAssistant, config: dict[str, Any]) -> bool:
    delays: list[Any] = []
    samples: Counter[str] = Counter()

    def tick(due: float) -> None:
        delays.append((now := hass.loop.time()) - due)
        hass.loop.call_at(now + _EVERY_S, tick, now + _EVERY_S)

    @callback
    def count(room: str, heard: Any) -> None:
        samples[room] += heard.samples

    @callback
    def read(_: ServiceCall) -> ServiceResponse:
        """Everything since the last call."""
        answer: dict[str, Any] = {
            "delays": delays[:],
            "samples": dict(samples),
            "now": hass.loop.time(),
        }
        delays.clear()
        samples.clear()
        return answer

    for room in (f"room{index}" for index in range(_MOST_ROOMS)):
        async_dispatcher_connect(hass, f"earshot_{room}_audio", partial(count, room))
    hass.services.async_register("probe", "read", read, None, SupportsResponse.ONLY)
    tick(hass.loop.time())
    return True
