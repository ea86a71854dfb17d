import asyncio
import json
from datetime import datetime
from pathlib import Path

import pytest
from homeassistant.components import persistent_notification
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED
from homeassistant.core import CoreState
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import issue_registry as ir
from probatio import Invalid
from pytest_homeassistant_custom_component.common import async_mock_service


def messages(calls):
    return [call.data["message"] for call in calls]


def shown(hass):
    return list(persistent_notification._async_get_or_create_notifications(hass).values())


async def test_an_alert_escalates_is_acknowledged_and_everyone_learns_how_it_ended(home):
    await home.set_up(fall_wait=270)
    await home.hear("door", "footsteps", "fall")
    await home.wait(270)
    (alert,) = home.first
    assert alert.data["title"] == "Earshot, Bathroom: possible fall"
    assert alert.data["data"]["push"]["sound"]["critical"] == 1
    assert {"ttl": 0, "priority": "high", "channel": "alarm_stream"}.items() < alert.data[
        "data"
    ].items()
    assert home.state("binary_sensor.problem").state == "on"

    await home.wait(120)
    await home.tap(home.second[0], "I'm going")
    await home.wait(600)
    assert (len(home.first), len(home.second)) == (3, 2)
    assert messages(home.first)[-1].startswith("Second is going.")

    await home.hear("footsteps", "handling", "speech", "tap", "speech", "footsteps", "door")
    await home.wait(180)
    for phone in home.first, home.second:
        assert messages(phone)[-1].startswith("Over: The room has been left.")
    assert home.state("binary_sensor.problem").state == "off"


async def test_false_alarm_closes_it_and_the_same_button_cannot_close_the_next(home):
    await home.set_up()
    await home.hear("help", "help")
    await home.tap(home.first[0], "False alarm")
    assert "First called it a false alarm" in messages(home.first)[-1]
    await home.hear("help", "help")
    await home.tap(home.first[0], "False alarm")
    assert home.state("binary_sensor.problem").state == "on"


@pytest.mark.parametrize("trouble", ["missing", "throws", "hangs"])
async def test_a_broken_notifier_holds_up_no_other(hass, home, trouble):
    async def broken(call):
        await asyncio.sleep(3600 * (trouble == "hangs"))
        raise RuntimeError

    if trouble != "missing":
        hass.services.async_register("notify", "broken", broken)
    await home.set_up(["notify.broken", "notify.mobile_app_second"])
    await home.hear("help", "help")
    await home.wait(20 * (trouble == "hangs"))
    assert len(home.second) == 1
    (issue,) = ir.async_get(hass).issues.values()
    assert issue.translation_placeholders == {"contact": "Broken"}


async def test_any_notify_target_works(hass, home):
    hass.states.async_set("notify.family_chat", "unknown")
    chat = async_mock_service(hass, "notify", "send_message")
    mail = async_mock_service(hass, "notify", "mail")
    await home.set_up(["notify.family_chat", "notify.mail"])
    await home.hear("help", "help")
    await home.wait(120)
    assert chat[0].data["entity_id"] == "notify.family_chat"
    assert chat[0].data["message"].startswith("Earshot, Bathroom: call for help.")
    assert set(mail[0].data) == {"title", "message"}


async def test_with_no_contact_it_shows_in_home_assistant_and_in_repairs(hass, home):
    await home.set_up([])
    await home.hear("help", "help")
    assert [each["title"] for each in shown(hass)] == ["Earshot, Bathroom: call for help"]
    assert ir.async_get(hass).async_get_issue("earshot", "no_contacts")


async def test_a_reload_keeps_the_clock_the_place_in_the_list_and_the_acknowledgement(hass, home):
    async def reload_and_wait(seconds):
        await hass.config_entries.async_reload(home.entry.entry_id)
        await home.wait(seconds)

    await home.set_up(fall_wait=270)
    await home.hear("door", "footsteps", "fall")
    await home.wait(200)
    await reload_and_wait(140)
    assert (len(home.first), len(home.second)) == (2, 0)
    await reload_and_wait(60)
    (incident,) = home.state("binary_sensor.problem").attributes["incidents"]
    await home.act("acknowledge", incident=incident["id"])
    await reload_and_wait(600)
    assert (len(home.first), len(home.second)) == (3, 2)
    assert home.state("binary_sensor.problem").attributes["incidents"][0]["acknowledged_by"]


async def test_an_alert_stored_by_the_first_format_is_still_open(hass, home, hass_storage, freezer):
    stored = json.loads((Path(__file__).parents[1] / "data/room_v1.json").read_text())
    hass_storage["earshot.room1"] = {"version": 1, "data": stored}
    freezer.move_to(datetime.fromtimestamp(stored["checked"] + 60).astimezone())
    await home.set_up()
    assert home.state("binary_sensor.occupied").state == "on"
    assert shown(hass)[0]["message"].startswith("A carer is going.")


