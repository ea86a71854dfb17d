"""Outages, broken sensors, load on the recorder, and the heartbeat."""

import pytest
from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers import issue_registry as ir
from pytest_homeassistant_custom_component.common import async_capture_events, async_mock_service

from custom_components.earshot import web
from custom_components.earshot.core.common.faults import Fault
from custom_components.earshot.core.common.observations import OnlyHiss

MONITOR = "http://127.0.0.1:9/ping/t0ken"


def titles(calls):
    return [call.data["title"] for call in calls]


def repairs(hass):
    return {issue.translation_key: issue for issue in ir.async_get(hass).issues.values()}


async def test_an_outage_is_one_notice_then_one_alert_and_one_all_clear(hass, home):
    await home.set_up(others=["Hall", "Loft"])
    home.sending = False
    await home.wait(600)
    assert titles(home.first) == ["Earshot, 3 rooms: Earshot cannot hear"]
    assert all(name in home.first[0].data["message"] for name in ("Bathroom", "Hall", "Loft"))
    await home.wait(3030)
    assert len(home.first) == 2
    await home.tap(home.first[1], "I'm going")
    await home.wait(600)
    assert hass.states.get("binary_sensor.loft_problem").attributes["incidents"][0][
        "acknowledged_by"
    ]
    home.sending = True
    await home.wait(300)
    assert (len(home.first), len(home.second)) == (4, 0)
    assert "can hear again" in home.first[-1].data["message"]
    assert not repairs(hass)


def mend_the_room_that_spoke(home):
    """Either may have been first. Return the name of the other."""
    other = "Hall" if "room1" in home.first[-1].data["data"]["tag"] else "Bathroom"
    path = "Hall" if other == "Hall" else "unused"
    home.sending, home.unplugged = True, {f"rtsp://127.0.0.1/{path}"}
    return other


async def test_a_room_that_stays_deaf_after_an_outage_is_named(home):
    await home.set_up(others=["Hall"])
    home.sending = False
    await home.wait(120)
    other = mend_the_room_that_spoke(home)
    await home.wait(300)
    assert titles(home.first) == [
        "Earshot, 2 rooms: Earshot cannot hear",
        f"Earshot, {other}: Earshot cannot hear",
    ]
    assert "Over" not in home.first[1].data["message"]


async def test_an_outage_never_hides_a_room_with_someone_inside(home):
    await home.set_up(others=["Hall", "Loft"])
    await home.hear("door", "footsteps", "handling")
    home.sending = False
    await home.wait(200)
    (urgent,) = (call for call in home.first if "actions" in call.data["data"])
    assert urgent.data["title"] == "Earshot, Bathroom: Earshot cannot hear"


async def test_an_exception_in_one_room_touches_no_other_and_is_reported(hass, home, monkeypatch):
    await home.set_up(others=["Hall"])
    _, hall = home.entry.runtime_data.rooms.values()
    monkeypatch.setattr(hall.pipeline, "process", None)
    await home.wait(70)
    await home.hear("help", "help")
    assert titles(home.first) == [
        "Earshot, Hall: Earshot cannot hear",
        "Earshot, Bathroom: call for help",
    ]
    assert repairs(hass)["bad_microphone"].translation_placeholders["room"] == "Hall"


async def test_what_a_user_can_fix_is_in_repairs_until_it_is_fixed(hass, home):
    hass.states.async_set("sensor.air", "65535")
    await home.set_up(co2="sensor.air")
    assert home.state("sensor.sensor_problems").attributes["left_out"] == {"sensor.air": "absurd"}
    home.flaw = Fault.CLIPPING
    await home.wait(3600)
    assert "gain" in repairs(hass)["bad_microphone"].translation_placeholders["cause"]
    assert "sensor.air" in repairs(hass)["bad_sensors"].translation_placeholders["cause"]
    home.flaw = None
    hass.states.async_set("sensor.air", "650")
    await home.wait(10)
    assert not repairs(hass)


async def test_a_sound_does_not_outlast_its_stream(home):
    await home.set_up()
    home.send("shower")
    assert home.state("sensor.current_sound").state == "shower"
    home.room._handle_stream_closed()
    assert home.state("sensor.current_sound").state == "quiet"


async def test_a_damaged_history_is_set_aside_and_alerts_go_on(hass, home, hass_storage):
    hass_storage["earshot.room1.journal"] = {"version": 1, "data": {"stays": [["x"]]}}
    await home.set_up()
    await home.hear("help", "help")
    assert "bad_journal" in repairs(hass)
    assert home.first


