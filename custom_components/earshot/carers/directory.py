"""The home's contacts as they stand now: who can be reached, and the Repairs items if not."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from zlib import crc32

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.event import async_track_time_interval
from homeassistant.helpers.network import NoURLAvailableError, get_url
from homeassistant.util.hass_dict import HassKey

from .. import issues
from ..const import CONF_AUTOMATIONS, CONF_CONTACTS, CONF_NOTE, DOMAIN
from ..core.common.words import Catalogue, Phrase
from . import notifiers
from .contacts import Contact
from .message import Message

_CHECK_EVERY = timedelta(seconds=5)
_FAILURES: HassKey[Counter[str]] = HassKey(f"{DOMAIN}_failures")
"""Failures in a row, by contact. They are kept across a reload, which mends nothing."""
_DEAD_AFTER = 2


class Directory:
    def __init__(self, hass: HomeAssistant, options: Mapping[str, Any], words: Catalogue) -> None:
        self._hass = hass
        self.contacts = {each.id: each for each in map(Contact.of, options.get(CONF_CONTACTS, ()))}
        self.note: str = options.get(CONF_NOTE, "").strip()
        self.leaves_it_to_automations = bool(options.get(CONF_AUTOMATIONS))
        self.missing: set[str] = set()
        self._failures, self._words = hass.data.setdefault(_FAILURES, Counter()), words

    @property
    def has_nobody(self) -> bool:
        return all(
            key in self.missing or self._failures[key] >= _DEAD_AFTER for key in self.contacts
        )

    @property
    def has_recipient(self) -> bool:
        """Whether an alert would reach a contact, or automations that the user opted to rely on."""
        return not self.has_nobody or self.leaves_it_to_automations

    @property
    def address(self) -> str | None:
        """At which someone can answer, from outside the home if that is possible."""
        try:
            return get_url(self._hass, prefer_external=True)
        except NoURLAvailableError:
            return None

    def find(self, contact_id: str) -> Contact:
        """An open alert may have called someone whose entry has changed since."""
        if contact := self.contacts.get(contact_id):
            return contact
        if contact_id.startswith("notify."):
            return Contact(notifiers.async_name(self._hass, contact_id), contact_id)
        return Contact(Phrase("Someone").say(self._words), contact_id)

    def may_answer(self, contact_id: str) -> bool:
        """A removed contact's buttons and links stop working."""
        return contact_id in self.contacts

    @callback
    def async_start(self, hass: HomeAssistant) -> CALLBACK_TYPE:
        issues.async_clear(hass, issues.UNREACHABLE_CONTACT)
        self._check()
        return async_track_time_interval(hass, self._check, _CHECK_EVERY, cancel_on_shutdown=True)

    async def async_send(self, contact: Contact, message: Message) -> bool:
        sent = await notifiers.async_send(self._hass, contact, message)
        if sent is None:
            return False
        if sent:
            del self._failures[contact.id]
        else:
            self._failures[contact.id] += 1
        self._check()
        return sent

    @callback
    def _check(self, _: datetime | None = None) -> None:
        hass, contacts = self._hass, self.contacts
        self.missing = {
            key for key in contacts if not notifiers.async_is_there(hass, contacts[key])
        }
        for key in self.missing:  # so that coming back is enough
            del self._failures[key]
        for key, contact in contacts.items():
            about = f"{crc32(key.encode()):x}"  # a Repairs item's id goes into diagnostics
            broken = key in self.missing or self._failures[key] > 0
            issues.async_report(
                hass, issues.UNREACHABLE_CONTACT, broken, about, contact=contact.name
            )
        issues.async_report(hass, issues.NO_CONTACTS, not self.has_recipient)
        issues.async_report(hass, issues.NO_REMOTE_ACCESS, bool(contacts) and not _is_remote(hass))


def _is_remote(hass: HomeAssistant) -> bool:
    try:
        return bool(get_url(hass, allow_internal=False))
    except NoURLAvailableError:
        return False
