"""Earshot's triggers, and each blueprint made into an automation."""

from hashlib import sha256

import probatio
import pytest
from homeassistant.helpers.trigger import async_validate_trigger_config
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import async_capture_events, async_mock_service


@pytest.fixture
async def automate(hass, home):
    async def automate(name, *, rooms=True, **inputs):
        inputs |= {"rooms": [home.room.device_id]} if rooms else {}
        automation = {"use_blueprint": {"path": f"earshot/{name}.yaml", "input": inputs}}
        assert await async_setup_component(hass, "automation", {"automation": automation})
        await home.wait(5)
        assert [each.state for each in hass.states.async_all("automation")] == ["on"]

    yield automate
    await hass.services.async_call("automation", "turn_off", {"entity_id": "all"}, True)


def mock(hass, *actions):
    return [async_mock_service(hass, *action.split(".")) for action in actions]


async def test_each_trigger_fires_once_and_a_sound_sets_off_none(hass, home):
    await home.set_up()
    names = "visit_started", "alert", "acknowledged", "visit_ended", "resolved", "notice"
    automations = [
        {
            "triggers": {
                "trigger": f"earshot.{name}",
                "target": {"device_id": home.room.device_id},
            },
            "actions": {"event": "fired", "event_data": {"name": name}},
        }
        for name in names
    ]
    assert await async_setup_component(hass, "automation", {"automation": automations})
    fired = async_capture_events(hass, "fired")
    await home.hear("door", "footsteps", "handling", "shower", "fall")
    await home.wait(280)
    await home.act("acknowledge")
    await home.hear("door", "footsteps", "handling", "handling", "handling", "handling")
    await home.hear("toilet_flush", "tap", "footsteps", "door")
    await home.wait(180)
    home.sending = False
    await home.wait(90)
    assert [event.data["name"] for event in fired] == list(names)


@pytest.mark.parametrize("at_once", [False, True])
async def test_help_is_let_in_but_not_for_a_drill(hass, home, automate, at_once):
    await home.set_up()
    lit, unlocked = mock(hass, "light.turn_on", "lock.unlock")
    await automate("let_help_in", lights=["light.hall"], locks=["lock.front"], at_once=at_once)
    for action in "drill", "acknowledge":
        await home.act(action)
    assert not lit + unlocked
    await home.hear("help", "help")
    assert (len(lit), len(unlocked)) == (1, at_once)
    await home.act("acknowledge")
    assert unlocked[-1].data["entity_id"] == ["lock.front"]


async def test_the_water_is_shut_off(hass, home, automate):
    await home.set_up()
    closed, off = mock(hass, "valve.close_valve", "switch.turn_off")
    await automate("shut_off_the_water", valves=["valve.main", "switch.pump"])
    home.send("tap")
    await home.wait(330)
    assert [call.data["entity_id"] for call in closed + off] == [["valve.main"], ["switch.pump"]]


async def test_the_room_is_warmed_and_the_heating_put_back(hass, home, automate):
    hass.states.async_set("sensor.warmth", "15")
    await home.set_up(temperature="sensor.warmth")
    saved, warmed, restored = mock(hass, "scene.create", "climate.set_temperature", "scene.turn_on")
    await automate("warm_the_room", heating="climate.bathroom", minutes=10)
    await home.wait(1900)
    assert (warmed[0].data["temperature"], restored) == (22, [])
    await home.wait(600)
    assert restored[0].data["entity_id"] == [f"scene.{saved[0].data['scene_id']}"]


async def test_the_fan_runs_after_a_shower_only(hass, home, automate):
    await home.set_up()
    on, off = mock(hass, "homeassistant.turn_on", "homeassistant.turn_off")
    await automate("run_the_fan", fan="fan.bathroom", minutes=5)
    await home.visit("toilet_flush")
    assert not on
    await home.wait(300)
    await home.visit("shower", seconds=200)
    await home.wait(200)
    assert (len(on), len(off)) == (1, 0)
    await home.wait(300)
    assert len(off) == 1


@pytest.mark.parametrize(("after", "before", "lit"), [("11:00", "13:00", 1), ("22:00", "07:00", 0)])
async def test_the_night_light(hass, home, automate, after, before, lit):
    await home.set_up()
    on, off = mock(hass, "light.turn_on", "light.turn_off")
    occupied = "binary_sensor.bathroom_occupied"
    await automate(
        "night_light",
        rooms=False,
        occupied=occupied,
        light="light.hall",
        after=after,
        before=before,
    )
    await home.visit("toilet_flush")
    assert (len(on), len(off)) == (lit, 0)
    await home.wait(200)
    assert len(off) == lit


@pytest.mark.parametrize("hearing", [True, False])
async def test_the_summary_never_looks_well_while_deaf(hass, home, automate, hearing):
    await home.set_up([])
    (sent,) = mock(hass, "notify.send_message")
    await automate("morning_summary", recipients=["notify.kim"], at="12:10:00")
    await home.visit("toilet_flush")
    home.sending = hearing
    await home.wait(600)
    (message,) = (call.data["message"] for call in sent)
    assert message.startswith(
        "Bathroom: Listening. Last heard" if hearing else "Bathroom: Cannot hear."
    )


async def test_the_heartbeat_blueprint(hass, home, automate):
    await home.set_up()
    beats = async_capture_events(hass, "beat")
    await automate("outside_heartbeat", rooms=False, beat=[{"event": "beat"}])
    await home.wait(620)
    home.sending = False
    await home.wait(600)
    assert len(beats) == 2


@pytest.mark.parametrize("entity", ["event.bathroom_sound", "event.bathroom_visit", "light.hall"])
async def test_a_trigger_that_could_never_fire_is_refused(hass, home, entity):
    await home.set_up()
    trigger = {"platform": "earshot.alert", "target": {"entity_id": entity}}
    with pytest.raises(probatio.Invalid, match=f"{entity} cannot fire this trigger"):
        await async_validate_trigger_config(hass, [trigger])


async def test_an_upgrade_renews_blueprints_but_not_those_that_the_user_changed(
    hass, home, hass_storage, tmp_path
):
    await home.set_up()
    old, edited, deleted, *_ = tmp_path.glob("blueprints/automation/earshot/*")
    shipped = old.read_bytes()
    for each in old, edited:
        hass_storage["earshot_blueprints"]["data"][each.name] = sha256(b"old").hexdigest()
    old.write_text("old")
    edited.write_text("mine")
    deleted.unlink()
    await hass.config_entries.async_reload(home.entry.entry_id)
    assert (old.read_bytes(), edited.read_text(), deleted.exists()) == (shipped, "mine", False)
