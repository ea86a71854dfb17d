"""What the card is told, and what diagnostics give away."""

import json
from dataclasses import replace

import numpy as np

from custom_components.earshot.core.common.sounds import Sound
from custom_components.earshot.core.detection.detection import Stage
from custom_components.earshot.core.hearing.heard import Heard
from custom_components.earshot.core.hearing.listener import SoundEvent
from custom_components.earshot.core.hearing.scorer import Steps
from custom_components.earshot.diagnostics import async_get_config_entry_diagnostics


async def ask(client, kind, **fields):
    await client.send_json_auto_id({"type": kind, **fields})
    while (answer := await client.receive_json())["type"] != "result":
        pass
    return answer


async def test_the_card_follows_an_alert_and_sees_earshot_stop(hass, home, hass_ws_client):
    await home.set_up()
    await home.hear("door", "footsteps", "fall", *["handling", "knock"] * 4, "help")
    client = await hass_ws_client()
    await ask(client, "earshot/subscribe")
    (room,) = (await client.receive_json())["event"]["rooms"]
    assert room["incidents"][0]["called"] == ["First"]
    assert "fall" in [sound for _, sound in room["incidents"][0]["heard"]]
    past = (await ask(client, "earshot/history", room="room1", days=28))["result"]
    assert (len(past["alerts"]), len(past["days"])) == (1, 1)
    assert not (await ask(client, "earshot/history", room="attic", days=28))["success"]
    await hass.config_entries.async_unload(home.entry.entry_id)
    await home.wait(5)
    assert (await client.receive_json())["event"]["rooms"] == []


async def test_a_fall_and_its_cries_get_one_set_of_buttons(hass, home, hass_ws_client):
    await home.set_up(fall_wait=30)
    await home.hear("door", "footsteps", "help", "help")
    await home.hear("toilet_flush", "footsteps", "door", "handling", "fall")
    await home.wait(60)
    await home.act("drill")
    client = await hass_ws_client()
    await ask(client, "earshot/subscribe")
    (room,) = (await client.receive_json())["event"]["rooms"]
    collapse, drill = room["incidents"]
    assert (collapse["kind"], drill["kind"]) == ("fall", "drill")
    assert {"help", "fall"} <= {sound for _, sound in collapse["heard"]}
    assert "moving about" not in str(collapse["cause"])
    assert (collapse["kinds"], len(collapse["ids"])) == (["fall", "distress"], 2)
    for incident_id in collapse["ids"]:
        await home.act("acknowledge", incident=incident_id)
    problems = hass.states.get("binary_sensor.bathroom_problem").attributes["incidents"]
    assert [bool(each["acknowledged_by"]) for each in problems] == [True, True, False]


async def test_call_is_never_grouped_with_another_incident(home):
    await home.set_up()
    await home.hear("help", "help")
    await home.act("raise_alert")
    assert [panel["kinds"] for panel in home.card["incidents"]] == [["call"], ["distress"]]


async def test_collapse_notice_is_pending_unless_a_trial_suppressed_it(home, monkeypatch):
    await home.set_up()
    await home.act("drill")
    await home.hear("help", "help")
    view = home.room.view
    for suppressed, expected in (
        (False, [("distress", True), ("drill", False)]),
        (True, [("drill", False), ("distress", False)]),
    ):
        notice = replace(view.incidents["distress"], stage=Stage.NOTICE, suppressed=suppressed)
        incidents = {**view.incidents, "distress": notice}
        with monkeypatch.context() as patch:
            patch.setattr(type(home.room), "view", replace(view, incidents=incidents))
            panels = home.card["incidents"]
        assert [(panel["kind"], panel["pending"]) for panel in panels] == expected


async def test_a_rehearsal_lets_cries_pass_for_two_minutes_even_when_tried_again(
    home, hass_ws_client
):
    await home.set_up()
    client = await hass_ws_client()
    first = await ask(client, "earshot/listen", room="room1", rehearsal=True)
    await home.wait(5)
    await ask(client, "earshot/listen", room="room1", rehearsal=True)
    await ask(client, "unsubscribe_events", subscription=first["id"])
    steps = Steps(*[np.zeros(1)] * len(Steps._fields))._replace(power=np.array([0.001]))
    home.room.audio_input.async_handle_chunk(
        Heard(2560, None, [SoundEvent(Sound.HELP, 0, 1, 0.9)], steps=steps)
    )
    assert (await client.receive_json())["event"] == {"level": -30, "sounds": ["help"]}
    await home.hear("help", "help")
    assert not home.first
    await home.wait(60)
    await home.hear("help", "help")
    assert not home.first
    assert home.card["rehearsal"]["sounds"] == ["distress", "help"]
    await home.wait(45)
    assert not home.card["rehearsal"]
    await home.hear("help", "help")
    assert home.first


async def test_diagnostics_name_no_address_and_no_person(hass, home):
    await home.set_up(
        password="s3cret", co2="sensor.air", options={"heartbeat": "http://127.0.0.1:9/s3cret"}
    )
    text = json.dumps(await async_get_config_entry_diagnostics(hass, home.entry))
    assert '"co2": "unavailable"' in text
    assert not any(word in text for word in ("s3cret", "127.0.0.1", "first", "Bathroom"))


async def test_the_gravest_alert_comes_first(hass, home, hass_ws_client):
    await home.set_up()
    await home.act("drill")
    await home.hear("door", "footsteps", "help", "help")
    client = await hass_ws_client()
    await ask(client, "earshot/subscribe")
    (room,) = (await client.receive_json())["event"]["rooms"]
    assert [each["kind"] for each in room["incidents"]] == ["distress", "drill"]
