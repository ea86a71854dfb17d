"""Several sensors and several rooms, and a wall clock that jumps."""

from datetime import timedelta

import pytest
from homeassistant.helpers import device_registry as dr
from homeassistant.util import dt as dt_util

from custom_components.earshot.core.common.sounds import Sound
from custom_components.earshot.core.hearing.heard import Heard
from custom_components.earshot.core.hearing.listener import SoundEvent

ANNA, BEN = {"person": ["person.anna"]}, {"person": ["person.ben"]}
COUPLE, SHARED = {"person": ["person.anna", "person.ben"]}, {"shared": True}


def evidence(home):
    return home.state("sensor.occupancy_probability").attributes["evidence"]


async def test_one_entity_of_an_old_entry_becomes_a_list(hass, home):
    await home.set_up(light="light.lamp")
    assert home.entry.subentries["room1"].data["light"] == ["light.lamp"]
    assert (home.entry.version, home.entry.minor_version) == (1, 6)


async def test_either_of_two_radars_shows_that_someone_is_inside(hass, home):
    for name in "basin", "bath":
        hass.states.async_set(f"binary_sensor.{name}", "off")
    await home.set_up(presence=["binary_sensor.basin", "binary_sensor.bath"])
    hass.states.async_set("binary_sensor.bath", "on")
    await home.hear("door", "footsteps", "handling")
    assert evidence(home)["radar"] > 0
    hass.states.async_set("binary_sensor.basin", "unavailable")
    await home.wait(5)
    left_out = home.state("sensor.sensor_problems").attributes["left_out"]
    assert left_out == {"binary_sensor.basin": "unavailable"}
    assert evidence(home)["radar"] > 0


async def visit_the_other_room(home):
    await home.hear("door", "footsteps", "handling", "toilet_flush")
    await home.wait(20)
    _, other = home.entry.runtime_data.rooms.values()
    for sound in Sound.DOOR, Sound.FOOTSTEPS, Sound.HANDLING, Sound.TOILET_FLUSH:
        other.audio_input.async_handle_chunk(
            Heard(0, None, [SoundEvent(sound, 0, 1, 0.9, over) for over in (False, True)])
        )
    await home.wait(5)
    return home.room.view.evidence


@pytest.mark.parametrize(
    ("config", "other_config", "expected"),
    [
        (ANNA, ANNA, True),
        ({}, {}, False),
        (ANNA, {}, False),
        (ANNA, BEN, False),
        (COUPLE, COUPLE, False),
        (ANNA | SHARED, ANNA, False),
        (ANNA, ANNA | SHARED, False),
    ],
)
async def test_visit_is_forwarded_only_between_rooms_of_one_named_person(
    home, config, other_config, expected
):
    await home.set_up(others=["Toilet"], other_config=other_config, **config)
    evidence = await visit_the_other_room(home)
    assert (evidence.get("motion_elsewhere", 0) < 0) == expected


async def test_a_wall_clock_that_jumps_ends_no_mode_and_raises_nothing(home, monkeypatch):
    await home.set_up()
    await home.visit("toilet_flush", "tap")
    await home.act("away")
    true, (visit,) = dt_util.utcnow, home.room.journal.visits
    until = home.state("switch.away").attributes["until"]
    with monkeypatch.context() as patch:
        patch.setattr(dt_util, "utcnow", lambda: true() + timedelta(days=1100))
        await home.wait(60)
        assert home.state("switch.away").attributes["until"] == until + timedelta(days=1100)
    await home.wait(60)
    assert home.state("switch.away").attributes["until"] == until
    assert (home.room.journal.visits, home.first) == ([visit], [])


async def test_a_visit_in_one_room_ends_the_whole_homes_away(hass, home):
    await home.set_up(others=["Toilet"])
    rooms = [each.device_id for each in home.entry.runtime_data.rooms.values()]
    await home.act("away", device_id=rooms)
    await home.wait(60)
    await home.visit("handling", "toilet_flush")
    assert hass.states.get("switch.toilet_away").state == "off"


@pytest.mark.parametrize(("other_config", "delay_s"), [(BEN, 0), (ANNA, 10)])
async def test_visit_keeps_away_of_another_person_or_another_action(
    hass, home, other_config, delay_s
):
    await home.set_up(others=["Toilet"], other_config=other_config, **ANNA)
    for room in home.entry.runtime_data.rooms.values():
        await home.act("away", device_id=room.device_id)
        await home.wait(delay_s)
    await home.wait(10)
    await home.visit("handling", "toilet_flush")
    assert home.state("switch.away").state == "off"
    assert hass.states.get("switch.toilet_away").state == "on"


async def test_a_disabled_room_lets_go_of_its_microphone_until_it_is_enabled(hass, home):
    await home.set_up()
    device_id = home.room.device_id
    for disabled_by, listeners in (dr.DeviceEntryDisabler.USER, 0), (None, 1):
        dr.async_get(hass).async_update_device(device_id, disabled_by=disabled_by)
        await home.wait(60)
        assert len(home.listeners) == listeners
        assert hass.states.is_state("binary_sensor.earshot_watching", "on") == bool(listeners)


async def test_a_room_that_becomes_shared_leaves_nothing_unavailable(hass, home):
    await home.set_up()
    room = home.entry.subentries["room1"]
    hass.config_entries.async_update_subentry(home.entry, room, data=room.data | {"shared": True})
    await home.wait(20)
    assert not [each for each in hass.states.async_all() if each.state == "unavailable"]