async def test_a_pause_turns_the_microphones_own_switch_off_but_never_overrules_a_person(
    hass, home
):
    hass.states.async_set("switch.capture", "on")
    await home.set_up(capture="switch.capture")
    off, on = (async_mock_service(hass, "switch", f"turn_{each}") for each in ("off", "on"))
    await home.act("pause", duration=60)
    assert off[0].data == {"entity_id": "switch.capture"}
    hass.states.async_set("switch.capture", "unavailable")
    await home.wait(120)
    await hass.config_entries.async_reload(home.entry.entry_id)
    assert not on
    hass.states.async_set("switch.capture", "off")
    await home.wait(5)
    assert len(on) == 1
    for state in "on", "off":
        hass.states.async_set("switch.capture", state)
        await home.wait(10)
    assert len(on) == 1


async def test_a_radio_all_day_does_not_fill_the_recorder_or_hide_a_flush(hass, home):
    await home.set_up()
    for _ in range(400):  # which uses up the burst
        await home.hear("speech", "handling")
    rows = async_capture_events(hass, EVENT_STATE_CHANGED)
    for _ in range(180):
        await home.hear("speech", "handling")
    assert len(rows) * 48 < 1500
    await home.hear("toilet_flush")
    assert home.state("event.sound").attributes["event_type"] == "toilet_flush"


async def test_a_microphone_that_fails_every_20_seconds_does_not_fill_the_recorder(hass, home):
    async def flap(times):
        for _ in range(times):
            home.listeners[0][1].failed(Fault.DISCONNECTED)
            home.sending = False
            await home.wait(5)
            home.sending = True
            await home.wait(15)

    await home.set_up()
    rows = async_capture_events(hass, EVENT_STATE_CHANGED)
    await flap(900)
    at_first = len(rows)
    await flap(180)
    assert at_first + 19 * (len(rows) - at_first) < 1500
    assert hass.states.get("binary_sensor.earshot_watching").state == "off"


async def test_a_microphone_in_doubt_stops_the_watching(hass, home):
    await home.set_up()
    home.room.async_submit_observation(OnlyHiss())
    await home.wait(10)
    assert home.state("sensor.microphone").state == "hears_nobody"
    assert hass.states.get("binary_sensor.earshot_watching").state == "off"
    assert "nobody is heard" in home.first[0].data["message"]
    assert "nobody is heard" in str(home.card["incidents"])
    assert home.repairs("bad_microphone")


async def test_a_renamed_sensor_and_speaker_are_followed(hass, home):
    registry = er.async_get(hass)
    lux, radio = (registry.async_get_or_create(d, "test", "1") for d in ("sensor", "media_player"))
    await home.set_up(light=[lux.entity_id], speaker=radio.entity_id)
    for each in lux, radio:
        registry.async_update_entity(each.entity_id, new_entity_id=f"{each.domain}.new")
    await home.wait(10)
    assert (home.room.sensors["light"], home.room.config["speaker"]) == (
        ["sensor.new"],
        "media_player.new",
    )


async def test_a_cord_that_is_renamed_in_the_midst_of_a_reload_still_calls(hass, home, monkeypatch):
    async def rename(_):
        monkeypatch.setattr(web, "async_show_panel", show_panel)
        registry.async_update_entity(cord.entity_id, new_entity_id="binary_sensor.new")

    registry, show_panel = er.async_get(hass), web.async_show_panel
    cord = registry.async_get_or_create("binary_sensor", "test", "1")
    await home.set_up(call=[cord.entity_id])
    monkeypatch.setattr(web, "async_show_panel", rename)
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(10)
    hass.states.async_set("binary_sensor.new", "on")
    await home.wait(5)
    assert titles(home.first) == ["Earshot, Bathroom: help requested"]


@pytest.mark.parametrize("repeats", [True, False])
async def test_co2_that_repeats_its_value_is_told_from_co2_that_has_stopped(hass, home, repeats):
    hass.states.async_set("sensor.co2", "600")
    await home.set_up(co2=["sensor.co2"])
    for _ in range(40):
        await home.wait(60)
        if repeats:
            hass.states.async_set("sensor.co2", "600")
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(5)
    assert (len(home.room.pipeline.snapshot()["co2"]["trend"]["times"]) > 20) == repeats


async def test_a_brief_pull_on_a_cord_during_a_reload_is_not_lost(hass, home):
    hass.states.async_set("binary_sensor.cord", "off")
    await home.set_up(call=["binary_sensor.cord"])
    await hass.config_entries.async_unload(home.entry.entry_id)
    for state in "on", "off":
        hass.states.async_set("binary_sensor.cord", state)
    await hass.async_block_till_done()
    await hass.config_entries.async_setup(home.entry.entry_id)
    await home.wait(5)
    assert titles(home.first) == ["Earshot, Bathroom: help requested"]


