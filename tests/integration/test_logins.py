"""A stored login reaches neither the browser nor a stranger."""

import pytest

from testbed.microphones import LiveRoom, http_microphone, self_signed
from testbed.network import free_port, wait_for

LOGIN = {"username": "mic", "password": "s3cret"}
pytestmark = pytest.mark.usefixtures("socket_enabled")


async def change(home, *answers):
    step = await home.entry.start_subentry_reconfigure_flow(home.hass, "room1")
    for answer in answers:
        step = await home.hass.config_entries.subentries.async_configure(step["flow_id"], answer)
    return step


def stored(home):
    return home.entry.subentries["room1"].data


@pytest.mark.parametrize(
    "url", ["rtsp://127.0.0.2/unused", "rtsp://127.0.0.1:9/unused", "http://127.0.0.1:554/unused"]
)
async def test_another_server_gets_no_stored_password(home, url):
    await home.set_up(**LOGIN)
    step = await change(home, {"name": "Bathroom", "url": url, "username": "mic"})
    assert step["errors"] == {"base": "password_again"}


@pytest.mark.parametrize("rest", ["a?channel=1&pwd=s3cret", "channel=1&loginpas=s3cret&x=0"])
async def test_a_password_in_the_address_is_hidden_and_kept(home, rest):
    await home.set_up(url=(url := f"rtsp://127.0.0.1/{rest}"))
    fields = (await change(home))["data_schema"].schema
    (shown,) = (key.description["suggested_value"] for key in fields if key == "url")
    assert shown == url.replace("s3cret", "*****")
    elsewhere = {"name": "Bathroom", "url": shown.replace("0.1", "0.2")}
    assert (await change(home, elsewhere))["errors"] == {"base": "password_again"}
    assert (await change(home, {"name": "Loft", "url": shown}, {}))["type"] == "abort"
    assert stored(home)["url"] == url


async def test_a_self_signed_certificate_is_asked_about_and_then_pinned(home, tmp_path):
    await home.set_up(url="rtsp://127.0.0.2/unused")
    with http_microphone(LiveRoom(), "mic:s3cret", 0, self_signed(tmp_path / "own.pem")) as url:
        answers = {"name": "Bathroom", "url": url, **LOGIN}
        asked = await change(home, answers)
        assert asked["step_id"] == "certificate"
        assert (await change(home, answers, {"trust": False}))["step_id"] == "user"
        assert (await change(home, answers, {"trust": True}, {}))["type"] == "abort"
    assert stored(home)["certificate"] == asked["description_placeholders"]["fingerprint"]


async def test_an_older_room_pins_the_first_certificate_and_no_later_one(hass, home, tmp_path):
    port = free_port()
    with http_microphone(LiveRoom(), None, port, self_signed(tmp_path / "own.pem")) as url:
        await home.set_up(url=url)
        await hass.async_add_executor_job(
            wait_for, lambda: ":" in stored(home)["certificate"], 20, "it"
        )
    pinned = stored(home)["certificate"]
    with http_microphone(LiveRoom(), None, port, self_signed(tmp_path / "other.pem")):
        await hass.config_entries.async_reload(home.entry.entry_id)
        await home.wait(10)
    assert stored(home)["certificate"] == pinned
