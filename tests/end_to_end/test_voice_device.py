"""Discovery, the stream, the shipped model and the check-in, through real Assist pipelines."""

from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from earshot_core.common.sounds import Sound
from earshot_core.hearing.heard import hear
from earshot_core.hearing.model import SoundModel
from earshot_core.microphone.decode import read_file
from model_tools.scenes import visit
from model_tools.scenes.acoustics import room_tone
from testbed.browser import browser
from testbed.discovery import VoiceDevice, announce_device, install_devices
from testbed.esphome_stream import serve_esphome_stream
from testbed.home_assistant import HomeAssistant
from testbed.microphones import LiveRoom
from testbed.network import wait_for
from tests.clips import clips
from tests.end_to_end.pages import PHONE, photograph, press

PASSWORD = "s3cret:ü"
FLOW_PATH = "/api/config/config_entries/flow"
# Each room has its own device, so that the three check-ins time out together.
TRANSCRIPTS = {
    "answer": ["Oh, I'm fine, dear."],
    "cough": ["Okay.", "Yeah.", "", "I'm fine."],  # the last is for the carer's question
    "silence": [],
}


@pytest.fixture
def live_room():
    return LiveRoom()


@pytest.fixture
def devices(live_room):
    with ExitStack() as stack:
        yield [
            VoiceDevice(
                name="Device",
                mac=f"02:00:00:00:00:0{index}",
                area=name.title(),
                stream_url=stack.enter_context(serve_esphome_stream(live_room, PASSWORD)),
                transcripts=transcripts,
            )
            for index, (name, transcripts) in enumerate(TRANSCRIPTS.items())
        ]


@pytest.fixture
def home(tmp_path, devices):
    install_devices(home := HomeAssistant(tmp_path), devices)
    with home:
        pipeline = home.ask(
            "assist_pipeline/pipeline/create",
            name="Local",
            conversation_engine="conversation.home_assistant",
            stt_engine="stt.answer_device",
            tts_engine="tts.answer_device_voice",
            **dict.fromkeys(
                ["language", "conversation_language", "stt_language", "tts_language"], "en"
            ),
            **dict.fromkeys(["tts_voice", "wake_word_entity", "wake_word_id"]),
        )
        home.ask("assist_pipeline/pipeline/set_preferred", pipeline_id=pipeline["id"])
        yield home


@pytest.fixture
def clear_fall(recordings):
    """The candidate that the shipped model scores highest, so that new weights need no change."""
    model, rng = SoundModel(), np.random.default_rng(0)

    def get_fall_score(audio):
        samples = room_tone(rng, 2 + len(audio) / 16000, -62)
        samples[-len(audio) :] += audio
        events = (event for chunk in hear(model, [samples]) for event in chunk.events)
        return max((event.score for event in events if event.sound is Sound.FALL), default=0)

    paths = [recordings / f"clips/safe-falls/{index:04}.opus" for index in range(8)]
    candidates = [*clips(recordings, [Sound.FALL]), *map(read_file, paths)]
    audio = max((visit.in_a_bathroom([clip], rng) for clip in candidates), key=get_fall_score)
    assert get_fall_score(audio) > 0.7
    return audio


def discover(home, device):
    def find_flow():
        flows = home.ask("config_entries/flow/progress")
        return next((flow for flow in flows if flow["context"]["unique_id"] == device.mac), None)

    announce_device(home, device, "earshot.voice-pe")
    return f"{FLOW_PATH}/{wait_for(find_flow, 20, f'discovery of {device.mac}')['flow_id']}"


def configure_room(home, device, index):
    """Add a radar and a telephone, and ask at once instead of 45 s after the fall."""
    name = device.area.lower()
    room_id = home.ask("config_entries/subentries/list", entry_id=home.entry_id())[index]
    path = "/api/config/config_entries/subentries/flow"
    step = home.post(
        path, {"handler": [home.entry_id(), "room"], "subentry_id": room_id["subentry_id"]}
    )
    path += f"/{step['flow_id']}"
    values = get_suggested_values(home.post(path, get_suggested_values(step)))
    assert values["speaker"] == f"assist_satellite.{name}_device"
    assert values["fine"] == [f"binary_sensor.{name}_device_answer_button"]
    assert values["flash"] == [f"light.{name}_device_led_ring"]
    additions = {"presence": ["binary_sensor.radar"], "telephone": "+44 1632 960001"}
    step = home.post(path, values | additions | {"fall_wait": 15})
    assert step["reason"] == "reconfigure_successful"


