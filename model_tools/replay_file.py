"""Read the replay file that Home Assistant downloads, and run a room through it again."""

import gzip
import json
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from earshot_core.common.errors import EarshotError
from earshot_core.common.observations import MicrophoneState, Observation, Reading, Sensor
from earshot_core.common.settings import Settings
from earshot_core.detection.model import DetectionModel
from earshot_core.diagnostics.replay_log import FORMAT, VERSION, decisions, observation_of
from earshot_core.features.sensors import SensorFault
from earshot_core.incidents.events import EventType, RoomEvent
from earshot_core.pipeline import RoomPipeline
from earshot_core.routine.journal import Journal
from earshot_core.storage import migration, snapshot
from earshot_core.storage.room_schema import VERSION as STATE_VERSION
from earshot_core.storage.room_schema import RoomRecord

_GZIP = b"\x1f\x8b"
_MOST_MEGABYTES, _LONGEST_LINE = 500, 1_000_000
_LATEST_TIME = 1e10
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


class Decision(NamedTuple):
    time: float
    event: str
    kind: str | None


@dataclass(frozen=True)
class Mark:
    """What a carer said of an alert, or a fall that they reported as missed."""

    time: float
    kind: str
    stage: str
    verdict: str


def is_replay_file(path: Path) -> bool:
    """Some browsers unpack it as they save it."""
    if path.exists() and not path.is_file():  # a pipe could not be read again
        return False
    with path.open("rb") as file:
        start = file.read(_LONGEST_LINE)
    return start.startswith(_GZIP) or f'"{FORMAT}"'.encode() in start


class ReplayFile:
    def __init__(self, path: Path) -> None:
        self._path, self._line = path, 0
        self.recorded: list[Decision] = []
        self.replayed: list[Decision] = []
        """`play` fills both."""
        try:
            with closing(self._rows()) as rows:
                head = next(rows, None)
            if not isinstance(head, dict) or head.get("format") != FORMAT:
                raise EarshotError(f"{path} is not an Earshot replay file.")
            if int(head["version"]) != VERSION:
                raise EarshotError(f"{path} is from a newer Earshot. Upgrade this command.")
            self.version, self.zone = str(head["earshot"]), ZoneInfo(head["time_zone"])
            self._from = _time(head["from"])
            self.marks = [
                Mark(_time(each["time"]), str(each["kind"]), str(each["stage"]), str(each["is"]))
                for each in head["marks"]
            ]
        except _DAMAGE:
            raise self._damaged() from None

    def play(self, judgement: DetectionModel) -> Iterator[RoomEvent]:
        """What happens from the period's start on. The rows before that only set the scene."""
        try:
            yield from self._play(judgement)
        except _DAMAGE:
            raise self._damaged() from None

    def _play(self, judgement: DetectionModel) -> Iterator[RoomEvent]:
        room, latest, offset, rows = None, -inf, 0.0, self._rows()
        next(rows)
        for row in rows:
            if isinstance(row, dict):
                state, offset = self._state(row), float(row["state"]["date_offset"])
                if room and row["follows"] == latest:
                    room.adopt(state)
                else:
                    room, latest = self._start(row, state, judgement), -inf
                continue
            time, told, decided = _time(row[0]), *(*row[1:], (), ())[:2]
            if not room or time < latest:
                raise self._damaged()
            latest, observations = time, [observation_of(each, room) for each in told]
            if told and told[0].get("early"):
                news = room.respond(time, observations[0])
            else:
                news = room.process(time, observations)
            if (date := _time(time + offset)) >= self._from:
                self.recorded += [Decision(date, EventType(event), kind) for event, kind in decided]
                self.replayed += [Decision(date, *each) for each in decisions(news)]
                yield from (each for each in news if each.type is not EventType.CALL)

    def _state(self, row: dict[str, Any]) -> RoomRecord:
        if row["state_version"] > STATE_VERSION:
            raise EarshotError(f"{self._path} is from a newer Earshot. Upgrade this command.")
        return snapshot.restore(migration.migrate(row["state_version"], row["state"]))

    def _start(
        self, row: dict[str, Any], state: RoomRecord, judgement: DetectionModel
    ) -> RoomPipeline:
        chosen = row["settings"]
        settings = Settings(
            speaker=bool(chosen["speaker"]),
            contacts=("contact",) if chosen["contacts"] else (),
            expect_visits=bool(chosen["expect_visits"]),
            fall_wait_s=chosen["fall_wait_s"] and float(chosen["fall_wait_s"]),
            zone=self.zone,
            personal_routine=False,
            sensors=frozenset(map(Sensor, chosen["sensors"])),
        )
        room = RoomPipeline(judgement, settings)
        room.resume(state, Journal(), restarted=not row["follows"])
        if row[
            "follows"
        ]:  # the room did not restart here, so it was not told again how things stood
            room.process(_time(row["start"]), list(_as_it_stood(state)))
        return room

    def _rows(self) -> Generator[Any]:
        with self._path.open("rb") as file:
            packed = file.read(2) == _GZIP
        size, self._line = 0, 0
        try:
            with gzip.open(self._path) if packed else self._path.open("rb") as file:
                while line := file.readline(_LONGEST_LINE):
                    size, self._line = size + len(line), self._line + 1
                    if size > _MOST_MEGABYTES * 1e6:
                        raise EarshotError(f"{self._path} holds over {_MOST_MEGABYTES} MB.")
                    if line.strip():
                        yield json.loads(line)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise EarshotError(
                f"{self._path} is cut short or damaged. Download it again."
            ) from None

    def _damaged(self) -> EarshotError:
        return EarshotError(f"{self._path}, line {self._line}: this is not as Earshot wrote it.")


def _as_it_stood(state: RoomRecord) -> Iterator[Observation]:
    yield MicrophoneState(state.outage.fault)
    for sensor, entities in state.entities.items():
        for name, entity in entities.items():
            usable = entity.fault in (None, SensorFault.STUCK)
            yield Reading(sensor, entity.value if usable else None, entity=name)


def _time(value: Any) -> float:
    if not 0 < (time := float(value)) < _LATEST_TIME:
        raise ValueError(time)
    return time
