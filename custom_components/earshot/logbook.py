"""Visits and incidents in the logbook, as sentences."""

from collections.abc import Callable
from typing import Any

from homeassistant.core import Event, HomeAssistant, callback

from .const import DOMAIN, EVENT_LOGBOOK


@callback
def async_describe_events(
    hass: HomeAssistant, describe: Callable[[str, str, Callable[[Event], dict[str, Any]]], None]
) -> None:
    keys = "name", "message", "entity_id"
    describe(DOMAIN, EVENT_LOGBOOK, lambda event: {key: event.data.get(key) for key in keys})
