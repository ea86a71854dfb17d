"""Each kind of notifier, through Home Assistant's own platform to a stand-in for its server."""

import asyncio
import json
import time
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from unittest.mock import AsyncMock
from urllib.parse import parse_qsl, unquote

import pytest
from homeassistant.helpers import issue_registry as ir
from homeassistant.setup import async_setup_component
from pytest_homeassistant_custom_component.common import MockConfigEntry

NOTE = "7 Mill Lane. Key_safe *4*."
CHAT = {"id": 7, "type": "private"}
ANSWERS = {
    "getMe": {"ok": True, "result": {"id": 1, "is_bot": True, "first_name": "Home"}},
    "sendMessage": {"ok": True, "result": {"message_id": 1, "date": 0, "chat": CHAT}},
    "about": {"versions": ["v1", "v2"], "build": 2, "mode": "normal"},
    "account": {"username": "*", "role": "anonymous", "stats": {}},
    "": {"id": "1", "time": 0, "event": "message", "topic": "mum"},
}


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.posts = f"http://127.0.0.1:{self.server_port}", []
        self.refusals = []

    async def sent(self, hass, count=1):
        """The requests that carry a message of Earshot's."""
        for _ in range(250):
            await hass.async_add_executor_job(time.sleep, 0.02)
            if len(found := [each for each in self.posts if "Earshot" in str(each)]) >= count:
                await hass.async_add_executor_job(time.sleep, 0.1)
                return found
        raise AssertionError(self.posts)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        fields = json.loads(body) if body.startswith("{") else dict(parse_qsl(body))
        self.server.posts.append(fields | {"path": self.path})
        status = 201 if self.path.startswith(("/push", "/v2")) else 200
        self.send_response(next((s for p, s in self.server.refusals if p in self.path), status))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(ANSWERS.get(self.path.split("/")[-1], {"status": 1})).encode())

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def server(socket_enabled):
    with Server() as server:
        (thread := Thread(target=server.serve_forever, args=[0.01])).start()
        yield server
        server.shutdown()
        thread.join()


async def add(hass, domain, data, **more):
    (entry := MockConfigEntry(domain=domain, data=data, **more)).add_to_hass(hass)
    assert await hass.config_entries.async_setup(entry.entry_id)
    await hass.async_block_till_done()
    return entry


def part(kind, title, unique_id, **data):
    return [{"subentry_type": kind, "title": title, "unique_id": unique_id, "data": data}]


async def add_notify(hass, *platforms):
    assert await async_setup_component(hass, "notify", {"notify": list(platforms)})
    await hass.async_block_till_done()


async def alert(home, via, **more):
    await home.set_up([{"name": "Daughter", "via": via, **more}], options={"note": NOTE})
    await home.act("raise_alert", reason="The bed is empty.")


def is_whole(text):
    parts = "Earshot, Bathroom: help requested", "The bed is empty.", NOTE
    return all(each in text for each in parts)


@pytest.fixture
async def twilio(hass, server):
    login = {"account_sid": "AC1", "auth_token": "none"}
    assert await async_setup_component(hass, "twilio", {"twilio": login})
    hass.data["twilio"].api.base_url = server.url
    names = "twilio_sms", "twilio_call"
    both = [{"platform": each, "name": each, "from_number": "+441632960000"} for each in names]
    members = [{"action": "twilio_sms"}, {"action": "gone"}]
    await add_notify(hass, *both, {"platform": "group", "name": "dead", "services": members})


async def test_an_sms_has_its_number_and_a_link(hass, home, server, twilio):
    await alert(home, "notify.twilio_sms", target="+441632960123")
    (sms,) = await server.sent(hass)
    assert sms["To"] == "+441632960123"
    assert is_whole(sms["Body"])
    assert "https://home.invalid/api/earshot/answer/" in sms["Body"]


