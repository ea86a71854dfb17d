"""Hand a message to a phone, a notify action, a notify entity or a group of those."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from homeassistant.const import (
    ATTR_ENTITY_ID,
    CONF_ACTION,
    CONF_TARGET,
    CONF_WEBHOOK_ID,
    STATE_UNAVAILABLE,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import entity_registry as er

from . import phones
from .contacts import Contact
from .failures import raising_what_is_logged
from .message import Message

_LOGGER = logging.getLogger(__name__)
_NOTIFY = "notify"
_TIMEOUT_S = 20
_DEEPEST_GROUP = 3
# These reach no particular person.
_NOT_WAYS = {"notify", "send_message", "persistent_notification"}
# Without a target these log a line, and return as if they had sent the message.
_NEED_A_TARGET = {"twilio_sms", "twilio_call", "discord", "message_bird"}


class _Route(NamedTuple):
    via: str
    platform: str
    given: Mapping[str, Any]
    """A target, or whatever a group gives that member."""


@callback
def async_ways(hass: HomeAssistant) -> dict[str, str]:
    """Each `Contact.via` on offer, with its label. Phones come first."""
    ways = {
        via: f"{phones.name_of(each)} ({each.data['model']}, {each.created_at:%Y-%m-%d})"
        for via, each in phones.async_phones(hass).items()
    }
    actions = hass.services.async_services_for_domain(_NOTIFY).keys() - _NOT_WAYS
    has_phones = bool(ways)
    for via in sorted({*hass.states.async_entity_ids(_NOTIFY), *(f"notify.{a}" for a in actions)}):
        if not (has_phones and _platform(hass, via) == phones.APP):
            ways[via] = f"{async_name(hass, via)} ({via})"
    return ways


@callback
def async_name(hass: HomeAssistant, via: str) -> str:
    if phone := phones.async_phones(hass).get(via):
        return phones.name_of(phone)
    if state := hass.states.get(via):
        return state.name
    name = via.removeprefix("notify.").removeprefix(f"{phones.APP}_")
    return name.replace("_", " ").capitalize()


@callback
def async_lacks_a_target(hass: HomeAssistant, contact: Contact) -> bool:
    return not contact.target and _platform(hass, contact.via) in _NEED_A_TARGET


@callback
def async_has_its_own_target(hass: HomeAssistant, contact: Contact) -> bool:
    """A phone or an entity goes to one recipient, whatever target it is given."""
    is_entity = not _is_action(hass, contact.via) and hass.states.get(contact.via) is not None
    return phones.is_phone(contact.via) or is_entity


@callback
def async_is_there(hass: HomeAssistant, contact: Contact) -> bool:
    return any(_routes_to(hass, contact))


async def async_send(hass: HomeAssistant, contact: Contact, message: Message) -> bool | None:
    """Return whether it was handed over, which is not to say that anyone has seen it.

    It is None for a contact that is there, and is not for such a message.
    """
    routes = list(_routes_to(hass, contact))
    suited = [each for each in routes if _suits(each, message)]
    if routes and not suited:
        return None
    return any(await asyncio.gather(*(_async_try(hass, each, message) for each in suited)))


def _suits(route: _Route, message: Message) -> bool:
    return route.platform == phones.APP or message.suits(route.platform)


def _routes_to(hass: HomeAssistant, contact: Contact) -> Iterator[_Route]:
    return _routes(hass, contact.via, {CONF_TARGET: [contact.target]} if contact.target else {}, 0)


def _routes(
    hass: HomeAssistant, via: str, given: Mapping[str, Any], depth: int
) -> Iterator[_Route]:
    """Those that could work. A group hides its members' failures, so each is a route of its own."""
    platform = _platform(hass, via)
    if platform == "group" and depth < _DEEPEST_GROUP:
        for member, data in _members(hass, via):
            if member != "notify.persistent_notification":
                yield from _routes(hass, member, {**data, **given}, depth + 1)
    elif platform is not None and (given.get(CONF_TARGET) or platform not in _NEED_A_TARGET):
        yield _Route(via, platform, given)


def _members(hass: HomeAssistant, group: str) -> list[tuple[str, Mapping[str, Any]]]:
    if notifier := _notifier(hass, group):
        return [
            (f"notify.{each[CONF_ACTION]}", each.get("data") or {}) for each in notifier.entities
        ]
    state = hass.states.get(group)
    return [(each, {}) for each in state.attributes.get(ATTR_ENTITY_ID, ())] if state else []


def _platform(hass: HomeAssistant, via: str) -> str | None:
    """The integration behind it. It is empty if that is unknown, and None if nothing is there."""
    if phones.is_phone(via):
        return phones.APP if via in phones.async_phones(hass) else None
    if _is_action(hass, via):
        if notifier := _notifier(hass, via):
            return str(type(notifier).__module__).rpartition(".")[0].rpartition(".")[2]
        return phones.APP if via.startswith(f"notify.{phones.APP}_") else ""
    if not (state := hass.states.get(via)) or state.state == STATE_UNAVAILABLE:
        return None
    if entry := er.async_get(hass).async_get(via):
        return entry.platform
    return "group" if ATTR_ENTITY_ID in state.attributes else ""


def _is_action(hass: HomeAssistant, via: str) -> bool:
    return hass.services.has_service(_NOTIFY, via.removeprefix("notify."))


def _notifier(hass: HomeAssistant, via: str) -> Any:
    """The object behind a notify action. Home Assistant has no other way to ask whose it is."""
    action = hass.services.async_services_for_domain(_NOTIFY).get(via.removeprefix("notify."))
    return action and getattr(action.job.target, "__self__", None)


async def _async_try(hass: HomeAssistant, route: _Route, message: Message) -> bool:
    try:
        async with asyncio.timeout(_TIMEOUT_S):
            with raising_what_is_logged(route.platform):
                await _async_hand_over(hass, route, message)
    except Exception as error:  # noqa: BLE001 - one broken notifier must hold up no other
        # Only its type, since its text may quote a URL with a token.
        _LOGGER.warning("Could not notify %s: %s", route.via, type(error).__name__)
        return False
    return True


async def _async_hand_over(hass: HomeAssistant, route: _Route, message: Message) -> None:
    via, platform, given = route
    if _is_action(hass, via):
        data = message.for_a_phone() if platform == phones.APP else message.for_an_action(platform)
        options = {**(given.get("data") or {}), **data.get("data", {})}
        data = {**given, **data} | ({"data": options} if options else {})
        await hass.services.async_call(_NOTIFY, via.removeprefix("notify."), data, blocking=True)
    elif platform == phones.APP:
        await _async_push(hass, via, message)
    else:
        domain, action, data = message.for_an_entity(platform)
        await hass.services.async_call(domain, action, data | {ATTR_ENTITY_ID: via}, blocking=True)


async def _async_push(hass: HomeAssistant, via: str, message: Message) -> None:
    """A phone's action goes to the last one of that name, so its notifier is called directly."""
    entity = er.async_get(hass).async_get(via)  # a group's member is the phone's entity
    phone = phones.async_phones(hass).get(via) or hass.config_entries.async_get_known_entry(
        (entity and entity.config_entry_id) or ""
    )
    actions = (f"notify.{each}" for each in hass.services.async_services_for_domain(_NOTIFY))
    notifiers = (_notifier(hass, each) for each in actions if _platform(hass, each) == phones.APP)
    notifier = next(filter(None, notifiers))
    await notifier.async_send_message(target=[phone.data[CONF_WEBHOOK_ID]], **message.for_a_phone())
