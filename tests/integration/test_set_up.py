import re

import pytest
from homeassistant.components.camera import Camera
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers import issue_registry as ir
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import setup_test_component_platform

from custom_components.earshot.core.hearing.model import SoundModel
from custom_components.earshot.flows.suggestions import async_suggest
from custom_components.earshot.rooms import microphone
from testbed.microphones import LiveRoom, http_microphone

LOGIN = {"username": "mic", "password": "p#ss"}


@pytest.fixture
def url(socket_enabled):
    with http_microphone(LiveRoom(), "mic:p#ss") as url:
        yield url


@pytest.fixture
def damaged_model(tmp_path, monkeypatch):
    (path := tmp_path / "sounds.onnx").write_bytes(b"\x08\x01nonsense")
    monkeypatch.setattr(SoundModel.__init__, "__defaults__", (path, None))
    monkeypatch.setattr("custom_components.earshot.rooms.model.SHIPPED_MODEL", path)


def shown(step):
    fields = (key for key in step["data_schema"].schema if key.description)
    return {str(key): key.description["suggested_value"] for key in fields}


async def submit(hass, *answers):
    step = await hass.config_entries.flow.async_init("earshot", context={"source": "user"})
    for answer in answers:
        step = await hass.config_entries.flow.async_configure(step["flow_id"], answer)
    return step


@pytest.mark.parametrize(
    ("answers", "errors"),
    [
        ({"name": " ", "url": "rtsp://127.0.0.1/"}, {"name": "no_name"}),
        ({}, {"base": "one_source"}),
        ({"url": "rtsp://127.0.0.1/", "camera": "camera.hall"}, {"base": "one_source"}),
        ({"url": "/media/sound.wav"}, {"base": "bad_address"}),
        ({"camera": "camera.gone"}, {"base": "camera_unavailable"}),
    ],
)
async def test_the_form_says_what_is_wrong(hass, answers, errors):
    assert (await submit(hass, {"name": "Bathroom"} | answers))["errors"] == errors


async def test_a_camera_is_asked_for_its_address(hass, url):
    class Hall(Camera):
        _attr_name = "Hall"

        async def stream_source(self):
            return url.replace("://", "://mic:p%23ss@")

    setup_test_component_platform(hass, "camera", [Hall()])
    await async_setup_component(hass, "camera", {"camera": {"platform": "test"}})
    await hass.async_block_till_done()
    assert (await submit(hass, {"name": "Bathroom", "camera": "camera.hall"}))[
        "step_id"
    ] == "sensors"
    assert (await microphone.async_locate(hass, {"camera": "camera.hall"})).url == url


async def test_changing_a_room_keeps_its_password_unseen_and_leaves_the_stream_alone(hass, home):
    await home.set_up(**LOGIN, light="sensor.lux")
    flows = hass.config_entries.subentries
    step = await home.entry.start_subentry_reconfigure_flow(hass, "room1")
    assert "p#ss" not in str([key.description for key in step["data_schema"].schema])
    same = {"name": "Upstairs", "url": "rtsp://127.0.0.1/unused", "username": "mic"}
    await flows.async_configure(step["flow_id"], same)
    await flows.async_configure(step["flow_id"], {"co2": "sensor.air"})
    await home.wait(5)
    room = home.entry.subentries["room1"]
    assert (room.title, room.data["password"], room.data["co2"]) == (
        "Upstairs",
        "p#ss",
        ["sensor.air"],
    )
    assert "light" not in room.data
    assert len(home.listeners) == 1


async def test_contacts_keep_their_order(hass, home):
    await home.set_up([])
    step = await hass.config_entries.options.async_init(home.entry.entry_id)
    order = ["notify.mobile_app_second", "notify.mobile_app_first"]
    await hass.config_entries.options.async_configure(step["flow_id"], {"contacts": order})
    await home.wait(10)
    await home.act("drill")
    assert (len(home.first), len(home.second)) == (0, 1)
    assert not ir.async_get(hass).issues


@pytest.mark.parametrize("what", ["room", "everything"])
async def test_removing_deletes_what_was_stored(hass, home, hass_storage, what):
    await home.set_up()
    await home.hear("help", "help")
    assert "earshot.room1" in hass_storage
    assert "earshot_room1_distress" in hass.data["persistent_notification"]
    if what == "room":
        hass.config_entries.async_remove_subentry(home.entry, "room1")
    else:
        await hass.config_entries.async_remove(home.entry.entry_id)
    await home.wait(10)
    assert "earshot.room1" not in hass_storage
    assert not home.listeners
    assert not hass.data["persistent_notification"]


async def test_unreadable_storage_is_set_aside_and_the_room_still_runs(
    hass, home, hass_storage, tmp_path
):
    hass.config.config_dir = str(tmp_path)
    (tmp_path / ".storage").mkdir()
    (tmp_path / ".storage/earshot.room1").touch()
    hass_storage["earshot.room1"] = {"version": 1, "data": {"desk": "nonsense"}}
    await home.set_up()
    assert (tmp_path / ".storage/earshot.room1.unreadable").exists()
    assert home.state("sensor.microphone").state == "listening"
    assert ir.async_get(hass).async_get_issue("earshot", "bad_storage_earshot.room1")


