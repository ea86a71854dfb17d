"""Fill in a form with what was typed or stored, without sending its secrets to the browser."""

import re
from typing import Any
from urllib.parse import urlsplit

from homeassistant.const import CONF_PASSWORD, CONF_URL

from ..core.microphone.address import UDP

_DOT = "\u2022"
# The whole of a password, and the one within an address.
_SECRETS = {CONF_PASSWORD: re.compile("(.+)"), CONF_URL: re.compile("//[^:/]*:(.+)@")}
HIDDEN = "*****"
# Cameras give a password any name, in the path too. Only a channel's number is surely none.
_SETTING = re.compile(r"([^/?&;=]+)=(?!\d{1,2}(?:[&;]|$))([^&;]+)")


def masked(answers: dict[str, Any]) -> dict[str, Any]:
    """With a dot for each secret character, which is how a password field shows it anyway."""
    shown = dict(answers)
    for key, pattern in _SECRETS.items():
        if found := pattern.search(text := answers.get(key, "")):
            shown[key] = text[: found.start(1)] + _DOT * len(found[1]) + text[found.end(1) :]
    return shown


def unmasked(answers: dict[str, Any], before: dict[str, Any]) -> dict[str, Any]:
    """Dots that come back stand for what was typed before, though its end may have been edited."""
    typed = dict(answers)
    for key, pattern in _SECRETS.items():
        dots = re.search(f"{_DOT}+", answers.get(key, ""))
        if dots and (found := pattern.search(before.get(key, ""))):
            typed[key] = answers[key].replace(dots[0], found[1][: len(dots[0])], 1)
    return typed


def hide_secrets(url: str) -> str:
    return url if urlsplit(url).scheme == UDP else _SETTING.sub(rf"\1={HIDDEN}", url)


def restore_secrets(url: str, stored_url: str) -> str:
    known = dict(_SETTING.findall(stored_url))

    def restored(setting: re.Match[str]) -> str:
        name, value = setting.groups()
        return f"{name}={known.get(name, value) if value == HIDDEN else value}"

    return _SETTING.sub(restored, url)
