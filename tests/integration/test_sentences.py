# ruff: noqa: RUF001
"""The resident's replies and requests, in every language."""

import pytest
from homeassistant.components import conversation
from homeassistant.components.conversation.trigger import has_no_punctuation, is_valid_sentence
from homeassistant.core import Context
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import MockConfigEntry

from custom_components.earshot.check_in import prompts
from custom_components.earshot.check_in.sentences import (
    GRAMMARS,
    get_fine_templates,
    indicates_distress,
)
from custom_components.earshot.core.common.words import load_catalogue
from tests.integration.speakers import matches_template

# For each language: fine, unclear, in distress, and a request to Assist.
TRANSCRIPTS = {
    "en": (
        "I'm fine.|Oh, I'm fine|I'm good|I'm fine, dear|Yes, I am.|No, no, I’m all right, thanks",
        "Okay.|Yeah.|Yes|Okay, okay.|Thank you.|Fine|All right?",
        "I'm not fine|Help!|Yes, help|No.|I'm fine but I can't get up",
        "Help!|Help, help!|I have fallen.|Call for help|I've fallen and I can't get up",
    ),
    "de": (
        "Mir geht es gut.|Ach, mir geht's gut, Schatz|Ja, alles in Ordnung, danke|Alles gut.",
        "Ja.|Okay|Gut|Danke.",
        "Nein|Mir geht es nicht gut|Ja, Hilfe",
        "Hilfe!|Ich bin gestürzt.|Ruf Hilfe",
    ),
    "es": (
        "Estoy bien.|Ay, sí, estoy bien, cariño|No me pasa nada|Todo bien, gracias.",
        "Sí.|Vale|Bien|Gracias.",
        "No|No estoy bien|Sí, ayuda",
        "¡Ayuda!|Me he caído.|Pide ayuda",
    ),
    "fr": (
        "Je vais bien.|Oh, ça va, ma chérie|Oui, oui, tout va bien, merci|Ça va.",
        "Oui.|Ouais|Bien|Merci.",
        "Non|Ça va pas|Oui, à l'aide",
        "Au secours !|À l'aide|Je suis tombée.|Appelle les secours",
    ),
    "ja": (
        "大丈夫です。|はい、大丈夫|ああ、平気ですよ、ありがとう|何ともないよ",
        "はい。|うん|OK|大丈夫ですか",
        "大丈夫じゃない|はい、助けて|痛い",
        "助けて！|転びました。|助けを呼んで",
    ),
    "ru": (
        "Я в порядке.|Ой, всё хорошо, дорогая|Да, все в порядке, спасибо",
        "Да.|Ага|Хорошо|Спасибо.",
        "Не всё хорошо|Да, помогите|Да нет",
        "Помогите!|Я упала.|Позови на помощь",
    ),
    "zh-Hans": (
        "我没事。|哦，我很好，谢谢|没事没事|我挺好的，放心吧",
        "好|嗯|对|谢谢",
        "我有事|不好|好痛|好，救命",
        "救命！|我摔倒了。|快叫人来帮忙",
    ),
}


@pytest.mark.parametrize("language", GRAMMARS)
def test_replies_are_classified(language):
    fine, unclear, distress, _ = (texts.split("|") for texts in TRANSCRIPTS[language])
    templates = get_fine_templates(language, is_standard_question=True)
    assert is_valid_sentence(has_no_punctuation(templates))
    translations = load_catalogue(language)
    echoes = [phrase.say(translations) for phrase in (prompts._QUESTION, prompts._CLARIFICATION)]
    transcripts = [*fine, *unclear, *distress, *echoes]
    assert [text for text in transcripts if matches_template(text, templates)] == fine
    assert [text for text in unclear + distress if indicates_distress(text, language)] == distress


@pytest.mark.parametrize("language", GRAMMARS)
def test_help_requests_are_recognized(language):
    fine, unclear, _, requests = (texts.split("|") for texts in TRANSCRIPTS[language])
    templates = list(GRAMMARS[language].help_requests)
    transcripts = [*requests, *fine, *unclear, "Help me set a timer"]
    assert [text for text in transcripts if matches_template(text, templates)] == requests


async def converse(hass, text, language="en", device_id=None):
    result = await conversation.async_converse(
        hass, text, None, Context(), language, device_id=device_id
    )
    return result.response.speech["plain"]["speech"]


@pytest.fixture
async def _conversation(hass):
    for domain in "homeassistant", "conversation":
        assert await async_setup_component(hass, domain, {})


@pytest.mark.usefixtures("_conversation")
async def test_assist_raises_call_in_room_of_its_speaker(hass, home):
    (entry := MockConfigEntry(domain="test")).add_to_hass(hass)
    devices = dr.async_get(hass)
    device = devices.async_get_or_create(config_entry_id=entry.entry_id, identifiers={("a", "b")})
    devices.async_update_device(device.id, area_id=ar.async_get(hass).async_create("Kitchen").id)
    satellite = er.async_get(hass).async_get_or_create(
        "assist_satellite", "test", "kitchen", device_id=device.id
    )
    await home.set_up(others=["Toilet"], other_config={"other_speakers": [satellite.entity_id]})
    await home.act("pause")
    assert "Kontakte" in await converse(hass, "Hilfe", "de", device.id)
    assert "calling" in await converse(hass, "Call for help")
    await home.wait(5)
    toilet, bathroom = (call.data for call in home.first)
    assert "Toilet" in toilet["title"]
    assert "They spoke to it here: Kitchen." in toilet["message"]
    assert "Bathroom" in bathroom["title"]
    assert [incident["kind"] for incident in home.get_incidents()] == ["call"]


@pytest.mark.usefixtures("_conversation")
async def test_assist_says_when_nobody_can_be_called(hass, home):
    await home.set_up(contacts=())
    assert "cannot call anyone" in await converse(hass, "Help")
    await hass.config_entries.async_remove(home.entry.entry_id)
    assert not conversation.get_agent_manager(hass).trigger_sentences
