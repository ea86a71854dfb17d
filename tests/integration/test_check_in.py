"""The question in the room, on each kind of speaker."""

import pytest
from homeassistant.components import assist_pipeline
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import async_mock_service

from tests.integration.speakers import HANG, PLAYER, SATELLITE, add_player, add_satellites

KITCHEN = "assist_satellite.kitchen"


async def fall(home, **room):
    await home.set_up(fall_wait=270, **room)
    await home.hear("door", "footsteps", "fall")


async def set_up_pipeline(hass, **settings):
    for domain in "homeassistant", "assist_pipeline":
        assert await async_setup_component(hass, domain, {})
    pipeline = assist_pipeline.async_get_pipeline(hass)
    await assist_pipeline.async_update_pipeline(hass, pipeline, **settings)


@pytest.mark.parametrize(
    ("replies", "question_count", "alert_within_s"),
    [
        (["I'm fine."], 1, None),
        (["Yes.", "Yes, I'm good."], 2, None),
        (["Help me!"], 1, 55),
        (["Okay.", "I can't get up."], 2, 55),
        (["Okay.", "Yeah.", "Okay."], 3, 55),
        (["Okay.", OSError()], 2, 100),
        ([], 3, 100),
    ],
)
async def test_only_full_answer_cancels(hass, home, replies, question_count, alert_within_s):
    questions = add_satellites(hass, {SATELLITE: replies})
    await fall(home, speaker=SATELLITE)
    await home.wait(alert_within_s or 400)
    assert (len(questions), len(home.first)) == (question_count, bool(alert_within_s))


@pytest.mark.parametrize("speaker", [SATELLITE, PLAYER, "media_player.gone"])
@pytest.mark.parametrize("failure", [NotImplementedError(), HANG])
async def test_a_speaker_that_fails_is_reported_and_shortens_no_wait(hass, home, speaker, failure):
    add_satellites(hass, {SATELLITE: [failure]})
    hass.states.async_set(PLAYER, "idle")
    await fall(home, speaker=speaker)
    await home.wait(250)
    assert not home.first
    assert home.repairs("bad_speaker")
    await home.wait(30)
    assert "The speaker failed" in home.first[0].data["message"]
    assert "did not confirm" not in home.first[0].data["message"]


@pytest.mark.parametrize("presses_button", [False, True])
async def test_missing_speech_to_text_shortens_no_wait(hass, home, presses_button):
    await set_up_pipeline(hass, stt_engine="stt.missing", stt_language="en")
    hass.config.components.remove("tts")  # the mock satellite synthesizes nothing
    add_satellites(hass, {SATELLITE: []})
    announcements = async_mock_service(hass, "assist_satellite", "announce")
    await fall(home, speaker=SATELLITE, fine=["binary_sensor.fine"])
    await home.wait(70)
    assert home.repairs("bad_speech_to_text")
    assert "press your button" in announcements[0].data["message"]
    hass.states.async_set("binary_sensor.fine", "on" if presses_button else "off")
    await home.wait(180)
    assert not home.first
    await home.wait(30)
    assert bool(home.first) != presses_button


async def test_lasting_outage_is_reported_without_check_in(hass, home):
    add_player(hass)
    await home.set_up(speaker=PLAYER)
    hass.states.async_set("tts.voice", "unavailable")
    await home.wait(540, step_s=30)
    assert not home.repairs("bad_speaker")
    await home.wait(120, step_s=30)
    assert "text-to-speech" in home.repairs("bad_speaker")[0].translation_placeholders["cause"]
    hass.states.async_set("tts.voice", "unknown")
    await home.wait(10)
    assert not home.repairs("bad_speaker")


