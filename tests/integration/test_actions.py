"""Actions during a reload, with invalid input, and with several incidents."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta
from unittest.mock import AsyncMock

import probatio
import pytest
from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import CoreState
from homeassistant.exceptions import ServiceValidationError

from custom_components.earshot import blueprint_files, web
from custom_components.earshot.rooms.store import RoomStore

RELOAD_PHASES = {
    "unloading": (RoomStore, "async_save_all"),
    "before_restore": (blueprint_files, "async_install"),
    "after_restore": (web, "async_show_panel"),
}


@pytest.fixture
def suspend_reload(hass, home, monkeypatch):
    """Hold a reload in one phase. The context's value starts an action, which must succeed."""

    @asynccontextmanager
    async def suspend_reload(phase):
        owner, name = RELOAD_PHASES[phase]
        original, device_id = getattr(owner, name), home.room.device_id
        reached, released = asyncio.Event(), asyncio.Event()

        async def wait_for_release(*args):
            reached.set()
            await released.wait()
            await original(*args)

        async def start_action(action, **data):
            call = hass.services.async_call(
                "earshot", action, {"device_id": device_id, **data}, True
            )
            tasks.append(asyncio.create_task(call))
            await asyncio.sleep(0)
            await hass.async_add_executor_job(int)  # the action loads translations in the executor

        monkeypatch.setattr(owner, name, wait_for_release)
        tasks = [asyncio.create_task(hass.config_entries.async_reload(home.entry.entry_id))]
        await reached.wait()
        yield start_action
        released.set()
        await asyncio.gather(*tasks)
        await home.wait(5)

    return suspend_reload


async def open_two_incidents(home):
    await home.set_up()
    await home.act("drill")
    await home.act("raise_alert")
    return {incident["kind"]: incident["id"] for incident in home.get_incidents()}


@pytest.mark.parametrize("phase", RELOAD_PHASES)
async def test_raise_alert_rings_during_reload(home, suspend_reload, phase):
    await home.set_up()
    async with suspend_reload(phase) as start_action:
        await start_action("raise_alert", reason="Stuck")
    (notification,) = home.first
    assert notification.data["message"].endswith("Stuck")
    assert home.state("event.incident").attributes["event_type"] == "call"


async def test_commands_apply_after_reload(home, suspend_reload):
    await home.set_up()
    await home.act("raise_alert")
    async with suspend_reload("before_restore") as start_action:
        await start_action("acknowledge", contact="Second")
        await start_action("visitors")
        await start_action("drill")
    incidents = {incident["kind"]: incident for incident in home.get_incidents()}
    assert incidents.keys() == {"call", "drill"}
    assert incidents["call"]["acknowledged_by"] == "Second"
    assert home.state("switch.visitors").state == "on"
    async with suspend_reload("unloading") as start_action:
        await start_action("resolve")
    assert not home.get_incidents()


async def test_switch_applies_while_unloading(hass, home, suspend_reload):
    await home.set_up()
    async with suspend_reload("unloading"):
        target = {"entity_id": "switch.bathroom_away"}
        await hass.services.async_call("switch", "turn_on", target, True)
    assert home.state("switch.away").state == "on"


async def test_queued_resolve_does_not_end_later_cord_alert(hass, home):
    await home.set_up(call=["binary_sensor.cord"])
    data = {"device_id": home.room.device_id}
    await hass.config_entries.async_unload(home.entry.entry_id)
    await hass.services.async_call("earshot", "resolve", data, True)
    for state in "on", "off":
        hass.states.async_set("binary_sensor.cord", state)
    await hass.async_block_till_done()
    await hass.config_entries.async_setup(home.entry.entry_id)
    assert [incident["kind"] for incident in home.get_incidents()] == ["call"]


async def test_queued_command_expires(hass, home, freezer):
    await home.set_up()
    data = {"device_id": home.room.device_id}
    await hass.config_entries.async_unload(home.entry.entry_id)
    await hass.services.async_call("earshot", "pause", data, True)
    freezer.tick(timedelta(minutes=11))
    await hass.config_entries.async_setup(home.entry.entry_id)
    assert home.state("switch.pause").state == "off"


async def test_raise_alert_reports_failed_setup_and_rings_after_recovery(hass, home, monkeypatch):
    await home.set_up()
    data = {"device_id": home.room.device_id}
    with monkeypatch.context() as patch:
        patch.setattr(RoomStore, "async_restore", AsyncMock(side_effect=OSError))
        await hass.config_entries.async_reload(home.entry.entry_id)
        with pytest.raises(ServiceValidationError):
            await hass.services.async_call("earshot", "raise_alert", data, True)
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(0)
    assert len(home.first) == 1


async def test_raise_alert_during_shutdown_rings_after_restart(hass, home):
    await home.set_up()
    hass.set_state(CoreState.stopping)
    hass.bus.async_fire(EVENT_HOMEASSISTANT_STOP)
    await hass.async_block_till_done()
    await home.act("raise_alert")
    assert not home.first
    hass.set_state(CoreState.running)
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(5)
    assert len(home.first) == 1


async def test_raise_alert_accepts_any_reason(home):
    await home.set_up()
    default = "An automation asked for help."
    cases = [
        ("x" * 501, "x" * 500),
        (" ", default),
        (None, default),
        (0, "0"),
        ({"room": [1]}, "{'room': [1]}"),
        ("a\ud800", "a?"),
    ]
    for reason, expected in cases:
        await home.act("raise_alert", reason=reason)
        assert home.first[-1].data["message"].endswith(f": {expected}")
        await home.act("resolve")


async def test_invalid_device_does_not_stop_alert_in_valid_rooms(home, caplog):
    await home.set_up()
    device_ids = ["deleted", None, home.room.device_id]
    await home.act("raise_alert", device_id=device_ids)
    assert len(home.first) == 1
    assert "skipped device_id ['deleted', 'None']" in caplog.text
    with pytest.raises(ServiceValidationError):
        await home.act("raise_alert", device_id="deleted")
    with pytest.raises(ServiceValidationError):
        await home.act("pause", device_id=device_ids)
    assert home.state("switch.pause").state == "off"


async def test_acknowledge_applies_to_each_listed_incident(home):
    incident_ids = await open_two_incidents(home)
    await home.act("acknowledge", incident=["closed", *incident_ids.values()])
    (incident,) = home.get_incidents()  # an acknowledged drill ends
    assert (incident["kind"], incident["acknowledged_by"]) == ("call", "Someone")


async def test_resolve_ends_only_listed_incidents(home):
    incident_ids = await open_two_incidents(home)
    with pytest.raises(probatio.Invalid):
        await home.act("resolve", incident=[])
    await home.act("resolve", incident=["closed", incident_ids["drill"]])
    assert [incident["kind"] for incident in home.get_incidents()] == ["call"]
    await home.act("resolve", incident=incident_ids["call"])
    assert not home.get_incidents()
