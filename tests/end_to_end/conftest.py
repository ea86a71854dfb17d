import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from testbed.home_assistant import HomeAssistant
from testbed.network import HOST, wait_for


@pytest.fixture
def home(tmp_path):
    with HomeAssistant(tmp_path) as home:
        yield home


class Phone:
    """Registers as the companion app does, and stands in for its push service."""

    contact = "notify.mobile_app_carer"

    def __init__(self, home, push_url):
        self.home, self.pushes = home, []
        names = "app_id app_name app_version device_id manufacturer model os_name os_version"
        app = {"device_name": "Carer", "app_data": {"push_url": push_url, "push_token": "token"}}
        registration = dict.fromkeys(names.split(), "test") | app | {"supports_encryption": False}
        self._webhook = home.post("/api/mobile_app/registrations", registration)["webhook_id"]
        wait_for(lambda: "mobile_app_carer" in str(home.get("/api/services")), 20, "the phone")

    def tap(self, push, title):
        (action,) = (each["action"] for each in push["data"]["actions"] if each["title"] == title)
        event = {"event_type": "mobile_app_notification_action", "event_data": {"action": action}}
        self.home.post(f"/api/webhook/{self._webhook}", {"type": "fire_event", "data": event})


@pytest.fixture
def phone(home):
    class PushService(BaseHTTPRequestHandler):
        def do_POST(self):
            phone.pushes.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(201)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b"{}")

    with HTTPServer((HOST, 0), PushService) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        phone = Phone(home, f"http://{HOST}:{server.server_port}/push")
        yield phone
        server.shutdown()
