"""The card's WebSocket commands. To answer an alert or set a mode, it calls the actions."""

from dataclasses import asdict
from math import log10
from typing import Any

import probatio
from homeassistant.components.websocket_api import (
    ERR_NOT_FOUND,
    ActiveConnection,
    async_register_command,
    async_response,
    event_message,
    websocket_command,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect, async_dispatcher_send
from homeassistant.util import dt as dt_util

from ..access import async_who, may_control
from ..coordinator import RoomCoordinator
from ..core.diagnostics.walk_sensors import Step
from ..core.hearing.heard import Heard
from ..core.routine.journal import KEPT_DAYS
from ..home.runtime import async_rooms
from ..rooms.rehearsal import CRIES
from ..rooms.shared import ROOMS_CHANGED
from . import history, views

_SETTLE_S = 0.25
_FAINTEST = 1e-10
_Message = dict[str, Any]


@callback
def async_register(hass: HomeAssistant) -> None:
    for command in _subscribe, _history, _listen, _walk:
        async_register_command(hass, command)


@websocket_command({"type": "earshot/subscribe"})
@callback
def _subscribe(hass: HomeAssistant, connection: ActiveConnection, message: _Message) -> None:
    """Every room's present state, whenever any of it changes."""
    sent: object = None
    timer = None

    @callback
    def send() -> None:
        nonlocal sent, timer
        timer = None
        home = {
            "rooms": [views.present(room) for room in async_rooms(hass).values()],
            "disabled": views.disabled(hass),
            "may_control": may_control(connection.user),
        }
        if home != sent:
            sent, now = home, dt_util.utcnow().timestamp()
            connection.send_message(event_message(message["id"], {"now": now, **home}))

    @callback
    def soon() -> None:
        nonlocal timer
        timer = timer or hass.loop.call_later(_SETTLE_S, send)

    @callback
    def stop() -> None:
        disconnect()
        if timer:
            timer.cancel()

    disconnect = async_dispatcher_connect(hass, ROOMS_CHANGED, soon)
    connection.subscriptions[message["id"]] = stop
    connection.send_result(message["id"])
    send()


@websocket_command(
    {
        "type": "earshot/history",
        "room": str,
        "days": probatio.All(int, probatio.Range(1, KEPT_DAYS)),
    }
)
@async_response
async def _history(hass: HomeAssistant, connection: ActiveConnection, message: _Message) -> None:
    if not (room := _room(hass, connection, message)):
        return
    journal, settings, now = (
        room.journal.copy(),
        room.pipeline.settings,
        dt_util.utcnow().timestamp(),
    )
    trial = room.view.trial and history.trial_result(
        journal, room.view.trial, settings.sensors, now
    )
    asked = journal, settings.zone, message["days"], now
    past = await hass.async_add_executor_job(history.past, *asked)
    connection.send_result(message["id"], past | {"trial": trial})


@websocket_command({"type": "earshot/listen", "room": str, probatio.Optional("rehearsal"): bool})
@async_response
async def _listen(hass: HomeAssistant, connection: ActiveConnection, message: _Message) -> None:
    """The level and the sounds' names, twice a second. In a rehearsal, cries raise no alert."""
    await async_who(hass, connection.context(message))
    if not (room := _room(hass, connection, message)):
        return
    ongoing: set[str] = set()

    @callback
    def send(heard: Heard) -> None:
        ongoing.update(event.sound for event in heard.events)
        if heard.steps and len(power := heard.steps.power):
            level = round(10 * log10(max(float(power.max()), _FAINTEST)))
            connection.send_message(
                event_message(message["id"], {"level": level, "sounds": sorted(ongoing)})
            )
        latest = {event.sound: event.over for event in heard.events}
        ongoing.difference_update(sound for sound, over in latest.items() if over)

    @callback
    def stop() -> None:
        disconnect()
        room.rehearsal.end(stop)

    if message.get("rehearsal"):
        room.rehearsal.begin(stop, CRIES)
        async_dispatcher_send(hass, ROOMS_CHANGED)
    disconnect = async_dispatcher_connect(hass, room.audio_signal, send)
    connection.subscriptions[message["id"]] = stop
    connection.send_result(message["id"])


@websocket_command(
    {"type": "earshot/walk", "room": str, probatio.Optional("step"): probatio.Coerce(Step)}
)
@async_response
async def _walk(hass: HomeAssistant, connection: ActiveConnection, message: _Message) -> None:
    """Go on to a step of the walk test or, without one, give it up."""
    await async_who(hass, connection.context(message))
    if not (room := _room(hass, connection, message)):
        return
    results = []
    if "step" in message:
        results = await room.walk_test.async_begin(message["step"])
    else:
        room.walk_test.async_cancel()
    async_dispatcher_send(hass, ROOMS_CHANGED)
    connection.send_result(message["id"], [(good, asdict(text)) for good, text in results])


def _room(
    hass: HomeAssistant, connection: ActiveConnection, message: _Message
) -> RoomCoordinator | None:
    if not (room := async_rooms(hass).get(message["room"])):
        connection.send_error(message["id"], ERR_NOT_FOUND, "Earshot is not running that room.")
    return room