async def test_a_telephone_rings_for_an_alert_and_not_for_a_notice(hass, home, server, twilio):
    phone = {"name": "Son", "via": "notify.twilio_call", "target": "+441632960123"}
    await home.set_up([phone, "notify.mobile_app_first"], options={"note": NOTE})
    home.sending = False
    await home.wait(90)
    assert (len(home.first), server.posts) == (1, [])
    await home.act("raise_alert", reason="The bed is empty.")
    (call,) = await server.sent(hass)
    assert is_whole(unquote(call["Url"]))
    assert "answer" not in call["Url"]
    assert not home.repairs("unreachable_contact")


@pytest.mark.parametrize("via", ["notify.twilio_sms", "notify.dead"])
async def test_what_would_send_nothing_does_not_count_as_delivered(hass, home, twilio, via):
    await home.set_up([via, "notify.mobile_app_second"])
    assert home.repairs("unreachable_contact")
    await home.act("raise_alert")
    (incident,) = home.card["incidents"]
    assert (incident["called"], len(incident["unreached"]), len(home.second)) == (["Second"], 1, 1)


async def test_the_form_asks_for_a_missing_number(hass, home, twilio):
    await home.set_up()
    step = await hass.config_entries.options.async_init(home.entry.entry_id)
    answers = {"contacts": [{"name": "Son", "via": "notify.twilio_sms"}]}
    step = await hass.config_entries.options.async_configure(step["flow_id"], answers)
    assert (step["errors"], step["description_placeholders"]) == (
        {"contacts": "no_target"},
        {"cause": "Son"},
    )


async def test_pushover_gets_an_emergency(hass, home, server, monkeypatch):
    monkeypatch.setattr("pushover_complete.pushover_api.PUSHOVER_API_URL", f"{server.url}/1/")
    await add(hass, "pushover", {"name": "pushover", "api_key": "none", "user_key": "none"})
    await alert(home, "notify.pushover")
    (push,) = await server.sent(hass)
    assert (push["priority"], push["retry"]) == ("2", "30")
    assert is_whole(push["title"] + push["message"])


async def test_signal_names_the_room_without_a_title(hass, home, server):
    numbers = {"number": "+441632960000", "recipients": ["+441632960001"]}
    await add_notify(
        hass, {"platform": "signal_messenger", "name": "signal", "url": server.url, **numbers}
    )
    await alert(home, "notify.signal", target="+441632960123")
    (message,) = await server.sent(hass)
    assert message["recipients"] == ["+441632960123"]
    assert is_whole(message["message"])


async def test_telegram_gets_plain_text_and_no_preview(hass, home, server):
    await add(
        hass,
        "telegram_bot",
        {"platform": "broadcast", "api_key": "1:none", "api_endpoint": server.url},
        options={"parse_mode": "markdown"},
        minor_version=3,
        subentries_data=part("allowed_chat_ids", "Daughter", "7", chat_id=7),
    )
    await alert(home, hass.states.async_entity_ids("notify")[0])
    (message,) = await server.sent(hass)
    assert "parse_mode" not in message
    assert json.loads(message["link_preview_options"])["is_disabled"]
    assert is_whole(message["text"])


async def test_ntfy_gets_its_highest_priority(hass, home, server, monkeypatch):
    for name in "DataUpdate", "VersionDataUpdate":  # none bears on sending
        coordinator = f"homeassistant.components.ntfy.Ntfy{name}Coordinator"
        monkeypatch.setattr(f"{coordinator}._async_update_data", AsyncMock(return_value=None))
    monkeypatch.setattr("aiontfy.Ntfy.account", AsyncMock())
    monkeypatch.setattr("homeassistant.components.ntfy.PLATFORMS", ["notify"])
    monkeypatch.setattr(
        "homeassistant.components.ntfy.NtfyLatestReleaseUpdateCoordinator.async_request_refresh",
        AsyncMock(),
    )
    await add(
        hass, "ntfy", {"url": server.url}, subentries_data=part("topic", "mum", "mum", topic="mum")
    )
    await alert(home, hass.states.async_entity_ids("notify")[0])
    (message,) = await server.sent(hass)
    assert message["priority"] == 5
    assert is_whole(message["title"] + message["message"])


