"""A real Home Assistant in a process of its own, with Earshot installed, driven over REST."""

import asyncio
import json
import os
import secrets
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any, Self

import requests
from aiohttp import ClientSession

from .environments import ROOT
from .network import HOST, free_port, is_listening, wait_for

Json = dict[str, Any]
USERNAME = "carer"
_CONFIGURATION = """\
homeassistant:
  name: Earshot
  time_zone: UTC
  country: GB
recorder:
  commit_interval: 0
history:
logbook:
mobile_app:
automation: !include automations.yaml
"""


class HomeAssistant:
    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder, self.port = folder, port or free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.password = secrets.token_urlsafe(9)
        self.tokens: Json = {}
        self._session = requests.Session()
        self._session.trust_env = False  # no proxy
        self._prepare()

    def seed_rooms(self, rooms: dict[str, Json], minor_version: int = 1, **options: Any) -> None:
        """Before it starts, in place of the forms. Each room's id is its place in the order."""
        subentries = [
            {
                "subentry_id": f"room{index}",
                "subentry_type": "room",
                "title": name,
                "unique_id": None,
                "data": {"expect_visits": True, **data},
            }
            for index, (name, data) in enumerate(rooms.items())
        ]
        entry = {"entry_id": "earshot", "domain": "earshot", "title": "Earshot", "data": {}}
        chosen = {"version": 1, "source": "user", "options": options, "subentries": subentries}
        self.seed_entries(entry | chosen | {"minor_version": minor_version})

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        # Users have no thread limits set, and one would hide OpenBLAS's spinning.
        env = {key: value for key, value in os.environ.items() if not key.endswith("_NUM_THREADS")}
        env.pop("PYTHONPATH", None)  # Earshot must work from its installed copy alone
        launch = [sys.executable, "-P", str(ROOT / "testbed/launch.py")]
        with (self.folder / "output.log").open("a") as log:
            self.process = subprocess.Popen(
                [*launch, "-c", self.folder, "--skip-pip", "--log-no-color"],
                stdout=log,
                stderr=log,
                env=env,
                cwd=self.folder,
                start_new_session=True,
            )
        try:
            wait_for(self._answers, 180, "Home Assistant to answer")
            self._sign_in()
            wait_for(lambda: self.get("/api/config")["state"] == "RUNNING", 120, "start-up")
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(120)  # with many new rooms, its recorder has much to write
        finally:
            self.crash()

    def crash(self) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def log(self) -> str:
        return (self.folder / "output.log").read_text()

    def get(self, path: str) -> Any:
        return self._request("GET", path)

    def post(self, path: str, body: Json | None = None) -> Any:
        return self._request("POST", path, json=body or {})

    def delete(self, path: str) -> Any:
        return self._request("DELETE", path)

    def entity(self, entity_id: str) -> Json:
        return dict(self.states().get(entity_id, {"state": None, "attributes": {}}))

    def states(self) -> dict[str, Json]:
        return {each["entity_id"]: each for each in self.get("/api/states")}

    def ask(self, kind: str, **fields: Any) -> Any:
        """Over the WebSocket API, which has much that REST lacks."""

        async def converse() -> Json:
            async with (
                ClientSession() as session,
                session.ws_connect(f"{self.url}/api/websocket", max_msg_size=0) as line,
            ):
                await line.receive_json()
                await line.send_json({"type": "auth", "access_token": self.tokens["access_token"]})
                await line.receive_json()
                await line.send_json({"id": 1, "type": kind, **fields})
                return dict(await line.receive_json())

        self.get("/api/")  # which renews the token
        with ThreadPoolExecutor(1) as thread:  # a browser's driver may hold this thread's loop
            answer = thread.submit(asyncio.run, converse()).result()
        if not answer["success"]:
            raise RuntimeError(answer["error"])
        return answer["result"]

    def device(self, name: str) -> str:
        return str(
            next(d["id"] for d in self.ask("config/device_registry/list") if d["name"] == name)
        )

    def add_user(self, name: str, group: str) -> Json:
        """Return their tokens. The group is `system-users` or `system-read-only`."""
        user = self.ask("config/auth/create", name=name, group_ids=[group])["user"]
        login = {"username": name.lower(), "password": self.password}
        self.ask("config/auth_provider/homeassistant/create", user_id=user["id"], **login)
        client = {"client_id": f"{self.url}/"}
        asked = {"handler": ["homeassistant", None], "redirect_uri": f"{self.url}/"}
        flow = self.post("/auth/login_flow", client | asked)["flow_id"]
        code = self.post(f"/auth/login_flow/{flow}", client | login)["result"]
        grant = {"grant_type": "authorization_code", "code": code}
        return dict(self._request("POST", "/auth/token", data=client | grant))

    def events(self, entity_id: str) -> list[Json]:
        """The attributes of each event that an event entity has fired, from the recorder."""
        query = f"filter_entity_id={entity_id}&significant_changes_only=0"
        states = chain.from_iterable(self.get(f"/api/history/period?{query}"))
        return [each["attributes"] for each in states if each["attributes"].get("event_type")]

    def await_state(self, entity_id: str, state: str, seconds: float = 30) -> None:
        wait_for(lambda: self.entity(entity_id)["state"] == state, seconds, f"{entity_id}: {state}")

    def call(self, action: str, **data: Any) -> None:
        self.post(f"/api/services/{action.replace('.', '/')}", data)

    def set_up(self, *answers: Json) -> Json:
        """Fill in Earshot's config flow, one answer a form, and return its last step."""
        return self._flow("flow", {"handler": "earshot"}, answers)

    def set_up_room(self, *answers: Json) -> Json:
        return self._flow("subentries/flow", {"handler": [self.entry_id(), "room"]}, answers)

    def change_room(self, room_id: str, *answers: Json) -> Json:
        start = {"handler": [self.entry_id(), "room"], "subentry_id": room_id}
        return self._flow("subentries/flow", start, answers)

    def entry_id(self) -> str:
        return str(self.get("/api/config/config_entries/entry?domain=earshot")[0]["entry_id"])

    def _flow(self, kind: str, start: Json, answers: tuple[Json, ...]) -> Json:
        path = f"/api/config/config_entries/{kind}"
        step: Json = self.post(path, start)
        for answer in answers:
            if step["type"] == "form" and not step["errors"]:
                step = self.post(f"{path}/{step['flow_id']}", answer)
        if step["type"] == "form":
            self.delete(f"{path}/{step['flow_id']}")
        return step

    def _request(self, method: str, path: str, **body: Any) -> Any:
        response = self._session.request(method, self.url + path, timeout=60, **body)
        if response.status_code == requests.codes.unauthorized:  # tokens last half an hour
            self._take_token(grant_type="refresh_token", refresh_token=self.tokens["refresh_token"])
            response = self._session.request(method, self.url + path, timeout=60, **body)
        response.raise_for_status()
        return response.json()

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"Home Assistant stopped while starting:\n{self.log[-3000:]}")
        path = "/api/config" if self.tokens else "/api/onboarding"
        return (
            is_listening(self.port)
            and self._session.get(self.url + path, timeout=60).status_code != 404
        )

    def _sign_in(self) -> None:
        if self.tokens:
            return
        client = {"client_id": f"{self.url}/"}
        user = {"name": "Carer", "username": USERNAME, "password": self.password, "language": "en"}
        code = self.post("/api/onboarding/users", client | user)["auth_code"]
        self._take_token(grant_type="authorization_code", code=code)
        self.post("/api/onboarding/integration", client | {"redirect_uri": f"{self.url}/"})

    def _take_token(self, **grant: str) -> None:
        self.tokens |= self._request(
            "POST", "/auth/token", data={"client_id": f"{self.url}/", **grant}
        )
        self._session.headers["Authorization"] = f"Bearer {self.tokens['access_token']}"

    def _prepare(self) -> None:
        installed = self.folder / "custom_components/earshot"
        shutil.copytree(ROOT / "custom_components/earshot", installed)
        (self.folder / "configuration.yaml").write_text(_CONFIGURATION)
        (self.folder / "automations.yaml").write_text("[]\n")
        (self.folder / ".storage").mkdir()
        self._seed_http()
        # These steps would add cloud integrations, and the Marketplace would fetch its catalogue.
        self.seed("onboarding", 4, 1, {"done": ["core_config", "analytics"]})
        self.seed_entries()
        self.seed("frontend.system_data", 1, 1, {"core": {"default_panel": "earshot"}})

    def seed_entries(self, *entries: Json) -> None:
        marketplace = {"entry_id": "off", "domain": "marketplace", "title": "", "data": {}}
        disabled = {"version": 1, "source": "system", "disabled_by": "user"}
        then = "2026-01-01T00:00:00+00:00"
        blank: Json = {
            **dict.fromkeys(["disabled_by", "unique_id"]),
            **dict.fromkeys(["pref_disable_new_entities", "pref_disable_polling"], False),
            **dict.fromkeys(["created_at", "modified_at"], then),
            "options": {},
            "discovery_keys": {},
            "subentries": [],
            "minor_version": 1,
        }
        seeded = [blank | each for each in (marketplace | disabled, *entries)]
        self.seed("core.config_entries", 1, 5, {"entries": seeded})

    def _seed_http(self) -> None:
        """In YAML this would be a five-minute trial, and then it would listen everywhere."""
        from homeassistant.components.http import config as http  # noqa: PLC0415

        settings = http.HTTP_STORAGE_SCHEMA({"server_host": [HOST], "server_port": self.port})
        settings |= {
            "created_at": "2026-01-01T00:00:00+00:00",
            "error": None,
            "error_message": None,
        }
        data = {"stable": settings, "pending": None, "yaml_migration_done": True}
        self.seed("http", http.STORAGE_VERSION, http.STORAGE_MINOR_VERSION, data)

    def seed(self, key: str, version: int, minor_version: int, data: Json) -> None:
        stored = {"key": key, "version": version, "minor_version": minor_version, "data": data}
        (self.folder / ".storage" / key).write_text(json.dumps(stored))
