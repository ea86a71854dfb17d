"""Keep things in `.storage`, so that a restart or a crash loses no clock, alert or lesson."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Collection, Container, Iterable
from contextlib import suppress
from functools import cache, partial
from math import inf
from pathlib import Path
from typing import Any, TypeVar

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.json import json_bytes
from homeassistant.helpers.storage import STORAGE_DIR, Store
from homeassistant.util.file import WriteError
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.json import json_loads_object
from mashumaro import DataClassDictMixin

from .. import issues
from ..const import DOMAIN
from ..core.hearing import lessons
from ..core.pipeline import RoomPipeline
from ..core.storage import journal_schema, migration, room_schema, snapshot
from ..core.storage.journal import decode_journal, encode_journal
from ..core.storage.journal_migration import migrate_journal
from ..core.storage.room_schema import RoomRecord

_LOGGER = logging.getLogger(__name__)
# Whatever bears on an alert is saved at once. The rest can wait, and spare an SD card.
_IN_VISIT_S, _IDLE_S = 20, 600
_RETRY_S = 60
_OWN_KEYS = ("secret", "capture_owed")  # stored beside the keys of `RoomRecord`
_Kept = TypeVar("_Kept")
_UNSAVED: HassKey[dict[str, tuple["_Store", dict[str, Any]]]] = HassKey(f"{DOMAIN}_unsaved")


class _Store(Store[dict[str, Any]]):
    def __init__(self, hass: HomeAssistant, version: int, name: str) -> None:
        key = f"{DOMAIN}.{name}"
        super().__init__(
            hass, version, key, True, atomic_writes=True, serialize_in_event_loop=False
        )
        self.unsaved = hass.data.setdefault(_UNSAVED, {})
        """By key, all that could not be written. It outlasts a reload."""

    async def _async_write_data(self, data: dict[str, Any]) -> None:
        """Home Assistant only logs a failure, and forgets the data."""
        try:
            await super()._async_write_data(data)
        except (WriteError, OSError) as error:
            self.unsaved[self.key] = self, data["data"]
            issues.async_report(self.hass, issues.NOT_SAVING, True, cause=str(error))
            raise WriteError(error) from error
        self._note_saved()

    async def async_remove(self) -> None:
        self._note_saved()
        await super().async_remove()

    def _note_saved(self) -> None:
        if self.unsaved.pop(self.key, None) and not self.unsaved:
            issues.async_report(self.hass, issues.NOT_SAVING, False)

    async def async_read(self, restore: Callable[[dict[str, Any]], _Kept], issue: str) -> _Kept:
        """What cannot be read is set aside, never overwritten, and the room starts afresh."""
        try:
            if waiting := self.unsaved.get(self.key):
                data = json_loads_object(json_bytes(waiting[1]))
            else:
                data = await self.async_load() or {}
            return await self.hass.async_add_executor_job(restore, data)
        except Exception:  # whatever is wrong with it, the room must be watched
            _LOGGER.exception("Cannot read %s", self.key)
        aside = Path(f"{self.path}.unreadable")
        with suppress(OSError):
            await self.hass.async_add_executor_job(Path(self.path).replace, aside)
        issues.async_report(self.hass, issue, True, self.key, file=aside.name)
        return restore({})


class _StateStore(_Store):
    async def _async_migrate_func(
        self, old_major_version: int, old_minor_version: int, old_data: dict[str, Any]
    ) -> dict[str, Any]:
        own = {key: old_data[key] for key in _OWN_KEYS if key in old_data}
        return migration.migrate(old_major_version, old_data) | own


class _JournalStore(_Store):
    async def _async_migrate_func(
        self, old_major_version: int, old_minor_version: int, old_data: dict[str, Any]
    ) -> dict[str, Any]:
        return await self.hass.async_add_executor_job(migrate_journal, old_major_version, old_data)


class RoomStore:
    """A room's state, and its journal."""

    def __init__(
        self,
        hass: HomeAssistant,
        room_id: str,
        room: RoomPipeline,
        running_rooms: Callable[[], Collection[str]],
    ) -> None:
        self._hass, self._room, self._running_rooms = hass, room, running_rooms
        self._state = _StateStore(hass, room_schema.VERSION, room_id)
        self._journal = _JournalStore(hass, journal_schema.VERSION, f"{room_id}.journal")
        self._saved_at, self._revision = -inf, 0
        self.secret = ""
        """Signs the buttons on this room's notifications."""
        self.capture_owed = False
        """A pause turned the microphone's own switch off, and it has not been seen on since."""

    @property
    def failing(self) -> bool:
        return bool(self._state.unsaved)

    @property
    def due(self) -> bool:
        idle_s = _RETRY_S if self.failing else _IDLE_S
        patience_s = _IN_VISIT_S if self._room.view.occupied else idle_s
        return self._hass.loop.time() - self._saved_at >= patience_s

    async def async_restore(self) -> None:
        await self._hass.async_add_executor_job(_compile_serializers)
        state, past = await asyncio.gather(
            self._state.async_read(self._restore, issues.BAD_STORAGE),
            self._journal.async_read(decode_journal, issues.BAD_JOURNAL),
        )
        self._room.resume(state, past)

    def _restore(self, data: dict[str, Any]) -> RoomRecord | None:
        self.secret = str(data.get("secret") or secrets.token_hex(16))
        self.capture_owed = bool(data.get("capture_owed"))
        record = {key: value for key, value in data.items() if key not in _OWN_KEYS}
        return snapshot.restore(record) if record else None

    def _dump(self) -> dict[str, Any]:
        return self._room.snapshot() | {"secret": self.secret, "capture_owed": self.capture_owed}

    @callback
    def async_save_soon(self) -> None:
        self._retry()
        self._saved_at, state = self._hass.loop.time(), self._dump()
        self._state.async_delay_save(lambda: state)
        # A year of it is a large file, so it is written only when it has changed.
        if (past := self._room.journal).revision != self._revision:
            self._revision = past.revision
            self._journal.async_delay_save(partial(encode_journal, past.copy()))

    def _retry(self) -> None:
        """This room's other files, and those of any room that has been disabled."""
        for key, (store, data) in self._state.unsaved.items():
            running = self._running_rooms()
            if key.startswith(f"{self._state.key}.") or (running and _room_of(key) not in running):
                own = self._journal if key == self._journal.key else store
                own.async_delay_save(partial(dict, data))

    async def async_save_state(self) -> None:
        await self._state.async_save(self._dump())

    async def async_save_all(self) -> None:
        await self.async_save_state()
        past = self._room.journal.copy()
        data = await self._hass.async_add_executor_job(encode_journal, past)
        await self._journal.async_save(data)

    def delete_old_journals(self) -> None:
        """Those that were set aside as unreadable. This blocks."""
        for path in (current := Path(self._journal.path)).parent.glob(f"{current.name}.*"):
            path.unlink()

    async def async_remove(self) -> None:
        await self._state.async_remove()
        await self._journal.async_remove()