async def test_a_satellite_that_cannot_ask_announces_and_a_button_answers(hass, home):
    hass.states.async_set(SATELLITE, "idle", {"supported_features": 1})
    hass.states.async_set("binary_sensor.fine", "off")
    said = async_mock_service(hass, "assist_satellite", "announce")
    await fall(home, speaker=SATELLITE, fine=["binary_sensor.fine"])
    await home.wait(45)
    assert "press your button" in said[0].data["message"]
    hass.states.async_set("binary_sensor.fine", "on")
    await home.wait(400)
    assert (len(said), home.first) == (1, [])


@pytest.mark.parametrize(
    ("room", "question_count", "expected_volumes"),
    [({}, 3, [0.4, 0.6, 0.2]), ({"volume": 70}, 3, [0.7, 0.9, 1, 0.2]), ({"repeat": False}, 1, [])],
)
async def test_question_repeats_louder(hass, home, room, question_count, expected_volumes):
    spoken, volumes = add_player(hass), async_mock_service(hass, "media_player", "volume_set")
    toggles, ends = (async_mock_service(hass, "light", name) for name in ("toggle", "turn_on"))
    hass.states.async_set("light.mirror", "on")
    await fall(home, speaker=PLAYER, flash=["light.mirror"], wording="Mum {?}", **room)
    await home.wait(100)
    assert [call.data["message"] for call in spoken] == ["Mum {?}"] * question_count
    assert [call.data["volume_level"] for call in volumes] == expected_volumes
    assert (len(toggles), len(ends)) == (5, 1)


async def test_muted_speaker_is_unmuted_for_the_question(hass, home):
    add_player(hass)
    hass.states.async_set(PLAYER, "idle", {"is_volume_muted": True})
    mutes = async_mock_service(hass, "media_player", "volume_mute")
    await fall(home, speaker=PLAYER)
    await home.wait(100)
    assert [call.data["is_volume_muted"] for call in mutes] == [False, True]


@pytest.mark.parametrize(("wording", "alerts"), [("", False), ("Are you hurt?", True)])
async def test_confirmation_answers_only_standard_question(hass, home, wording, alerts):
    add_satellites(hass, {SATELLITE: ["Yes, I am."]})
    await fall(home, speaker=SATELLITE, wording=wording)
    await home.wait(100)
    assert bool(home.first) == alerts


@pytest.mark.parametrize(
    ("radar", "reply", "alerts"),
    [("off", "I'm fine", False), ("on", "I'm fine", True), ("off", OSError(), True)],
)
async def test_other_speaker_asks_only_if_person_may_have_left(hass, home, radar, reply, alerts):
    questions = add_satellites(hass, {SATELLITE: [], KITCHEN: [reply]})
    hass.states.async_set("binary_sensor.radar", "on")
    await fall(home, speaker=SATELLITE, other_speakers=[KITCHEN], presence=["binary_sensor.radar"])
    hass.states.async_set("binary_sensor.radar", radar)
    await home.wait(100)
    assert any(question["entity_id"] == KITCHEN for question in questions) == (radar == "off")
    assert bool(home.first) == alerts


async def test_carer_name_goes_only_to_pipeline_voice(hass, home):
    await set_up_pipeline(hass, tts_engine="tts.local", tts_language="en-GB", tts_voice="alba")
    hass.config.components.remove("tts")  # the mock engines synthesize nothing
    spoken = add_player(hass)
    hass.states.async_set("tts.local", "unknown")
    await home.set_up(speaker=PLAYER)
    await home.act("raise_alert")
    await home.tap(home.first[0], "I'm going")
    assert spoken[0].data == {
        "entity_id": "tts.local",
        "media_player_entity_id": PLAYER,
        "message": "This is Earshot. First is on the way to you.",
        "language": "en-GB",
        "options": {"voice": "alba"},
    }


async def test_carer_name_is_omitted_without_pipeline_voice(hass, home):
    spoken = add_player(hass)
    await home.set_up(speaker=PLAYER)
    await home.act("raise_alert")
    await home.tap(home.first[0], "I'm going")
    assert spoken[0].data["message"] == "This is Earshot. Someone is on the way to you."
