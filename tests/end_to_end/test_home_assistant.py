"""A real Home Assistant, a real RTSP server, real recordings and the shipped model."""

import json
import subprocess
import time
from importlib.util import find_spec

import numpy as np
import psutil

from earshot_core.common.sounds import Sound
from model_tools.scenes import visit
from testbed.environments import ROOT
from testbed.microphones import LiveRoom, http_microphone, rtsp_microphone
from testbed.network import free_port, wait_for
from tests.clips import clips

AUTOMATION = {
    "alias": "Unlock on a fall",
    "triggers": {
        "trigger": "event.received",
        "target": {"entity_id": "event.bathroom_incident"},
        "options": {"event_type": ["fall"]},
    },
    "actions": {"event": "unlock"},
}


def test_a_fall_over_rtsp_reaches_an_automation_and_a_phone(
    home, phone, rtsp, rtsp_login, recordings
):
    assert home.get("/api/config")["version"].startswith("2026.12")
    assert not find_spec("onnxruntime")
    assert not find_spec("sklearn")
    room, rng = LiveRoom(), np.random.default_rng(0)
    home.post("/api/states/sensor.lux", {"state": "0"})

    def play(*sounds):
        room.play(audio := visit.in_a_bathroom(clips(recordings, sounds), rng))
        time.sleep(len(audio) / 16000)
        return home.events("event.bathroom_sound")

    with rtsp_microphone(f"{rtsp}/bathroom", room) as url:
        answers = {"name": "Bathroom", "url": url, **rtsp_login}
        done = home.set_up(
            answers, {"light": "sensor.lux", "fall_wait": 15}, {"contacts": [phone.contact]}
        )
        assert done["type"] == "create_entry"
        home.post("/api/config/automation/config/unlock", AUTOMATION)
        home.await_state("binary_sensor.bathroom_occupied", "off")
        assert home.entity("sensor.bathroom_microphone")["attributes"]["runtime"] == "numpy"

        home.post("/api/states/sensor.lux", {"state": "150"})
        assert "toilet_flush" in [
            each["event_type"] for each in play(Sound.COUGH, Sound.TOILET_FLUSH)
        ]
        home.await_state("binary_sensor.bathroom_occupied", "on")
        assert "fall" in [each["event_type"] for each in play(Sound.FALL)]
        wait_for(lambda: phone.pushes, 60, "the alert")
        assert phone.pushes[0]["title"] == "Earshot, Bathroom: possible fall"
        assert home.entity("automation.unlock_on_a_fall")["attributes"]["last_triggered"]
        assert home.entity("binary_sensor.bathroom_problem")["state"] == "on"

        phone.tap(phone.pushes[0], "I'm going")
        wait_for(lambda: "is going" in phone.pushes[-1]["message"], 20, "the acknowledgement")
        time.sleep(16)  # Home Assistant itself writes new entities this late
        home.crash()
        home.start()
        (incident,) = home.entity("binary_sensor.bathroom_problem")["attributes"]["incidents"]
        assert (incident["kind"], incident["acknowledged_by"]) == ("fall", "Carer")
        home.call("button.press", entity_id="button.bathroom_resolve")
        wait_for(lambda: "Over:" in phone.pushes[-1]["message"], 20, "word of how it ended")
        home.await_state("binary_sensor.bathroom_problem", "off")

    home.await_state("binary_sensor.bathroom_problem", "on", seconds=60)
    assert home.entity("sensor.bathroom_current_sound")["state"] == "unavailable"
    assert "custom_components" not in home.log
    assert "blocking call" not in home.log
    sockets = psutil.Process(home.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_a_light_timer_hides_no_collapse_from_a_radar(home, phone, recordings):
    """With default settings, so this takes the minutes that it would in a home."""
    room, rng = LiveRoom(), np.random.default_rng(0)

    def sense(entity, state):
        home.post(f"/api/states/{entity}", {"state": state})

    sense("sensor.lux", "0")
    sense("binary_sensor.radar", "off")
    with http_microphone(room) as url:
        sensors = {"light": ["sensor.lux"], "presence": ["binary_sensor.radar"]}
        home.set_up({"name": "Bathroom", "url": url}, sensors, {"contacts": [phone.contact]})
        home.await_state("binary_sensor.bathroom_occupied", "off")
        sense("sensor.lux", "150")
        sense("binary_sensor.radar", "on")
        sounds = Sound.DOOR, Sound.HANDLING, Sound.COUGH, Sound.FALL
        room.play(audio := visit.in_a_bathroom(clips(recordings, sounds), rng))
        time.sleep(len(audio) / 16000 + 60)
        sense("sensor.lux", "0")
        wait_for(lambda: phone.pushes, 300, "the alert")
        assert phone.pushes[0]["title"] == "Earshot, Bathroom: possible fall"
        assert home.entity("binary_sensor.bathroom_occupied")["state"] == "on"
        shown = home.entity("sensor.bathroom_occupancy_probability")["attributes"]["evidence"]
        assert shown["radar"] > 0
    assert "custom_components" not in home.log


def test_mistakes_get_clear_messages_and_rooms_come_and_go(home, rtsp, rtsp_login):
    installed = home.folder / "custom_components/earshot"
    words = json.loads((installed / "translations/en.json").read_text())["config"]["error"]
    seen = []

    def complaint(url, **login):
        seen.append(step := home.set_up({"name": "Bathroom", "url": url, **rtsp_login, **login}))
        return words[step["errors"]["base"]]

    with rtsp_microphone(f"{rtsp}/video", LiveRoom(), None, video=True) as video:
        assert "no audio track" in complaint(video)
        assert "refused the user name or password" in complaint(video, password="s3cret-typo")
        assert "refused" in complaint(video.replace("://", "://mic:s3cret-typo@"), password="")
    assert "Nothing answers" in complaint(f"rtsp://127.0.0.1:{free_port()}/mic")
    assert "not valid" in complaint("rtsp://mic:s3cret#1@127.0.0.1/mic")

    whole = (model := installed / "core/models/sounds.onnx").read_bytes()
    model.write_bytes(whole[: len(whole) // 2])
    assert (
        "sounds.onnx cannot be used: it is damaged"
        in home.set_up()["description_placeholders"]["cause"]
    )
    model.write_bytes(whole)

    muted, frozen = LiveRoom(), LiveRoom()
    with http_microphone(muted) as first, http_microphone(frozen) as second:
        home.set_up({"name": "Bathroom", "url": first}, {}, {})
        assert home.set_up_room({"name": "Toilet", "url": second}, {})["type"] == "create_entry"
        for name in "bathroom", "toilet":
            home.await_state(f"sensor.{name}_microphone", "listening")
        muted.muted = frozen.frozen = True
        home.await_state("binary_sensor.toilet_problem", "on", seconds=60)
        frozen.frozen = False
        home.await_state("sensor.bathroom_microphone", "muted", seconds=60)
        home.await_state("sensor.toilet_microphone", "listening", seconds=60)
        home.delete(f"/api/config/config_entries/entry/{home.entry_id()}")
    assert not list(home.folder.glob(".storage/earshot*"))
    assert "s3cret" not in json.dumps(seen) + home.log


def test_a_lesson_outlasts_a_crash_and_can_be_undone(home):
    room, rng = LiveRoom(), np.random.default_rng(0)
    water = np.concatenate(visit.synthesised([Sound.TAP], rng) * 3)
    with http_microphone(room) as url:
        home.set_up({"name": "Bathroom", "url": url}, {}, {})
        home.await_state("sensor.bathroom_microphone", "listening")
        time.sleep(2)
        room.play(visit.in_a_bathroom([water], rng))
        home.await_state("sensor.bathroom_current_sound", "tap")
        home.call("button.press", entity_id="button.bathroom_this_is_my_shower")
        home.await_state("sensor.bathroom_current_sound", "shower", seconds=3)
        home.await_state("sensor.bathroom_current_sound", "quiet")
        (stored,) = home.folder.glob(".storage/earshot.*.lessons")
        assert stored.stat().st_size < 10_000

        home.crash()
        home.start()
        home.await_state("sensor.bathroom_microphone", "listening")
        room.play(visit.in_a_bathroom([water], rng))
        home.await_state("sensor.bathroom_current_sound", "shower")
        home.call("button.press", entity_id="button.bathroom_undo_the_last_lesson")
        home.await_state("sensor.bathroom_current_sound", "tap", seconds=5)
        assert home.entity("sensor.bathroom_lessons")["state"] == "0"
    assert "blocking call" not in home.log


def test_the_demo_needs_no_recordings():
    demo = subprocess.run(
        [ROOT / "scripts/demo", "--synthetic", "--exit"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert demo.returncode == 0, demo.stdout + demo.stderr
    for words in "synthesised scene", "heard toilet_flush", "occupied", "ALERT fall":
        assert words in demo.stdout
