"""Config entries and notification buttons from earlier releases."""

import hmac

import pytest
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.earshot import migration
from custom_components.earshot.const import FIRST_SEEN

CONTACT = {"name": "First", "via": "notify.mobile_app_first"}
ROOM = {"url": "rtsps://127.0.0.1/unused", "expect_visits": True, "light": ["light.lamp"]}
PINNED_ROOM = ROOM | {"certificate": FIRST_SEEN}
REMOVED_OPTION = {"not_asked_about_automations": True}


@pytest.mark.parametrize(
    ("minor_version", "options", "room", "expected_room"),
    [
        (1, {"contacts": [CONTACT["via"]]}, ROOM | {"light": "light.lamp"}, PINNED_ROOM),
        (2, {"contacts": [CONTACT["via"]]}, ROOM, PINNED_ROOM),
        (3, {"contacts": [CONTACT]} | REMOVED_OPTION, ROOM, PINNED_ROOM),
        (4, {"contacts": [CONTACT]} | REMOVED_OPTION, ROOM, ROOM),
    ],
)
async def test_entry_migrates_without_loss(hass, minor_version, options, room, expected_room):
    entry = MockConfigEntry(
        domain="earshot",
        minor_version=minor_version,
        options=options | {"note": "Key"},
        subentries_data=[
            {"subentry_type": "room", "title": "Bathroom", "data": room, "unique_id": None}
        ],
    )
    entry.add_to_hass(hass)
    migration.async_migrate(hass, entry)
    assert entry.minor_version == 6
    assert entry.options == {"contacts": [CONTACT], "note": "Key"}
    assert [subentry.data for subentry in entry.subentries.values()] == [expected_room]


async def test_only_buttons_with_a_current_contact_id_work(hass, home):
    async def press_going(contact_id):
        """Sign the action as release 0.5.0 does."""
        action = f"EARSHOT GOING room1 {home.get_incidents()[0]['id']} {contact_id}"
        signature = hmac.digest(home.room._store.secret.encode(), action.encode(), "sha256")
        data = {"action": f"{action} {signature[:12].hex()}"}
        hass.bus.async_fire("mobile_app_notification_action", data)
        await home.wait(0)
        return home.get_incidents()[0]["acknowledged_by"]

    phone = {"device_id": "hers", "device_name": "iPhone", "app_data": {"push_url": "unused"}}
    MockConfigEntry(domain="mobile_app", data=phone).add_to_hass(hass)
    await home.set_up(["notify.mobile_app_iphone"])
    await home.act("raise_alert")
    assert await press_going("notify.mobile_app_iphone") is None
    assert await press_going("a0f29190") == "iPhone"