async def test_a_damaged_model_stops_set_up_with_its_name(hass, damaged_model):
    cause = (await submit(hass))["description_placeholders"]["cause"]
    assert cause.startswith("The sound model sounds.onnx cannot be used: it is damaged")


async def test_a_model_damaged_later_is_reported_to_the_carer(hass, home, damaged_model):
    await home.set_up()
    await home.wait(60)
    assert home.state("sensor.microphone").state == "no_model"
    assert ir.async_get(hass).async_get_issue("earshot", "bad_model")
    assert "sound model is damaged" in home.first[0].data["message"]


async def test_a_home_is_set_up_and_a_room_added(hass, url):
    room = {"name": "Bathroom", "url": url.replace("://", "://mic:p%23ss@")}
    entry = (await submit(hass, room, {}, {}))["result"]
    flows = hass.config_entries.subentries
    step = await flows.async_init((entry.entry_id, "room"), context={"source": "user"})
    for answer in {"name": "Toilet", "url": f"{url}?2", **LOGIN}, {"shared": True}:
        await flows.async_configure(step["flow_id"], answer)
    await hass.async_block_till_done()
    assert [(each.data["url"], each.data["password"]) for each in entry.subentries.values()] == [
        (url, "p#ss"),
        (f"{url}?2", "p#ss"),
    ]
    assert hass.states.get("sensor.toilet_microphone")
    assert await hass.config_entries.async_unload(entry.entry_id)


async def test_an_error_keeps_all_that_was_typed_but_sends_no_password_back(hass, url):
    within = url.replace("://", "://mic:p%23ss@")
    for typed in {"url": f"{url}?a=1", **LOGIN}, {"url": f"{within}?a=1"}:
        step = await submit(hass, {"name": " ", **typed})
        kept = shown(step)
        assert kept["url"].endswith("/audio.wav?a=1")
        assert not re.search("p(#|%23)ss", str(kept))
        step = await hass.config_entries.flow.async_configure(step["flow_id"], kept | {"name": "A"})
        assert step["step_id"] == "sensors"
        hass.config_entries.flow.async_abort(step["flow_id"])


async def test_a_muted_stream_is_refused(hass, socket_enabled):
    (room := LiveRoom()).muted = True
    with http_microphone(room) as url:
        assert (await submit(hass, {"name": "Bathroom", "url": url}))["errors"] == {"base": "muted"}


@pytest.mark.parametrize(
    ("answers", "errors"),
    [
        ({"name": " bathroom", "url": "rtsp://127.0.0.1/other"}, {"name": "name_in_use"}),
        ({"name": "Loo", "url": "rtsp://u:p@127.0.0.1:554/unused/"}, {"base": "stream_in_use"}),
    ],
)
async def test_a_second_room_needs_its_own_name_and_stream(hass, home, answers, errors):
    await home.set_up()
    flows = hass.config_entries.subentries
    step = await flows.async_init((home.entry.entry_id, "room"), context={"source": "user"})
    assert (await flows.async_configure(step["flow_id"], answers))["errors"] == errors


async def test_the_sensors_of_the_area_are_suggested_and_earshots_own_are_not(hass, home):
    area, entities = ar.async_get(hass).async_create("Bathroom"), er.async_get(hass)
    for name, device_class in ("pir", "occupancy"), ("mmwave", "occupancy"), ("leak", "moisture"):
        entry = entities.async_get_or_create(
            "binary_sensor", "z", name, original_device_class=device_class
        )
        entities.async_update_entity(entry.entity_id, area_id=area.id)
    await home.set_up(motion=["binary_sensor.z_pir", "binary_sensor.bathroom_occupied"])
    dr.async_get(hass).async_update_device(home.room.device_id, area_id=area.id)
    assert async_suggest(hass, area.id) == {
        "motion": ["binary_sensor.z_pir"],
        "presence": ["binary_sensor.z_mmwave"],
    }
    step = await home.entry.start_subentry_reconfigure_flow(hass, "room1")
    step = await hass.config_entries.subentries.async_configure(step["flow_id"], shown(step))
    assert shown(step)["motion"] == ["binary_sensor.z_pir"]
    assert "presence" not in shown(step)
    said = step["description_placeholders"]["expect"]
    assert re.search("area: binary_sensor.z_mmwave.*In simulation.*most: a light sensor", said)
    offered = step["data_schema"].schema["presence"].config
    assert "binary_sensor.bathroom_occupied" in offered["exclude_entities"]


async def test_a_heartbeat_must_be_a_web_address(hass, home):
    await home.set_up()
    step = await hass.config_entries.options.async_init(home.entry.entry_id)
    for text in "file:///beat", "http://[":
        step = await hass.config_entries.options.async_configure(
            step["flow_id"], {"heartbeat": text}
        )
        assert step["errors"] == {"heartbeat": "bad_heartbeat"}
