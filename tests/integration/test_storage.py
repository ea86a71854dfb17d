"""The journal's upgrade, and a disk that is full or read-only."""

import json
from pathlib import Path

import pytest
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.storage import Store
from homeassistant.util import dt as dt_util
from homeassistant.util.file import WriteError

from custom_components.earshot.core.storage import room_schema

V1_JOURNAL = (Path(__file__).parents[1] / "data/journal_v1.json").read_text()


@pytest.fixture
def full(hass, monkeypatch):
    """Put something in the list to fill the disk."""
    write, causes = Store._async_write_data, []

    async def write_unless_full(store, data):
        if not (causes and store.key.startswith("earshot.")):
            return await write(store, data)
        if "data_func" in data:
            data["data"] = data.pop("data_func")()
        raise WriteError(causes[0])

    monkeypatch.setattr(Store, "_async_write_data", write_unless_full)
    yield causes
    monkeypatch.undo()


async def test_it_is_reported_and_a_reload_loses_nothing(hass, home, full, hass_storage):
    await home.set_up()
    full.append("No space left on device")
    await home.visit("toilet_flush")
    await home.act("raise_alert")
    await hass.config_entries.async_reload(home.entry.entry_id)
    await home.wait(10)
    assert (len(home.card["incidents"]), len(home.room.journal.visits)) == (1, 1)
    assert "No space" in str(home.repairs("not_saving"))
    assert hass.states.get("binary_sensor.earshot_watching").state == "off"

    full.clear()
    await home.wait(70)
    assert not home.repairs("not_saving")
    assert hass.states.get("binary_sensor.earshot_watching").state == "on"
    assert hass_storage["earshot.room1"]["data"]["incidents"]
    assert hass_storage["earshot.room1.journal"]["data"]["visits"]["started_at"]


async def test_what_the_end_of_a_fall_shows_is_saved_at_once(home, hass_storage):
    await home.set_up()
    await home.hear("door", "footsteps")
    home.send("fall")
    await home.wait(5)
    home.send("fall", over=True, shape=(1.0,) * 16)
    await home.wait(5)
    assert hass_storage["earshot.room1"]["data"]["pending"][0]["is_final"]


async def test_a_room_that_is_disabled_meanwhile_is_saved_too(hass, home, full):
    await home.set_up(others=["Loft"])
    full.append("No space left on device")
    dr.async_get(hass).async_update_device(
        home.room.device_id, disabled_by=dr.DeviceEntryDisabler.USER
    )
    await home.wait(20)
    assert home.repairs("not_saving")
    full.clear()
    await home.wait(70)
    assert not home.repairs("not_saving")


async def test_a_reset_that_leaves_the_history_on_the_disk_fails(home, full):
    await home.set_up()
    await home.visit("toilet_flush")
    full.append("Read-only file system")
    with pytest.raises(HomeAssistantError, match="still on the disk"):
        await home.act("reset")


async def test_version_1_journal_is_migrated_and_saved(home, hass_storage, freezer):
    data = json.loads(V1_JOURNAL)
    freezer.move_to(dt_util.utc_from_timestamp(data["cover"][-1][0] + 60))
    hass_storage["earshot.room1.journal"] = {"version": 1, "data": data}
    await home.set_up()
    await home.act("mark_incident", note="Added after the upgrade.")
    stored = hass_storage["earshot.room1.journal"]
    assert stored["data"]["entries"]["action"] == ["raised", "resolved", "noted"]
    assert (stored["version"], stored["data"]["visits"]["activity"]) == (2, ["shower"])
    assert not home.repairs("bad_journal")


async def test_journal_with_an_unknown_key_is_reported(home, hass_storage):
    hass_storage["earshot.room1.journal"] = {"version": 2, "data": {"unknown": []}}
    await home.set_up()
    assert home.repairs("bad_journal")


async def test_serializers_are_compiled_before_first_save(home):
    """mashumaro's placeholder for a method calls `CodeBuilder`, which would block the loop."""
    await home.set_up()
    for record_type in room_schema.RoomRecord, room_schema.TrialRecord, room_schema.LevelRecord:
        assert "CodeBuilder" not in record_type.to_dict.__code__.co_names
