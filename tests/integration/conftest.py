"""Home Assistant's own harness, where time can be moved. End-to-end tests cover the audio path."""

import asyncio
from datetime import timedelta

import pytest
from homeassistant.config_entries import ConfigEntryState
from homeassistant.helpers import issue_registry as ir
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    async_mock_service,
)

from custom_components.earshot.core.common.signature import Signature
from custom_components.earshot.core.common.sounds import Sound
from custom_components.earshot.core.hearing.heard import Heard
from custom_components.earshot.core.hearing.listener import SoundEvent
from custom_components.earshot.migration import async_contacts_for
from custom_components.earshot.rooms import microphone
from custom_components.earshot.web import views


@pytest.fixture(autouse=True)
def _find_earshot(recorder_db_url, enable_custom_integrations):
    """The recorder's fixture must come before Home Assistant's."""


@pytest.fixture(autouse=True)
def _own_folder(_find_earshot, hass, tmp_path):
    """Earshot writes blueprints and replay logs, which must not go into the harness's package."""
    hass.config.config_dir = str(tmp_path)


@pytest.fixture(autouse=True)
def _limit_debug_tracebacks(monkeypatch):
    """The harness runs asyncio in debug mode, which records a traceback for every callback."""
    monkeypatch.setattr(asyncio.constants, "DEBUG_STACK_DEPTH", 0)


class Home:
    """A home with two phones, whose microphone hears what the test says."""

    def __init__(self, hass, freezer):
        self.hass, self._freezer = hass, freezer
        self.listeners, self.sending, self.unplugged, self.flaw = [], True, set(), None
        self.first = async_mock_service(hass, "notify", "mobile_app_first")
        self.second = async_mock_service(hass, "notify", "mobile_app_second")

    async def listen(self, model, locate, health, on_heard, on_lost, taught):
        self.listeners.append(listener := ((await locate()).url, health, on_heard))
        try:
            await asyncio.Event().wait()
        finally:
            self.listeners.remove(listener)

    async def set_up(
        self,
        contacts=("notify.mobile_app_first", "notify.mobile_app_second"),
        others=(),
        options=None,
        other_config=None,
        **room,
    ):
        data = {"url": "rtsp://127.0.0.1/unused", "expect_visits": True, **room}
        bathroom = {"subentry_type": "room", "title": "Bathroom", "data": data, "unique_id": None}
        named, people = all(isinstance(each, str) for each in contacts), list(contacts)
        if not named:
            people = [
                async_contacts_for(self.hass, each)[0] if isinstance(each, str) else each
                for each in contacts
            ]
        self.entry = MockConfigEntry(
            domain="earshot",
            # Contacts that are only named are stored as version 1.1 did, and so are migrated.
            minor_version=1 if named else 3,
            options={"contacts": people, **(options or {})},
            subentries_data=[
                bathroom | {"subentry_id": "room1"},
                *(
                    bathroom
                    | {
                        "title": name,
                        "data": {"url": f"rtsp://127.0.0.1/{name}", "expect_visits": True}
                        | (other_config or {}),
                    }
                    for name in others
                ),
            ],
        )
        self.entry.add_to_hass(self.hass)
        # This returns False if pinning a certificate has already started a reload.
        await self.hass.config_entries.async_setup(self.entry.entry_id)
        await self.wait(10)
        assert self.entry.state is ConfigEntryState.LOADED

    async def wait(self, seconds, step_s=5):
        """A larger `step_s` runs faster, and delays each timer by up to that long.

        The event loop runs its timers on the frozen clock, so `async_fire_time_changed`, which
        builds two mocks for each timer, is not needed.
        """
        for _ in range(seconds // step_s):
            await self._settle()
            self._freezer.tick(timedelta(seconds=step_s))
            for age_s in reversed(range(0, step_s, 5)):  # one long chunk would be a rate fault
                self._send(5 * 16000, [], age_s)
        await self._settle()

    async def hear(self, *sounds, score=0.9, shape=None):
        for sound in sounds:
            self.send(sound, score=score)
            self.send(sound, over=True, score=score, shape=shape)
            await self.wait(5)

    def send(self, sound, *, over=False, score=0.9, shape=None):
        self._send(
            0, [SoundEvent(Sound(sound), 0, 1, score, over, signature=shape and Signature(shape))]
        )

    async def visit(self, *sounds, seconds=20):
        await self.hear("door", "footsteps", "handling")
        for sound in sounds:
            self.send(sound)
            await self.wait(seconds)
            self.send(sound, over=True)
        await self.wait(30)
        await self.hear("footsteps", "door")
        await self.wait(30)

    @property
    def room(self):
        return self.entry.runtime_data.rooms["room1"]

    @property
    def card(self):
        return views.present(self.room)

    def get_incidents(self):
        return self.state("binary_sensor.problem").attributes["incidents"]

    def repairs(self, key):
        return [e for e in ir.async_get(self.hass).issues.values() if e.translation_key == key]

    async def act(self, action, context=None, **data):
        await self.hass.services.async_call(
            "earshot", action, {"device_id": self.room.device_id, **data}, True, context
        )
        await self._settle()

    async def tap(self, notification, title):
        (action,) = (
            a["action"] for a in notification.data["data"]["actions"] if a["title"] == title
        )
        self.hass.bus.async_fire("mobile_app_notification_action", {"action": action})
        await self._settle()

    def state(self, name):
        domain, key = name.split(".")
        return self.hass.states.get(f"{domain}.bathroom_{key}")

    def _send(self, samples, events, age_s=0):
        for url, health, on_heard in self.listeners if self.sending else ():
            if url not in self.unplugged:
                health.audio(self.hass.loop.time() - age_s, samples, self.flaw)
                if not age_s:
                    on_heard(Heard(samples, self.flaw, events * url.endswith("/unused")))

    async def _settle(self):
        # For background tasks, which Home Assistant does not wait for.
        for _ in range(30 if "automation" in self.hass.config.components else 10):
            await asyncio.sleep(0)
        # An automation in a delay is never done while the clock stands still.
        if not any(each.attributes["current"] for each in self.hass.states.async_all("automation")):
            await self.hass.async_block_till_done()


@pytest.fixture
async def home(hass, freezer, monkeypatch):
    noon = dt_util.now() + timedelta(days=1)
    freezer.move_to(noon.replace(hour=12, minute=0, second=0, microsecond=0))
    # The default of 1 ns is lost in a POSIX time's rounding, so a due timer would be one step late.
    monkeypatch.setattr(hass.loop, "_clock_resolution", 1e-6)
    hass.config.external_url = "https://home.invalid"
    home = Home(hass, freezer)
    monkeypatch.setattr(microphone, "listen", home.listen)
    return home
