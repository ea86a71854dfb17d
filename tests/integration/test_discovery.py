from ipaddress import ip_address

import pytest
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.earshot.rooms.microphone import async_locate
from testbed.esphome_stream import STREAM_PATH, serve_esphome_stream
from testbed.microphones import LiveRoom
from testbed.network import HOST

MAC, PASSWORD = "02:00:00:00:00:01", "s3cret"


@pytest.fixture
def device(hass, socket_enabled):
    """A voice device in the ESPHome integration, in an area that has a radar."""
    (entry := MockConfigEntry(domain="esphome")).add_to_hass(hass)
    with serve_esphome_stream(LiveRoom(), PASSWORD) as url:
        device = dr.async_get(hass).async_get_or_create(
            config_entry_id=entry.entry_id,
            connections={(dr.CONNECTION_NETWORK_MAC, MAC)},
            configuration_url=url.removesuffix(STREAM_PATH),
            suggested_area="En suite",
        )
        for domain, name, device_class in (
            ("assist_satellite", "Voice", None),
            ("light", "Ring", None),
            ("binary_sensor", "Answer button", None),
            ("binary_sensor", "Radar", "presence"),
        ):
            er.async_get(hass).async_get_or_create(
                domain,
                "esphome",
                name,
                suggested_object_id=name,
                device_id=device.id,
                original_name=name,
                original_device_class=device_class,
            )
        yield device


async def discover(hass, mac=MAC):
    info = ZeroconfServiceInfo(
        ip_address=ip_address(HOST),
        ip_addresses=[ip_address(HOST)],
        port=6053,
        hostname="voice.local.",
        type="_esphomelib._tcp.local.",
        name="voice._esphomelib._tcp.local.",
        properties={"mac": mac.replace(":", ""), "project_name": "earshot.voice-pe"},
    )
    return await hass.config_entries.flow.async_init(
        "earshot", context={"source": "zeroconf"}, data=info
    )


def get_suggested_values(form):
    keys = (key for key in form["data_schema"].schema if key.description)
    return {key.schema: key.description["suggested_value"] for key in keys}


async def test_one_form_creates_home_and_room_follows_device(hass, device):
    form = await discover(hass)
    values, submit = get_suggested_values(form), hass.config_entries.flow.async_configure
    assert values == {"area": device.area_id, "presence": ["binary_sensor.radar"]}
    form = await submit(form["flow_id"], values | {"password": "typo"})
    assert form["errors"] == {"base": "wrong_password"}
    assert "typo" not in str(get_suggested_values(form))
    entry = (await submit(form["flow_id"], values | {"password": PASSWORD}))["result"]
    await hass.async_block_till_done()
    (room,) = entry.subentries.values()
    assert (room.title, entry.unique_id) == ("En suite", None)
    assert dict(room.data) == values | {
        "url": device.configuration_url + STREAM_PATH,
        "username": "earshot",
        "password": PASSWORD,
        "mac": MAC,
        "speaker": "assist_satellite.voice",
        "fine": ["binary_sensor.answer_button"],
        "flash": ["light.ring"],
        "expect_visits": True,
    }
    room_device_id = er.async_get(hass).async_get("sensor.en_suite_microphone").device_id
    assert dr.async_get(hass).async_get(room_device_id).area_id == device.area_id
    assert (await discover(hass))["reason"] == "already_configured"
    await hass.config_entries.async_unload(entry.entry_id)

    dr.async_get(hass).async_update_device(device.id, configuration_url=f"http://{HOST}:1")
    assert (await async_locate(hass, room.data)).url == f"http://{HOST}:1{STREAM_PATH}"


async def test_device_joins_existing_home_under_unique_name(hass, home, device):
    await home.set_up()
    ar.async_get(hass).async_update(device.area_id, name="Bathroom")
    form, submit = await discover(hass), hass.config_entries.flow.async_configure
    assert "contacts" not in form["data_schema"].schema
    form = await submit(form["flow_id"], {"password": PASSWORD})
    assert form["errors"] == {"name": "name_in_use"}
    result = await submit(form["flow_id"], {"password": PASSWORD, "name": "Upstairs"})
    await home.wait(10)
    assert result["reason"] == "room_added"
    assert hass.states.get("sensor.upstairs_microphone").state == "listening"
    result = await hass.config_entries.flow.async_init("earshot", context={"source": "user"})
    assert result["reason"] == "single_instance_allowed"


async def test_ignoring_device_affects_no_other_device_or_room(hass, home):
    await home.set_up(speaker="media_player.none")
    await home.act("drill")
    ignored = await hass.config_entries.flow.async_init(
        "earshot", context={"source": "ignore"}, data={"unique_id": MAC, "title": "Voice"}
    )
    assert (await discover(hass))["reason"] == "already_configured"
    form = await discover(hass, "02:00:00:00:00:02")
    assert "No speaker was found" in form["description_placeholders"]["expect"]
    await hass.config_entries.async_remove(ignored["result"].entry_id)
    assert home.repairs("bad_speaker")
    assert (await discover(hass, ""))["reason"] == "invalid_discovery"


@pytest.mark.parametrize(
    ("answers", "expected_errors"),
    [
        ({"telephone": "ring me"}, {"telephone": "bad_telephone"}),
        ({"other_speakers": ["assist_satellite.hall"]}, {"speaker": "no_speaker"}),
    ],
)
async def test_invalid_check_in_settings_are_rejected(hass, home, answers, expected_errors):
    await home.set_up()
    flows = hass.config_entries.subentries
    form = await flows.async_init(
        (home.entry.entry_id, "room"), context={"source": "reconfigure", "subentry_id": "room1"}
    )
    form = await flows.async_configure(form["flow_id"], get_suggested_values(form))
    assert (await flows.async_configure(form["flow_id"], answers))["errors"] == expected_errors
