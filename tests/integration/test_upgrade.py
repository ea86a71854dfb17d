"""An upgrade from release 0.5.0 during an acknowledged alert.

A real Home Assistant with 0.5.0 wrote the samples. The bathroom has a fall alert that Carer
acknowledged, an earlier resolved call, and Visitors. The toilet has one visit, and Away.
"""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from homeassistant.setup import async_setup_component
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.common import MockConfigEntry, async_capture_events

from custom_components.earshot.core.routine.incident_record import Action

SAMPLE_DIRECTORY = Path(__file__).parents[1] / "data/release_0.5.0"
STORAGE = {path.name: path.read_text() for path in SAMPLE_DIRECTORY.glob("earshot.*")}
ENTRY = json.loads((SAMPLE_DIRECTORY / "config_entry.json").read_text())
OLD_NOTIFICATION = SimpleNamespace(
    data=json.loads((SAMPLE_DIRECTORY / "notification.json").read_text())
)
BATHROOM_ID, TOILET_ID = (room["subentry_id"] for room in ENTRY["subentries"])
PUSH_URL = "http://127.0.0.1:9/push"
DOWNTIME_S, ARRIVAL_TIMEOUT_S = 60, 1200


async def add_phone(hass, name):
    fields = "app_id app_name app_version device_id manufacturer model os_name webhook_id"
    user = await hass.auth.async_create_user(name)
    data = dict.fromkeys(fields.split(), name.lower()) | {
        "app_data": {"push_url": PUSH_URL, "push_token": name},
        "device_name": name,
        "os_version": "1",
        "supports_encryption": False,
        "user_id": user.id,
    }
    (entry := MockConfigEntry(domain="mobile_app", data=data)).add_to_hass(hass)
    assert await hass.config_entries.async_setup(entry.entry_id)


@pytest.fixture
async def upgraded_home(hass, home, hass_storage, freezer, aioclient_mock):
    """Start `DOWNTIME_S` after the acknowledgement, with the sensors as they were."""
    hass_storage.update({key: json.loads(text) for key, text in STORAGE.items()})
    (incident,) = hass_storage[f"earshot.{BATHROOM_ID}"]["data"]["incidents"]
    freezer.move_to(dt_util.utc_from_timestamp(round(incident["acknowledged_at"]) + DOWNTIME_S))
    aioclient_mock.post(PUSH_URL, status=201, json={})
    for contact in ENTRY["options"]["contacts"]:
        await add_phone(hass, contact["name"])
    hass.states.async_set("sensor.bathroom_lux", "150")
    hass.states.async_set("binary_sensor.bathroom_radar", "on")
    home.entry = MockConfigEntry(
        domain="earshot",
        minor_version=ENTRY["minor_version"],
        options=ENTRY["options"],
        subentries_data=ENTRY["subentries"],
    )
    home.entry.add_to_hass(hass)
    assert await hass.config_entries.async_setup(home.entry.entry_id)
    await home.wait(10)
    return home


async def test_alert_history_and_modes_survive_upgrade(hass, upgraded_home, aioclient_mock):
    home, rooms = upgraded_home, upgraded_home.entry.runtime_data.rooms
    (incident,) = home.get_incidents()
    assert (incident["kind"], incident["acknowledged_by"]) == ("fall", "Carer")
    assert home.state("binary_sensor.occupied").state == "on"
    assert home.state("switch.visitors").state == "on"
    assert hass.states.get("switch.toilet_away").state == "on"
    assert [record.kind for record in rooms[BATHROOM_ID].journal.incidents] == ["call", "fall"]
    assert [visit.activity for visit in rooms[TOILET_ID].journal.visits] == ["toilet"]
    assert not home.repairs("bad_storage") + home.repairs("bad_journal")
    assert aioclient_mock.call_count == 0


async def test_calls_restart_on_time_and_old_buttons_work(hass, upgraded_home, aioclient_mock):
    home = upgraded_home
    trigger = {"trigger": "earshot.alert", "target": {"entity_id": "event.bathroom_incident"}}
    automation = {"triggers": trigger, "actions": {"event": "alert_triggered"}}
    assert await async_setup_component(hass, "automation", {"automation": automation})
    triggers = async_capture_events(hass, "alert_triggered")
    await home.wait(ARRIVAL_TIMEOUT_S - DOWNTIME_S - 30, step_s=30)
    assert (aioclient_mock.call_count, len(triggers)) == (0, 0)
    await home.wait(30)
    ((_, _, push, _),) = aioclient_mock.mock_calls
    assert push["message"].startswith("Nobody has been heard arriving.")
    assert (push["push_token"], len(triggers)) == ("Carer", 1)

    await home.tap(OLD_NOTIFICATION, "I'm going")
    assert home.get_incidents()[0]["acknowledged_by"] == "Carer"
    await home.tap(OLD_NOTIFICATION, "False alarm")
    assert not home.get_incidents()
    record = home.entry.runtime_data.rooms[BATHROOM_ID].journal.incidents[-1]
    actions = [entry.action for entry in record.entries]
    assert (actions.count(Action.ACKNOWLEDGED), actions.count(Action.NOT_ARRIVED)) == (2, 1)