class LessonStore(_Store):
    def __init__(self, hass: HomeAssistant, room_id: str) -> None:
        super().__init__(hass, lessons.VERSION, f"{room_id}.lessons")

    async def async_restore(self) -> list[lessons.Lesson]:
        return await self.async_read(lessons.restore, issues.BAD_LESSONS)


@cache
def _compile_serializers() -> None:
    """Compile `to_dict` for each class in `room_schema`. This blocks.

    mashumaro would compile each on its first call, and snapshots are taken on the event loop.
    """
    for record_type in vars(room_schema).values():
        if isinstance(record_type, type) and issubclass(record_type, DataClassDictMixin):
            with suppress(AttributeError):  # the instance has no fields to serialize
                object.__new__(record_type).to_dict()


def _room_of(key: str) -> str:
    return key.split(".")[1]


async def async_delete(hass: HomeAssistant, room_ids: Iterable[str]) -> None:
    """Through Home Assistant, which may have a copy in memory."""
    for name in (each + part for each in room_ids for part in ("", ".journal", ".lessons")):
        await _Store(hass, 1, name).async_remove()


def sweep(hass: HomeAssistant, rooms: Container[str]) -> None:
    """Delete the files of every other room, with any that were set aside. This blocks."""
    for path in Path(hass.config.path(STORAGE_DIR)).glob(f"{DOMAIN}.*"):
        if _room_of(path.name) not in rooms:
            with suppress(OSError):  # a disk that is read-only must not stop the other rooms
                path.unlink()
