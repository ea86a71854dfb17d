"""Call an outside monitor each minute while all is working, so that it notices when it is not."""

from collections.abc import Callable
from datetime import datetime, timedelta

import aiohttp
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.aiohttp_client import async_get_clientsession
from homeassistant.helpers.event import async_track_time_interval
from yarl import URL

from .. import issues

_EVERY = timedelta(minutes=1)
_TIMEOUT = aiohttp.ClientTimeout(total=20)
_MISSES = 5


def is_valid(text: str) -> bool:
    try:
        url = URL(text.strip())
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


@callback
def async_beat(hass: HomeAssistant, url: str, watching: Callable[[], bool]) -> CALLBACK_TYPE:
    misses = 0

    async def beat(_: datetime) -> None:
        nonlocal misses
        if not watching():
            return
        session = async_get_clientsession(hass)
        try:
            async with session.get(url.strip(), timeout=_TIMEOUT, allow_redirects=False) as answer:
                cause = "" if answer.status < 300 else f"HTTP {answer.status}"
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            cause = type(error).__name__  # its text quotes the address, which is a secret
        misses = misses + 1 if cause else 0
        issues.async_report(hass, issues.NO_HEARTBEAT, misses >= _MISSES, cause=cause)

    return async_track_time_interval(hass, beat, _EVERY, cancel_on_shutdown=True)
