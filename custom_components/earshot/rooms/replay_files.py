"""Keep a room's replay log in `.storage`, a file for each stretch, and join them for download."""

import asyncio
import gzip
import json
import logging
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from homeassistant.core import HomeAssistant
from homeassistant.helpers.storage import STORAGE_DIR

from ..const import DOMAIN
from ..core.common.clock import DAY
from ..core.diagnostics.replay_log import ReplayLog, Row

KEPT_DAYS = 21
_MOST_BYTES = 20_000_000
_LOGGER = logging.getLogger(__name__)


class ReplayFiles:
    def __init__(self, hass: HomeAssistant, room_id: str, log: ReplayLog) -> None:
        self._hass, self._log = hass, log
        self._folder = Path(hass.config.path(STORAGE_DIR))
        self._prefix = f"{DOMAIN}.{room_id}.replay."
        self._current: Path | None = None
        self._lock, self._failing = asyncio.Lock(), False

    async def async_save(self) -> None:
        async with self._lock:
            if not (rows := self._log.take_rows()):
                return
            try:
                await self._hass.async_add_executor_job(self._append, rows)
            except OSError as error:  # a full disk must not stop the watching
                if not self._failing:
                    _LOGGER.warning("Cannot keep the replay log: %s", error.strerror)
                self._failing, self._current = True, None
            else:
                self._failing = False

    async def async_download(self, head: Row, start: float, end: float) -> bytes | None:
        """That row and then the stretches of that time, compressed. None if there are none."""
        await self.async_save()
        async with self._lock:
            return await self._hass.async_add_executor_job(self._join, head, start, end)

    async def async_delete(self) -> None:
        async with self._lock:
            self._log.take_rows()
            self._current = None
            await self._hass.async_add_executor_job(self._delete)

    def _stretches(self) -> dict[Path, int]:
        """Oldest first, with the POSIX time at which each starts."""
        found = {path: path.suffix[1:] for path in self._folder.glob(f"{self._prefix}*")}
        return {path: int(start) for path, start in sorted(found.items()) if start.isdigit()}

    def _append(self, rows: list[Row]) -> None:
        lines: dict[Path | None, list[bytes]] = {}
        for row in rows:
            if isinstance(row, dict):
                self._make_room(start := row["start"] + row["state"]["date_offset"])
                self._current = self._folder / f"{self._prefix}{int(start):010}"
            lines.setdefault(self._current, []).append(_line(row))
        for path, each in lines.items():
            if path:  # rows are of no use without the start of their stretch
                path.touch(0o600)
                with path.open("ab") as file:
                    file.write(gzip.compress(b"".join(each)))

    def _make_room(self, now: float) -> None:
        self._folder.mkdir(exist_ok=True)
        total = 0
        for path, start in reversed(self._stretches().items()):
            total += path.stat().st_size
            if total > _MOST_BYTES or abs(now - start) > KEPT_DAYS * DAY:
                path.unlink()

    def _delete(self) -> None:
        for path in self._stretches():
            path.unlink()

    def _join(self, head: Row, start: float, end: float) -> bytes | None:
        stretches = self._stretches()
        first = max((at for at in stretches.values() if at <= start), default=start)
        wanted = [path for path, at in stretches.items() if first <= at < end]
        if not wanted:
            return None
        with gzip.open(joined := BytesIO(), "wb", 6) as file:
            file.write(_line(head))
            for path in wanted:
                file.writelines(_lines_before(path, end))
        return joined.getvalue()


def _line(row: Row) -> bytes:
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


def _lines_before(path: Path, end: float) -> Iterator[bytes]:
    """A power cut may have torn the file's end."""
    offset = 0.0
    with suppress(OSError, EOFError, zlib.error, ValueError), gzip.open(path) as file:
        for line in file:
            if isinstance(row := json.loads(line), dict):
                offset = row["state"]["date_offset"]
            elif row[0] + offset >= end:
                return
            yield line