async def test_a_frozen_microphone_never_reads_as_a_quiet_room(home):
    await home.set_up()
    assert home.state("sensor.current_sound").state == "quiet"
    home.sending = False
    await home.wait(25)
    assert home.state("sensor.microphone").state == "stalled"
    assert home.state("binary_sensor.problem").state == "on"
    for name in "sensor.current_sound", "binary_sensor.occupied", "sensor.occupancy_probability":
        assert home.state(name).state == "unavailable"
    await home.wait(60)
    assert home.first[0].data["data"]["push"] == {"interruption-level": "passive"}


async def test_a_fault_in_earshot_itself_neither_looks_well_nor_stops_the_calls(home, monkeypatch):
    await home.set_up()
    await home.hear("help", "help")
    monkeypatch.setattr(home.room.pipeline, "process", None)
    await home.wait(130)
    assert "Earshot, Bathroom: Earshot cannot hear" in [call.data["title"] for call in home.first]
    assert home.second
    assert home.state("sensor.microphone").state == "internal_error"
    assert home.state("binary_sensor.problem").state == "on"


async def test_sensors_join_in_and_show_as_evidence(hass, home):
    hass.states.async_set("light.ceiling", "off")
    hass.states.async_set("sensor.warmth", "50", {"unit_of_measurement": "°F"})
    await home.set_up(light="light.ceiling", temperature="sensor.warmth")
    hass.states.async_set("light.ceiling", "on")
    await home.hear("toilet_flush")
    assert home.state("sensor.occupancy_probability").attributes["evidence"]["light_on"] > 0
    hass.states.async_set("light.ceiling", "off")
    await home.wait(1800)
    assert home.state("binary_sensor.occupied").state == "off"
    assert home.state("event.incident").attributes["event_type"] == "cold_room"


async def test_a_pause_closes_the_stream_keeps_the_alert_and_ends_by_itself(home):
    await home.set_up()
    await home.hear("help", "help")
    await home.act("pause", duration={"minutes": 2})
    assert (home.listeners, home.state("sensor.microphone").state) == ([], "paused")
    await home.wait(135)
    assert home.state("sensor.microphone").state == "listening"
    assert (home.state("binary_sensor.problem").state, len(home.second)) == ("on", 1)


async def test_a_pause_during_start_up_is_not_lost(hass, home):
    hass.set_state(CoreState.starting)
    await home.set_up()
    await home.act("pause")
    hass.bus.async_fire(EVENT_HOMEASSISTANT_STARTED)
    await home.wait(5)
    assert (home.listeners, home.state("sensor.microphone").state) == ([], "paused")


async def test_buttons_and_switches(hass, home):
    async def use(action, name):
        await hass.services.async_call(
            *action.split("."), {"entity_id": home.state(name).entity_id}, True
        )
        await home.wait(5)

    await home.set_up()
    await use("button.press", "button.run_a_drill")
    await use("button.press", "button.acknowledge")
    assert "only a drill" in messages(home.first)[0]
    assert "no contact answered" in messages(home.first)[1]
    await use("switch.turn_on", "switch.away")
    assert home.state("switch.away").attributes["until"]
    await home.hear("door", "footsteps", "handling", "toilet_flush")
    assert home.state("switch.away").state == "off"


async def test_actions_refuse_what_makes_no_sense(home):
    await home.set_up()
    with pytest.raises(Invalid):
        await home.act("pause", duration={"days": 30})
    with pytest.raises(ServiceValidationError):
        await home.act("drill", device_id="a toaster")


async def test_a_media_player_asks_and_a_button_answers(hass, home):
    hass.states.async_set("media_player.bathroom", "idle")
    hass.states.async_set("tts.voice", "unknown")
    spoken = async_mock_service(hass, "tts", "speak")
    await home.set_up(speaker="media_player.bathroom")
    await home.hear("door", "footsteps", "fall")
    await home.wait(60)
    assert spoken[0].data["media_player_entity_id"] == "media_player.bathroom"
    await home.act("resolve")
    await home.wait(300)
    assert not home.first


async def test_a_failing_notifier_keeps_its_token_out_of_the_log(hass, home, caplog):
    async def refuse(_):
        raise OSError("429 from https://chat.invalid/t0ken/send")

    hass.services.async_register("notify", "chat", refuse)
    await home.set_up(contacts=("notify.chat",))
    await home.act("drill")
    await home.wait(5)
    assert "Could not notify notify.chat: OSError" in caplog.text
    assert "t0ken" not in caplog.text