async def test_an_email_has_a_subject(hass, home, server, monkeypatch):
    monkeypatch.setattr("socket.getfqdn", lambda *_: "localhost")
    monkeypatch.setattr("socket.gethostbyname", lambda *_: "127.0.0.1")

    async def converse(reader, writer):
        writer.write(b"220 ready\r\n")
        while line := await reader.readline():
            if line.startswith(b"DATA"):
                writer.write(b"354 go on\r\n")
                mail = message_from_bytes(await reader.readuntil(b"\r\n.\r\n"), policy=policy.SMTP)
                server.posts.append({"subject": mail["Subject"], "text": mail.get_content()})
            writer.write(b"221 bye\r\n" if line.startswith(b"QUIT") else b"250 ok\r\n")
        writer.close()

    async with await asyncio.start_server(converse, "127.0.0.1", 0) as mail_server:
        where = {"server": "127.0.0.1", "port": mail_server.sockets[0].getsockname()[1]}
        how = {"encryption": "none", "verify_ssl": False, "sender": "home@example.org"}
        await add(
            hass, "smtp", where | how, subentries_data=part("recipient", "Son", "son@example.org")
        )
        await alert(home, hass.states.async_entity_ids("notify")[0])
        (mail,) = await server.sent(hass)
    assert is_whole(mail["subject"] + mail["text"])


async def add_iphone(hass, server, own):
    names = "app_id app_name app_version manufacturer model os_name os_version"
    app = {"push_url": f"{server.url}/push/{own}", "push_token": own}
    user = await hass.auth.async_create_user(own)
    data = dict.fromkeys(names.split(), "test") | {"supports_encryption": False, "user_id": user.id}
    data |= {"device_name": "iPhone", "device_id": own, "webhook_id": own, "app_data": app}
    return await add(hass, "mobile_app", data)


async def test_a_second_phone_of_one_name_takes_no_alerts_and_a_gone_one_is_noticed(
    hass, home, server
):
    hers = await add_iphone(hass, server, "hers")
    await home.set_up(["notify.mobile_app_iphone"])
    assert home.entry.options["contacts"] == [{"name": "iPhone", "via": "phone:hers"}]
    await add_iphone(hass, server, "his")
    await home.act("raise_alert")
    (push,) = await server.sent(hass)
    assert push["path"] == "/push/hers"
    assert (push["data"]["importance"], push["data"]["clickAction"]) == ("high", "/earshot")

    await hass.config_entries.async_remove(hers.entry_id)
    await home.wait(10)
    assert {"unreachable_contact", "no_contacts"} <= {
        i.translation_key for i in ir.async_get(hass).issues.values()
    }
    assert hass.states.get("binary_sensor.earshot_watching").state == "off"
    await add_iphone(hass, server, "hers")
    await home.wait(10)
    assert not home.repairs("unreachable_contact") + home.repairs("no_contacts")
    assert hass.states.get("binary_sensor.earshot_watching").state == "on"


@pytest.mark.parametrize("status", [429, 500])
async def test_a_phone_whose_push_is_refused_is_not_said_to_be_called(hass, home, server, status):
    for own in "hers", "his":
        await add_iphone(hass, server, own)
    server.refusals.append(("/hers", status))
    await home.set_up([{"name": own, "via": f"phone:{own}"} for own in ("hers", "his")])
    await home.act("raise_alert")
    await server.sent(hass)
    await home.wait(5)
    assert [push["path"] for push in await server.sent(hass, 2)] == ["/push/hers", "/push/his"]
    (incident,) = home.card["incidents"]
    assert (incident["called"], incident["unreached"]) == (["his"], ["hers"])


async def test_a_telephone_call_that_is_refused_is_not_said_to_be_made(hass, home, server, twilio):
    server.refusals.append(("Calls", 400))
    await alert(home, "notify.twilio_call", target="+441632960123")
    await server.sent(hass)
    (incident,) = home.card["incidents"]
    assert (incident["called"], incident["unreached"]) == ([], ["Daughter"])
