"""How arrival events, repeated alerts and Pause's warning reach automations and contacts."""

from dataclasses import replace

from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import async_capture_events, async_mock_service

from custom_components.earshot.core.detection.detection import Kind, Stage
from custom_components.earshot.core.incidents.events import EventType, RoomEvent


async def dispatch_events(home, incident, *event_types):
    for event_type in event_types:
        home.room._dispatch_event(RoomEvent(home.room.view.time, event_type, incident))
    await home.wait(0)


async def test_alert_fires_once_more_when_nobody_arrives(hass, home):
    await home.set_up()
    await home.act("raise_alert")
    lights, locks, valves = (
        async_mock_service(hass, *action.split("."))
        for action in ("light.turn_on", "lock.unlock", "valve.close_valve")
    )
    blueprints = {
        "let_help_in": {"lights": ["light.hall"], "locks": ["lock.front"]},
        "shut_off_the_water": {"valves": ["valve.main"]},
    }
    rooms = {"rooms": [home.room.device_id]}
    automations = [
        {"use_blueprint": {"path": f"earshot/{name}.yaml", "input": inputs | rooms}}
        for name, inputs in blueprints.items()
    ]
    assert await async_setup_component(hass, "automation", {"automation": automations})
    logbook_entries = async_capture_events(hass, "earshot_logbook")
    incident = home.room.view.incidents[Kind.CALL]
    await dispatch_events(home, incident, EventType.NOT_ARRIVED, EventType.ALERT, EventType.ARRIVED)
    assert (len(lights), len(valves), len(locks), len(home.first)) == (1, 1, 0, 1)
    assert [entry.data["message"] for entry in logbook_entries] == [
        "(help requested) Nobody has been heard arriving.",
        "(help requested) An automation asked for help.",
        "(help requested) There are signs that someone has arrived.",
    ]


async def test_collapse_notice_is_prompt_and_can_be_dismissed(home):
    await home.set_up()
    await home.hear("help", "help")
    notice = replace(home.room.view.incidents[Kind.DISTRESS], stage=Stage.NOTICE)
    await dispatch_events(home, notice, EventType.NOTICE)
    alert, warning = home.first
    assert warning.data["data"]["priority"] == "high"
    assert "channel" not in warning.data["data"]
    assert warning.data["data"]["tag"] == alert.data["data"]["tag"]
    await home.tap(warning, "False alarm")
    assert not home.get_incidents()
    home.first.clear()
    await dispatch_events(home, notice, EventType.RESOLVED)
    (update,) = home.first
    assert update.data["message"].startswith("Over")
    assert update.data["data"]["tag"] == warning.data["data"]["tag"]