def get_suggested_values(step):
    fields = (field for field in step["data_schema"] if "description" in field)
    return {field["name"]: field["description"]["suggested_value"] for field in fields}


def get_messages(home, name):
    return home.entity(f"assist_satellite.{name}_device")["attributes"]["messages"]


def get_incident_events(home, name):
    return [event["event_type"] for event in home.events(f"event.{name}_incident")]


def get_repairs(home):
    return {issue["translation_key"] for issue in home.ask("repairs/list_issues")["issues"]}


def wait_until_listening(home):
    for name in TRANSCRIPTS:
        home.await_state(f"sensor.{name}_microphone", "listening")


@pytest.mark.usefixtures("chromium")
def test_discovered_device_hears_fall_and_asks(clear_fall, home, phone, devices, live_room):
    home.post("/api/states/binary_sensor.radar", {"state": "off"})
    for device in devices:
        form = home.get(path := discover(home, device))
        answers = get_suggested_values(form) | {"password": PASSWORD}
        if device is devices[0]:
            assert home.post(path, {"password": "typo"})["errors"] == {"base": "wrong_password"}
            answers["contacts"] = [phone.contact]
        assert home.post(path, answers)["type"] != "form"
    wait_until_listening(home)
    for index, device in enumerate(devices):
        configure_room(home, device, index)
    wait_until_listening(home)

    home.post("/api/states/binary_sensor.radar", {"state": "on"})
    live_room.play(np.concatenate([np.zeros(3 * 16000, np.float32), clear_fall]))
    wait_for(lambda: len(phone.pushes) >= 2, 90, "two alerts")
    assert get_incident_events(home, "answer") == ["check_in", "resolved"]
    assert {push["title"] for push in phone.pushes} == {
        "Earshot, Cough: possible fall",
        "Earshot, Silence: possible fall",
    }
    assert phone.pushes[0]["data"]["actions"][-1]["uri"] == "tel:+441632960001"
    assert len(get_messages(home, "answer")) == 1
    assert [text[:5] for text in get_messages(home, "cough")] == ["This ", "Sorry", "Sorry"]
    assert [text[:5] for text in get_messages(home, "silence")] == ["This "] * 3

    with browser(home, **PHONE) as page:
        page.goto("/earshot")
        page.get_by_role("button", name="Cough").press("Enter")
        call_link = page.get_by_role("link", name="Call her")
        expect(call_link).to_have_attribute("href", "tel:+441632960001")
        press(page, "Ask again now")
        expect(page.get_by_role("status").filter(has_text="they are fine")).to_be_visible()
        photograph(page, "asked-again")
        page.get_by_role("textbox", name="A sentence for the speaker").fill("<b>{{ 1 }} Stay still")
        press(page, "Say it")
        expect(page.get_by_role("status").filter(has_text="<b>{{ 1 }} Stay still")).to_be_visible()
    assert get_messages(home, "cough")[-1] == "<b>{{ 1 }} Stay still"
    assert home.entity("binary_sensor.cough_problem")["state"] == "on"

    satellite = home.ask("config/entity_registry/get", entity_id="assist_satellite.answer_device")
    request = {"text": "I have fallen!", "device_id": satellite["device_id"]}
    response = home.ask("conversation/process", **request)["response"]
    assert response["speech"]["plain"]["speech"] == "I am calling your contacts now."
    wait_for(lambda: "call" in get_incident_events(home, "answer"), 10, "the call")
    assert "custom_components.earshot" not in home.log
    assert not get_repairs(home) & {"bad_speaker", "bad_speech_to_text"}

    room = {"device_id": home.device("Silence")}
    home.post("/api/states/sensor.failing_engine", {"state": "tts"})
    with pytest.raises(RuntimeError, match="speaker_failed"):
        home.ask(
            "call_service", domain="earshot", service="say", service_data=room | {"message": "Hi"}
        )
    assert "bad_speaker" in get_repairs(home)
    home.post("/api/states/sensor.failing_engine", {"state": "stt"})
    home.call("earshot.resolve", **room)
    home.call("earshot.drill", **room)
    wait_for(lambda: "bad_speech_to_text" in get_repairs(home), 10, "the Repairs item")
    wait_for(lambda: "press your button" in get_messages(home, "silence")[-1], 10, "the fallback")

    assert "blocking call" not in home.log
    assert "s3cret" not in home.log
    sockets = psutil.Process(home.process.pid).net_connections()
    assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
