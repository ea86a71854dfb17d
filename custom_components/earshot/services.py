"""Earshot's actions. Each applies to the rooms whose devices it is given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any

import probatio
from homeassistant.const import ATTR_DEVICE_ID
from homeassistant.core import (
    HomeAssistant,
    ServiceCall,
    ServiceResponse,
    SupportsResponse,
    callback,
)
from homeassistant.helpers import config_validation as cv
from homeassistant.util import dt as dt_util
from probatio import Optional, Required

from . import speaker_actions
from .access import async_who, get_display_name, refuse
from .const import DOMAIN
from .coordinator import RoomCoordinator
from .core.common.observations import Mode
from .core.incidents.trial import MAX_TRIAL_S
from .core.routine.incident_record import Verdict
from .core.routine.journal import Activity
from .home.commands import Command, async_run_command
from .home.runtime import async_rooms
from .home.summary import summarise
from .home.targets import async_wait_for_setup
from .inputs import actions
from .journal_actions import async_mark_incident, async_report_missed_fall
from .rooms.lessons import SUBJECTS

# Every mode ends by itself, since a forgotten one would leave the person unwatched.
USUAL_DURATION = {
    Mode.PAUSE: timedelta(hours=1),
    Mode.VISITORS: timedelta(hours=12),
    Mode.AWAY: timedelta(days=14),
}
_LONGEST = {
    Mode.PAUSE: timedelta(hours=24),
    Mode.VISITORS: timedelta(days=30),
    Mode.AWAY: timedelta(days=90),
}
_TRIAL = timedelta(seconds=MAX_TRIAL_S)
_TEXT = probatio.All(cv.string, probatio.Length(max=actions.MAX_TEXT_LENGTH))
_NEAR_S = 60
_Data = dict[str, Any]


@dataclass(frozen=True)
class _Action:
    """An action that needs a running coordinator. See `Command` for those that are queued."""

    run: Callable[[RoomCoordinator, str, _Data], Awaitable[None]]
    """Takes a room, who asked, and the fields."""
    fields: dict[Any, Any] = field(default_factory=dict)
    admin: bool = False
    most_rooms: int | None = None


def _duration(usual: timedelta, longest: timedelta) -> dict[Any, Any]:
    check = probatio.All(cv.positive_time_period, probatio.Range(max=longest))
    return {Optional("duration", default=usual): check}


def _build_mode_command(mode: Mode) -> Command:
    fields = _duration(USUAL_DURATION[mode], _LONGEST[mode])
    return Command(partial(actions.build_set_mode, mode), fields)


async def _forget(room: RoomCoordinator, _: str, data: _Data) -> None:
    names = [data["sound"]] if "sound" in data else SUBJECTS
    await room.lessons.async_forget({SUBJECTS[name] for name in names})


async def _correct(room: RoomCoordinator, _: str, data: _Data) -> None:
    visits = room.journal.visits
    if "time" in data:
        at = dt_util.as_utc(data["time"]).timestamp()
        near = [
            each for each in visits if each.started_at - _NEAR_S <= at <= each.ended_at + _NEAR_S
        ]
        visits = sorted(near, key=lambda each: -max(each.started_at - at, at - each.ended_at))
    if not visits:
        raise refuse("no_such_visit")
    room.pipeline.journal_writer.correct(visits[-1], Activity(data["activity"]))
    await room.async_revised()


# An empty list is rejected, since omitting the field selects every open incident.
_INCIDENT_IDS = {
    Optional("incident"): probatio.All(cv.ensure_list, [cv.string], probatio.Length(min=1))
}
_COMMANDS = {
    "acknowledge": Command(
        actions.build_acknowledge, {**_INCIDENT_IDS, Optional("contact"): cv.string}
    ),
    "raise_alert": Command(
        actions.build_raise_alert, {Optional("reason"): cv.match_all}, skip_invalid_devices=True
    ),
    "resolve": Command(
        actions.build_resolve,
        {
            **_INCIDENT_IDS,
            Optional("false_alarm", default=False): cv.boolean,
            Optional("only_a_noise", default=False): cv.boolean,
            Optional("note", default=""): _TEXT,
        },
    ),
    "drill": Command(actions.build_drill),
    **{mode.value: _build_mode_command(mode) for mode in Mode},
    "trial": Command(actions.build_set_trial, _duration(_TRIAL, _TRIAL)),
    "forget_thuds": Command(actions.build_forget_thuds, {Optional("thud"): cv.positive_int}),
}
_INCIDENT = {Optional("incident"): cv.string}
_ACTIONS = {
    "mark_incident": _Action(
        async_mark_incident,
        {**_INCIDENT, Optional("verdict"): probatio.In(list(Verdict)), Optional("note"): _TEXT},
        most_rooms=1,
    ),
    "report_missed_fall": _Action(
        async_report_missed_fall,
        {Required("time"): cv.datetime, Optional("note", default=""): _TEXT},
        most_rooms=1,
    ),
    "say": _Action(
        lambda room, who, data: speaker_actions.async_say(room, who, data["message"]),
        {Required("message"): cv.string},
        most_rooms=1,
    ),
    "teach": _Action(
        lambda room, _, data: room.async_teach(SUBJECTS[data["sound"]]),
        {Required("sound"): probatio.In(list(SUBJECTS))},
        admin=True,
        most_rooms=1,
    ),
    "forget": _Action(_forget, {Optional("sound"): probatio.In(list(SUBJECTS))}, admin=True),
    "correct_activity": _Action(
        _correct,
        {Required("activity"): probatio.In(list(Activity)), Optional("time"): cv.datetime},
        most_rooms=1,
    ),
    "reset": _Action(lambda room, *_: room.async_reset(), admin=True),
}


@callback
def async_register_services(hass: HomeAssistant) -> None:
    for name, command in _COMMANDS.items():
        schema = _schema(None).extend(command.fields)
        hass.services.async_register(DOMAIN, name, partial(async_run_command, command), schema)
    for name, action in _ACTIONS.items():
        schema = _schema(action.most_rooms).extend(action.fields)
        hass.services.async_register(DOMAIN, name, partial(_async_handle, action), schema)
    hass.services.async_register(DOMAIN, "summary", _summary, _schema(None), SupportsResponse.ONLY)
    hass.services.async_register(
        DOMAIN, "ask_again", _async_ask_again, _schema(1), SupportsResponse.OPTIONAL
    )


def _schema(most_rooms: int | None) -> probatio.Schema:
    # A template gives None for a deleted device, which must fail its own lookup, not the schema.
    rooms = probatio.All(cv.ensure_list, [probatio.Coerce(str)], probatio.Length(1, most_rooms))
    return probatio.Schema({Required(ATTR_DEVICE_ID): rooms})


async def _summary(call: ServiceCall) -> ServiceResponse:
    await async_wait_for_setup(call.hass)
    rooms = [_room(call.hass, each) for each in call.data[ATTR_DEVICE_ID]]
    return {"message": "\n".join(map(summarise, rooms))}


async def _async_ask_again(call: ServiceCall) -> ServiceResponse:
    user_name = await async_who(call.hass, call.context)
    await async_wait_for_setup(call.hass)
    room = _room(call.hass, call.data[ATTR_DEVICE_ID][0])
    who = get_display_name(user_name, room.pipeline.settings.words)
    return {"reply": (await speaker_actions.async_ask_again(room, who)).value}


async def _async_handle(action: _Action, call: ServiceCall) -> None:
    who = await async_who(call.hass, call.context, admin=action.admin)
    await async_wait_for_setup(call.hass)
    for room in [_room(call.hass, each) for each in call.data[ATTR_DEVICE_ID]]:
        await action.run(room, get_display_name(who, room.pipeline.settings.words), call.data)


def _room(hass: HomeAssistant, device_id: str) -> RoomCoordinator:
    for room in async_rooms(hass).values():
        if room.device_id == device_id:
            return room
    raise refuse("not_a_room")
