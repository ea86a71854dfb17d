"""A room's name and microphone, while its forms are being filled in."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import Any
from urllib.parse import urlsplit

from homeassistant.config_entries import ConfigEntry, ConfigSubentry
from homeassistant.const import CONF_MAC, CONF_NAME, CONF_PASSWORD, CONF_URL, CONF_USERNAME
from homeassistant.core import HomeAssistant, callback

from ..const import CONF_AREA, CONF_CAMERA, CONF_CERTIFICATE, CONF_TRUST
from ..coordinator import RoomCoordinator
from ..core.common.faults import Fault, MicrophoneError
from ..core.microphone.address import UDP, WYOMING, Address
from ..core.microphone.connection import ConnectionControl
from ..core.microphone.decode import probe
from ..core.microphone.tls import UntrustedError
from ..home.runtime import async_rooms
from ..rooms import device
from ..rooms.microphone import async_locate
from .masking import HIDDEN, hide_secrets, masked, restore_secrets, unmasked

_SOURCE_KEYS = (CONF_URL, CONF_CAMERA, CONF_USERNAME, CONF_PASSWORD, CONF_CERTIFICATE, CONF_MAC)
_USUAL_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
_HANGING_UP_S = 1  # for a device to notice that its one client has gone
_FORMS_S = 15 * 60  # to fill in the rest, after which the room takes the connection over


class RoomDraft:
    def __init__(
        self,
        hass: HomeAssistant,
        entry: ConfigEntry | None = None,
        room: ConfigSubentry | None = None,
    ) -> None:
        """`room` is the one that is being changed, if any."""
        self._hass, self._room = hass, room
        self.async_set_home(entry)
        self.name = device.async_name(hass, entry, room) if entry and room else "Bathroom"
        self.source = {k: v for k, v in (room.data if room else {}).items() if k in _SOURCE_KEYS}
        self._stored = self.source
        self._typed: dict[str, Any] = {}
        self.shown = {CONF_NAME: self.name, **self.source}
        self.shown.pop(CONF_PASSWORD, None)  # no password ever goes to the browser
        if CONF_URL in self.shown:
            self.shown[CONF_URL] = hide_secrets(self.shown[CONF_URL])
        self.untrusted = ""
        """The fingerprint of a certificate that the user must be asked about."""
        found = device.async_device(hass, entry, room.subentry_id) if entry and room else None
        if found and found.area_id:
            self.shown[CONF_AREA] = found.area_id
        self.errors: dict[str, str] = {}

    @callback
    def async_set_home(self, entry: ConfigEntry | None) -> None:
        """The draft's name and stream must differ from those of the other rooms in `entry`."""
        self._others: list[tuple[str, Mapping[str, Any]]] = [
            (device.async_name(self._hass, entry, room), room.data)
            for room in (entry.subentries.values() if entry else ())
            if entry and room is not self._room
        ]

    async def async_accept(self, answers: dict[str, Any] | None) -> bool:
        if answers is None:
            return False
        self.untrusted = ""
        self._typed = answers = unmasked(answers, self._typed)
        self.shown, self.name = masked(answers), answers[CONF_NAME].strip()
        self.source = {key: answers[key] for key in _SOURCE_KEYS if answers.get(key)}
        self.errors = await self._async_check()
        return not self.errors

    async def async_trust(self, answers: dict[str, Any]) -> bool:
        found, self.untrusted, self.errors = self.untrusted, "", {}
        if not answers[CONF_TRUST]:
            return False
        self.source[CONF_CERTIFICATE] = found
        self.errors = await self._async_check()
        return not self.errors

    async def _async_check(self) -> dict[str, str]:
        if not self.name:
            return {CONF_NAME: "no_name"}
        # Rooms that already shared a name or a stream can still be changed in other ways.
        renamed = not self._room or self.name != self._room.title
        if renamed and any(name.casefold() == self.name.casefold() for name, _ in self._others):
            return {CONF_NAME: "name_in_use"}
        if (CONF_URL in self.source) == (CONF_CAMERA in self.source):
            return {"base": "one_source"}
        try:
            self._separate_login()
            if not self._keeps_its_secrets():
                return {"base": "password_again"}
            coordinator = self._coordinator()
            if self.source == self._stored and not (
                coordinator and coordinator.fault is Fault.UNTRUSTED
            ):
                return {}
            taken = [_stream(config) for _, config in self._others]
            if (stream := _stream(self.source)) in taken and stream != _stream(self._stored):
                return {"base": "port_in_use" if stream[0] == UDP else "stream_in_use"}
            await self._async_try()
        except MicrophoneError as error:
            self.untrusted = error.fingerprint if isinstance(error, UntrustedError) else ""
            return {"base": error.fault.value}
        return {}

    def _coordinator(self) -> RoomCoordinator | None:
        return async_rooms(self._hass).get(self._room.subentry_id) if self._room else None

    async def _async_try(self) -> None:
        hass, address = self._hass, await async_locate(self._hass, self.source)
        coordinator = self._coordinator()
        async with AsyncExitStack() as stack:
            if coordinator and _may_hold(self._stored, address):
                await stack.enter_async_context(coordinator.async_release_microphone())
                if address.parts.scheme != UDP:
                    await asyncio.sleep(_HANGING_UP_S)
            await hass.async_add_executor_job(
                probe, address, ConnectionControl(hass.loop.time, _FORMS_S)
            )

    def _separate_login(self) -> None:
        source = self.source
        if CONF_URL in source:
            login = source.get(CONF_USERNAME, ""), source.get(CONF_PASSWORD, "")
            address = Address.parse(source[CONF_URL], *login)
            parts = {
                CONF_URL: address.url,
                CONF_USERNAME: address.username,
                CONF_PASSWORD: address.password,
            }
            source.update({key: value for key, value in parts.items() if value})

    def _keeps_its_secrets(self) -> bool:
        """Fill in what was stored, for the same server. Return whether nothing is then lacking."""
        source, stored = self.source, self._stored
        same_user = CONF_USERNAME in source and source[CONF_USERNAME] == stored.get(CONF_USERNAME)
        lacks_password = same_user and CONF_PASSWORD in stored and CONF_PASSWORD not in source
        if _server(source) == _server(stored):
            if lacks_password:
                source[CONF_PASSWORD], lacks_password = stored[CONF_PASSWORD], False
            for key in stored.keys() & {CONF_CERTIFICATE, CONF_MAC}:
                source.setdefault(key, stored[key])
            if CONF_URL in source:
                source[CONF_URL] = restore_secrets(source[CONF_URL], stored[CONF_URL])
        return not (lacks_password or HIDDEN in source.get(CONF_URL, ""))


