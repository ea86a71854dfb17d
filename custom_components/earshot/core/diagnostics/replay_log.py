"""Everything that a room was told and decided, as rows from which it can be run again.

A row is a line of JSON. A stretch begins with an object that holds the room's settings and state.
Each update is then `[time, observations, decisions]`, with empty lists left off the end. No row
holds a name, an address, an entity id or a word that someone typed.

The names in `_OBSERVATIONS`, and their fields, are the format. One may be added, with a default.
Any other change needs a new `VERSION`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from mashumaro.codecs import BasicDecoder

from ..commands import PRESSED
from ..common import observations as obs
from ..common.clock import HOUR, NEVER
from ..common.observations import Observation
from ..common.signals import Signalled
from ..common.words import build_text_phrase
from ..detection.detection import COLLAPSE_KINDS, Kind
from ..incidents.events import EventType, RoomEvent
from ..pipeline import RoomPipeline
from ..storage import room_schema
from ..storage.phrase import encode_phrase

FORMAT, VERSION = "earshot-replay", 1
Row = dict[str, Any] | list[Any]

_OBSERVATIONS: dict[str, type[Observation]] = {
    "reading": obs.Reading,
    "sound_started": obs.SoundStarted,
    "sound_confirmed": obs.SoundConfirmed,
    "sound_ended": obs.SoundEnded,
    "visit_elsewhere": obs.VisitElsewhere,
    "alarm_cadence": obs.AlarmCadence,
    "only_hiss": obs.OnlyHiss,
    "microphone": obs.MicrophoneState,
    "answer": obs.Answer,
    "could_not_ask": obs.CouldNotAsk,
    "acknowledge": obs.Acknowledge,
    "resolve": obs.Resolve,
    "delivery": obs.Delivery,
    "drill": obs.StartDrill,
    "mode": obs.SetMode,
    "trial": obs.SetTrial,
    "forget_thuds": obs.ForgetThuds,
    "unlearn_period": obs.UnlearnPeriod,
    "raise_alert": obs.RaiseAlert,
    "signal": Signalled,
}
_NAMES = {kind: name for name, kind in _OBSERVATIONS.items()}
_CARER = "A carer"
# A stretch ends at the first quiet moment after the shorter time, or else at the longer.
_STRETCH_S, _LONGEST_STRETCH_S = 6 * HOUR, 24 * HOUR
_MOST_ROWS = 100_000


class ReplayLog:
    def __init__(self, room: RoomPipeline, entities: Iterable[str]) -> None:
        self._room = room
        # Simultaneous readings are sorted by entity, so these aliases keep that order.
        ordered = enumerate(sorted(set(entities)), 1)
        self._entities = {"": ""} | {name: f"sensor_{number:03}" for number, name in ordered}
        self._requests: dict[str, str] = {}
        self._rows: list[Row] = []
        self._began_at = self._latest_at = NEVER
        self._count = 0

    def take_rows(self) -> list[Row]:
        rows, self._rows = self._rows, []
        return rows

    def begin(self, now: float) -> None:
        """Begin a segment. The first follows `RoomPipeline.resume` and has the full state."""
        settings = self._room.settings
        self._rows.append(
            {
                "start": now,
                "follows": self._latest_at or None,
                "settings": {
                    "speaker": settings.speaker,
                    "contacts": len(settings.contacts),
                    "expect_visits": settings.expect_visits,
                    "fall_wait_s": settings.fall_wait_s,
                    "sensors": sorted(settings.sensors),
                },
                "state_version": room_schema.VERSION,
                "state": self._state(),
            }
        )
        self._began_at, self._count = now, 0

    def update(self, now: float, observations: Sequence[Observation]) -> list[RoomEvent]:
        """Do `RoomPipeline.update`, and note it."""
        if not observations and now < self._room.next_evaluation_at:
            return self._room.process(now)
        view, age = self._room.view, now - self._began_at
        quiet = not (view.occupied or view.sounds or view.incidents.keys() & COLLAPSE_KINDS)
        if age >= (_STRETCH_S if quiet else _LONGEST_STRETCH_S) or self._count >= _MOST_ROWS:
            self.begin(now)
        row = self._add(now, observations)
        return self._decided(row, self._room.process(now, observations))

    def respond(self, now: float, response: Observation) -> list[RoomEvent]:
        """Do `RoomPipeline.respond`, and note it."""
        row = self._add(now, [response])
        row[1][0]["early"] = True
        return self._decided(row, self._room.respond(now, response))

    def _add(self, now: float, observations: Sequence[Observation]) -> list[Any]:
        row = [now, list(map(self._observation, observations))]
        self._rows.append(row)
        self._latest_at, self._count = now, self._count + 1
        return row

    def _decided(self, row: list[Any], events: list[RoomEvent]) -> list[RoomEvent]:
        if decided := decisions(events):
            row.append(decided)
        elif not row[1]:
            row.pop()
        return events

    def _observation(self, observation: Observation) -> dict[str, Any]:
        fields = asdict(observation)
        if "entity" in fields:
            fields["entity"] = self._entities.get(fields["entity"], "")
        if fields.get("incident"):
            # Another version would number its incidents otherwise.
            open_now = self._room.view.incidents.values()
            kinds = (each.kind for each in open_now if each.id == fields["incident"])
            fields["incident"] = next(kinds, "closed")
        if "reason" in fields:
            fields["reason"] = self._request(fields["reason"])
        for name, stand_in in ("by", _CARER), ("contact", "contact"), ("note", ""):
            if fields.get(name):
                fields[name] = stand_in
        return {"type": _NAMES[type(observation)], **fields}

    def _request(self, reason: str) -> str:
        """All that counts is whether two reasons are the same."""
        return self._requests.setdefault(reason, f"Request {len(self._requests)}.")

    def _state(self) -> dict[str, Any]:
        state, known = self._room.snapshot(), self._entities
        for stored, incident in zip(
            state["incidents"], self._room.view.incidents.values(), strict=True
        ):
            text = self._request(str(incident.reason)) if incident.kind is Kind.CALL else ""
            reason = PRESSED if incident.reason == PRESSED else build_text_phrase(text)
            stored.update(reason=encode_phrase(reason).to_dict(), acknowledged_contact="")
            stored.update(deliveries={}, never_came=[])
            stored["acknowledged_by"] = stored["acknowledged_by"] and _CARER
        for mode in state["modes"].values():
            mode["by"] = mode["by"] and _CARER
        state["entities"] = {
            sensor: {known[name]: each for name, each in entities.items() if name in known}
            for sensor, entities in state["entities"].items()
        }
        state["signal_states"] = {
            signal: {known[name]: press for name, press in presses.items() if name in known}
            for signal, presses in state["signal_states"].items()
        }
        return state


def decisions(events: Iterable[RoomEvent]) -> list[tuple[str, str | None]]:
    """Each event with its kind, but for what rests on the contacts or on months of history."""
    kinds = ((each.type, each.incident.kind if each.incident else None) for each in events)
    return [(e, k) for e, k in kinds if e is not EventType.CALL and k is not Kind.ROUTINE_CHANGE]


@cache
def _get_decoder(type_name: str) -> BasicDecoder[Observation]:
    return BasicDecoder(_OBSERVATIONS[type_name])


def observation_of(fields: dict[str, Any], room: RoomPipeline) -> Observation:
    """An answer goes to that room's own incident. Raise as `snapshot.restore` does."""
    if kind := fields.get("incident"):
        open_now = room.view.incidents
        alike = [kind, *sorted(COLLAPSE_KINDS)] if kind in COLLAPSE_KINDS else [kind]
        fields = fields | {"incident": next((open_now[k].id for k in alike if k in open_now), kind)}
    observation: Observation = _get_decoder(fields["type"]).decode(fields)
    return observation