async def test_rooms_past_the_limit_are_refused(hass, home, monkeypatch):
    for module in "custom_components.earshot", "custom_components.earshot.config_flow":
        monkeypatch.setattr(f"{module}.MOST_ROOMS", 2)
    await home.set_up(others=["Hall", "Loft"])
    assert len(home.entry.runtime_data.rooms) == 2
    assert home.repairs("too_many_rooms")
    assert hass.states.get("binary_sensor.earshot_watching").state == "off"
    flows, room = hass.config_entries.subentries, (home.entry.entry_id, "room")
    assert (await flows.async_init(room, context={"source": "user"}))["reason"] == "too_many_rooms"


@pytest.mark.parametrize("status", [200, 500])
async def test_the_heartbeat_stops_while_a_room_is_deaf(hass, home, aioclient_mock, status):
    aioclient_mock.get(MONITOR, status=status)
    await home.set_up(options={"heartbeat": MONITOR})
    await home.wait(300)
    assert aioclient_mock.call_count == 5
    assert hass.states.get("binary_sensor.earshot_watching").state == "on"
    assert ("no_heartbeat" in repairs(hass)) == (status == 500)
    assert "t0ken" not in str(repairs(hass))
    home.sending = False
    await home.wait(300)
    assert aioclient_mock.call_count == 5
    assert hass.states.get("binary_sensor.earshot_watching").state == "off"


async def test_one_rooms_answered_alert_does_not_silence_the_outage(hass, home):
    hass.states.async_set("light.lamp", "off")
    await home.set_up(others=["Hall"], light="light.lamp")
    home.sending = False
    await home.wait(600)
    hass.states.async_set("light.lamp", "on")
    await home.wait(10)
    await home.tap(home.first[-1], "I'm going")
    hass.states.async_set("light.lamp", "off")
    await home.wait(120)
    home.first.clear()
    await home.wait(3000)
    (call, *_) = (each for each in home.first if "actions" in each.data["data"])
    assert call.data["title"] == "Earshot, 2 rooms: Earshot cannot hear"

    await home.tap(call, "I'm going")
    await home.wait(1800)
    home.first.clear()
    hass.states.async_set("light.lamp", "on")
    await home.wait(10)
    assert "someone was inside" in home.first[-1].data["message"]


async def test_going_to_any_room_of_an_outage_stops_its_calls(hass, home):
    await home.set_up(others=["Hall", "Loft"])
    home.sending = False
    await home.wait(3630)
    for name in "hall", "loft":
        await hass.services.async_call(
            "button", "press", {"entity_id": f"button.{name}_acknowledge"}, True
        )
    await home.wait(600)
    assert not home.second


async def test_a_failing_journal_holds_back_no_alert(home, monkeypatch):
    await home.set_up()
    monkeypatch.setattr(home.room.pipeline.journal_writer, "record_incident_event", None)
    await home.hear("help", "help")
    assert "Earshot, Bathroom: call for help" in titles(home.first)


async def test_a_pause_leaves_off_a_microphone_that_a_person_had_turned_off(hass, home):
    hass.states.async_set("switch.capture", "off")
    await home.set_up(capture="switch.capture")
    on = async_mock_service(hass, "switch", "turn_on")
    await home.act("pause", duration=60)
    await home.wait(180)
    assert not on


async def test_an_answer_covers_a_room_that_went_deaf_a_moment_later(home):
    await home.set_up(others=["Hall"])
    home.unplugged = {"rtsp://127.0.0.1/unused"}
    await home.wait(45)
    home.sending = False
    await home.wait(3580)
    await home.tap(home.first[-1], "I'm going")
    home.first.clear()
    await home.wait(600)
    assert not home.first + home.second


async def test_a_recovered_rooms_alarm_is_taken_off_the_phone(home):
    await home.set_up(others=["Hall"])
    home.sending = False
    await home.wait(3630)
    tag = home.first[-1].data["data"]["tag"]
    mend_the_room_that_spoke(home)
    await home.wait(200)
    last = [call for call in home.first if call.data["data"]["tag"] == tag][-1]
    assert last.data["message"] == "clear_notification" or "Over" in last.data["message"]


async def test_a_busy_half_hour_is_not_thinned(hass, home):
    await home.set_up()
    rows = async_capture_events(hass, EVENT_STATE_CHANGED)
    for _ in range(5):
        await home.visit(*["handling", "footsteps", "tap"] * 5, "toilet_flush", seconds=5)
        await home.wait(120)
    sounds = [row for row in rows if row.data["entity_id"] == "event.bathroom_sound"]
    assert len(sounds) == 5 * 21
