"""What the room's own speaker plays is no evidence, and hides no fall or call."""

import pytest
from pytest_homeassistant_custom_component.common import async_mock_service

from tests.integration.speakers import PLAYER, SATELLITE, add_player, add_satellites

RADAR = "binary_sensor.radar"


@pytest.fixture
def player_calls(hass):
    """Start music on a player that obeys pause and play, and return those calls."""
    calls = []

    async def handle(call):
        calls.append(call.service)
        hass.states.async_set(PLAYER, "paused" if call.service == "media_pause" else "playing")

    add_player(hass)
    hass.states.async_set(PLAYER, "playing")
    for action in "media_pause", "media_play":
        hass.services.async_register("media_player", action, handle)
    return calls


async def enter_room(hass, home):
    hass.states.async_set(RADAR, "off")
    hass.states.async_set("sensor.lux", "0")
    await home.set_up(speaker=PLAYER, presence=[RADAR], light=["sensor.lux"])
    hass.states.async_set(RADAR, "on")
    hass.states.async_set("sensor.lux", "150")
    await home.wait(20)


async def test_music_starts_no_visit_and_is_shown(home, player_calls):
    await home.set_up(speaker=PLAYER)
    await home.hear("door", "footsteps", "speech", "handling", "toilet_flush")
    await home.hear("fall", "distress", score=0.3)
    assert (home.room.view.occupied, home.room.journal.sounds, player_calls) == (False, [], [])
    assert home.card["speaker_playing"]
    assert home.state("sensor.microphone").attributes["speaker_playing"]


@pytest.mark.parametrize("start_score", [0.2, 0.9])
async def test_fall_during_music_alerts_on_time(hass, home, player_calls, start_score):
    await enter_room(hass, home)
    home.send("fall", score=start_score)
    home.send("fall", over=True, score=0.9)
    await home.wait(100)
    assert "possible fall" in home.first[0].data["title"]
    assert player_calls == ["media_pause"]


@pytest.mark.parametrize(
    ("entry_sounds", "alerts"), [(["door", "footsteps"], True), (["speech"], False)]
)
@pytest.mark.usefixtures("player_calls")
async def test_fall_during_music_without_sensors_needs_entry(home, entry_sounds, alerts):
    await home.set_up(speaker=PLAYER)
    await home.hear(*entry_sounds)
    await home.wait(120)
    await home.hear("fall")
    await home.wait(100)
    assert bool(home.first) == alerts


async def test_music_that_cannot_pause_cancels_no_fall(hass, home, player_calls):
    async_mock_service(hass, "media_player", "media_pause")
    await enter_room(hass, home)
    await home.hear("fall", *["footsteps", "toilet_flush", "door"] * 7)
    assert "possible fall" in home.first[0].data["title"]


@pytest.mark.usefixtures("player_calls")
async def test_one_call_during_music_alerts_in_a_visit(hass, home):
    await enter_room(hass, home)
    await home.hear("help")
    await home.wait(100)
    assert home.first


@pytest.mark.usefixtures("player_calls")
async def test_fall_during_music_alerts_although_the_radar_misses_her(hass, home):
    hass.states.async_set(RADAR, "off")
    await home.set_up(speaker=PLAYER, presence=[RADAR])
    await home.hear("door", "footsteps", "handling", "fall")
    await home.wait(600)
    assert home.first


async def test_call_in_lyrics_pauses_music_for_a_minute(home, player_calls):
    await home.set_up(speaker=PLAYER)
    await home.hear("help")
    assert player_calls == ["media_pause"]
    await home.wait(65)
    assert (player_calls, home.get_incidents()) == (["media_pause", "media_play"], [])


@pytest.mark.parametrize("can_pause", [True, False])
async def test_repeated_calls_during_music_alert(hass, home, player_calls, can_pause):
    if not can_pause:
        hass.services.async_remove("media_player", "media_pause")
    await enter_room(hass, home)
    await home.hear("help", "help", "help")
    await home.wait(50)
    assert home.first


@pytest.mark.usefixtures("player_calls")
async def test_water_that_outlasts_music_is_heard(hass, home):
    await home.set_up(speaker=PLAYER)
    home.send("tap")
    await home.wait(10)
    assert not home.room.view.sounds
    hass.states.async_set(PLAYER, "idle")
    await home.wait(10)
    assert home.room.view.sounds == ("tap",)


@pytest.mark.usefixtures("player_calls")
async def test_shower_in_visit_and_alarm_are_heard_during_music(hass, home):
    await enter_room(hass, home)
    home.send("shower")
    home.send("alarm")
    assert home.room.view.sounds == ("shower", "alarm")


async def test_own_voice_is_ignored_until_satellite_is_stuck(hass, home):
    add_satellites(hass, {SATELLITE: []})
    await home.set_up(speaker=SATELLITE)
    hass.states.async_set(SATELLITE, "responding")
    await home.hear("speech", "help", "help", "help", "footsteps")
    assert not home.room.journal.sounds
    await home.wait(45)
    await home.hear("footsteps")
    assert [record.sound for record in home.room.journal.sounds] == ["footsteps"]


async def test_steps_between_questions_answer_media_player(hass, home):
    add_player(hass)
    await home.set_up(speaker=PLAYER)
    await home.hear("door", "footsteps", "fall")
    await home.wait(40)
    await home.hear("footsteps")
    assert [incident["stage"] for incident in home.get_incidents()] == ["check_in"]
    await home.wait(10)
    await home.hear("footsteps")
    assert not home.get_incidents()
