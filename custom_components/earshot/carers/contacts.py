"""The people to call, as they are stored in the options."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import time
from typing import Any, Self
from zlib import crc32

from homeassistant.const import CONF_NAME, CONF_TARGET
from homeassistant.util import dt as dt_util

from ..const import CONF_FROM, CONF_UNTIL, CONF_VIA


@dataclass(frozen=True)
class Contact:
    name: str
    via: str
    """`phone:` and an app's own id, or a notify action or entity as `notify.NAME`."""
    target: str = ""
    hours: tuple[time, time] | None = None

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        start, end = (dt_util.parse_time(stored.get(key, "")) for key in (CONF_FROM, CONF_UNTIL))
        hours = (start, end) if start and end else None
        target = stored.get(CONF_TARGET, "").strip()
        return cls(stored[CONF_NAME].strip(), stored[CONF_VIA], target, hours)

    @property
    def id(self) -> str:
        """One word, which outlasts a change of name or order, and shows no telephone number."""
        if self.target or not self.via.startswith("notify."):
            return f"{crc32(f'{self.via} {self.target}'.encode()):x}"
        return self.via
