import logging

import pytest
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_component import EntityComponent
from pytest_homeassistant_custom_component.common import async_mock_service

from tests.integration.speakers import SATELLITE, add_satellites


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "ja", "ru", "zh-Hans"])
async def test_the_check_in_and_the_alert_are_in_the_homes_language(hass, home, language):
    asked = add_satellites(hass, {SATELLITE: ["Help"]})
    await home.set_up(speaker=SATELLITE)
    await hass.config.async_update(language=language)
    await home.wait(10)
    await home.hear("door", "footsteps", "fall")
    await home.wait(60)
    alert = home.first[0].data
    said = asked[0]["question"], alert["title"], alert["data"]["actions"][0]["title"]
    for text, english in zip(said, ("all right", "possible fall", "I'm going"), strict=True):
        assert (english in text) == (language == "en")
    assert ("heard" in alert["message"]) == (language == "en")


@pytest.mark.parametrize(
    ("spoken", "language"), [(["en-GB", "ru-RU"], "ru-RU"), (["en-GB"], "en-GB")]
)
async def test_a_media_player_speaks_a_language_that_its_voice_has(hass, home, spoken, language):
    class Voice(Entity):
        _attr_name, _attr_should_poll, supported_languages = "Voice", False, spoken

    await EntityComponent(logging.getLogger(), "tts", hass).async_add_entities([Voice()])
    hass.config.language = "ru"
    hass.states.async_set("media_player.bathroom", "idle")
    said = async_mock_service(hass, "tts", "speak")
    await home.set_up(speaker="media_player.bathroom")
    await home.act("drill")
    assert (said[0].data.get("language"), said[0].data["message"].isascii()) == (
        language,
        language == "en-GB",
    )