def _server(config: Mapping[str, Any]) -> tuple[object, ...]:
    """Who would be given its login."""
    parts = urlsplit(config.get(CONF_URL, ""))
    port = parts.port or _USUAL_PORTS.get(parts.scheme)
    return config.get(CONF_CAMERA), parts.scheme, parts.hostname, port


def _stream(config: Mapping[str, Any]) -> tuple[object, ...]:
    """The same for two ways of writing one source."""
    parts = urlsplit(config.get(CONF_URL, ""))
    if not parts.scheme:
        return CONF_CAMERA, config.get(CONF_CAMERA)
    if parts.scheme == UDP:
        return UDP, parts.port
    if parts.scheme in WYOMING:
        return WYOMING, parts.hostname, parts.port
    port = parts.port or _USUAL_PORTS.get(parts.scheme)
    return parts.scheme, parts.hostname, port, parts.path.rstrip("/"), parts.query


def _may_hold(stored: Mapping[str, Any], address: Address) -> bool:
    """Whether the room may have the UDP port, or the only connection that the device allows."""
    old, new = urlsplit(stored.get(CONF_URL, "")), address.parts
    if UDP in (old.scheme, new.scheme):
        return (old.scheme, old.port) == (new.scheme, new.port)
    return old.hostname in (new.hostname, None)
