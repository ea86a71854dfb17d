"""What a carer can do during an alert: ask again, speak a sentence, or ring the resident."""

import asyncio

import pytest
from homeassistant.exceptions import ServiceValidationError
from pytest_homeassistant_custom_component.common import async_mock_service

from tests.integration.speakers import HANG, PLAYER, SATELLITE, add_player, add_satellites


def start_ask_again(hass, home):
    data = {"device_id": home.room.device_id}
    call = hass.services.async_call("earshot", "ask_again", data, True, return_response=True)
    return asyncio.create_task(call)


async def get_error_key(home, action, **data):
    with pytest.raises(ServiceValidationError) as caught:
        await home.act(action, **data)
    return caught.value.translation_key


@pytest.mark.parametrize(
    ("transcripts", "expected_reply"),
    [
        (["I'm fine, dear"], "fine"),
        (["My hip hurts"], "not_fine"),
        (["Okay"] * 3, "unclear"),
        ([], "none"),
    ],
)
async def test_ask_again_reports_reply_and_ends_no_alert(hass, home, transcripts, expected_reply):
    add_satellites(hass, {SATELLITE: transcripts})
    await home.set_up(speaker=SATELLITE)
    await home.act("raise_alert")
    request = start_ask_again(hass, home)
    await home.wait(40)
    assert await request == {"reply": expected_reply}
    assert home.room.view.alerting
    (note,) = map(str, home.room.journal.incidents[-1].notes)
    assert note.startswith("Asked again:")
    assert not any(transcript in note for transcript in transcripts)


async def test_button_answers_carer_and_second_request_is_refused(hass, home):
    add_satellites(hass, {SATELLITE: [HANG]})
    await home.set_up(speaker=SATELLITE, fine=["binary_sensor.fine"])
    await home.act("raise_alert")
    request = start_ask_again(hass, home)
    await home.wait(5)
    assert await get_error_key(home, "say", message="Hello") == "speaker_busy"
    hass.states.async_set("binary_sensor.fine", "on")
    await home.wait(5)
    assert await request == {"reply": "fine"}


async def test_invalid_requests_name_their_cause(hass, home):
    add_player(hass)
    await home.set_up(speaker=PLAYER)
    assert await get_error_key(home, "ask_again") == "no_alert"
    await home.act("raise_alert")
    for message in " ", "a" * 201:
        assert await get_error_key(home, "say", message=message) == "bad_message"
    assert await get_error_key(home, "say", message="Hello") == "no_pipeline_voice"
    hass.states.async_set(PLAYER, "unavailable")
    assert await get_error_key(home, "ask_again") == "speaker_failed"


async def test_call_button_is_sent_only_while_alert_is_open(home):
    await home.set_up(telephone="+44 (0)1632 960-001")
    await home.act("raise_alert")
    assert await get_error_key(home, "ask_again") == "no_speaker"
    expected = {"action": "URI", "title": "Call her", "uri": "tel:+441632960001"}
    assert home.first[0].data["data"]["actions"][-1] == expected
    await home.act("resolve")
    assert "actions" not in home.first[-1].data["data"]


async def test_answer_page_uses_speaker_without_acknowledging(hass, home, hass_client_no_auth):
    add_satellites(hass, {SATELLITE: ["I'm fine"]})
    announcements = async_mock_service(hass, "assist_satellite", "announce")
    texts = async_mock_service(hass, "notify", "sms")
    await home.set_up(contacts=["notify.sms"], speaker=SATELLITE, telephone="01632 960001")
    await home.act("raise_alert")
    client, path = await hass_client_no_auth(), texts[0].data["message"].split(".invalid")[-1]

    async def post(**form):
        return await (await client.post(path, data=form)).text()

    assert 'href="tel:01632960001"' in await post(action="say", message="")
    assert "they are fine" in await post(action="ask_again")
    assert "&lt;b&gt;{x}" in await post(action="say", message="<b>{x}")
    assert [call.data["message"] for call in announcements] == ["<b>{x}"]
    assert home.get_incidents()[0]["acknowledged_by"] is None
