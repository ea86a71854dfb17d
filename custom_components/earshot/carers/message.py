"""One message, and its form on each kind of notifier, as urgent as that allows."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from ..const import DOMAIN


class Urgency(Enum):
    QUIET = auto()
    PROMPT = auto()
    CRITICAL = auto()
    WITHDRAWN = auto()
    """Take the one with this tag off the phone."""


# `push` is for iOS and the rest for Android.
_PROMPT = {"priority": "high", "ttl": 0}
_ON_A_PHONE: dict[Urgency, dict[str, Any]] = {
    Urgency.QUIET: {
        "push": {"interruption-level": "passive"},
        "channel": "Earshot",
        "importance": "low",
    },
    Urgency.PROMPT: _PROMPT,
    Urgency.WITHDRAWN: _PROMPT,
    Urgency.CRITICAL: {
        **_PROMPT,
        "push": {
            "sound": {"name": "default", "critical": 1, "volume": 1.0},
            "interruption-level": "critical",
        },
        "channel": "alarm_stream",
        "importance": "high",
        "sticky": True,
    },
}
# Pushover's highest priority rings on by itself. Earshot repeats too, so that soon expires.
_ON_PUSHOVER: dict[Urgency, dict[str, Any]] = {
    Urgency.QUIET: {"priority": -1},
    Urgency.PROMPT: {"priority": 1},
    Urgency.CRITICAL: {"priority": 2, "retry": 30, "expire": 60},
}
_ON_NTFY = {Urgency.QUIET: 2, Urgency.PROMPT: 4, Urgency.CRITICAL: 5}
_SHOW_A_TITLE = {"smtp", "pushover"}


@dataclass(frozen=True)
class Message:
    title: str
    text: str
    urgency: Urgency
    tag: str
    """On a phone, a later message with the same tag replaces the earlier one."""
    buttons: tuple[tuple[str, str], ...] = ()
    """The action and the title of each."""
    uri_buttons: tuple[tuple[str, str], ...] = ()
    """The URI and the title of each. They come last, since Android shows only three buttons."""
    link: str = ""
    """For those without buttons: a sentence that ends in the address at which to answer."""

    def suits(self, platform: str) -> bool:
        """Nobody is telephoned about a cold room."""
        return self.urgency is not Urgency.WITHDRAWN and (
            platform != "twilio_call" or self.urgency is not Urgency.QUIET
        )

    def for_a_phone(self) -> dict[str, Any]:
        data = _ON_A_PHONE[self.urgency] | {"tag": self.tag}
        data |= dict.fromkeys(["url", "clickAction"], f"/{DOMAIN}")
        actions = [{"action": action, "title": title} for action, title in self.buttons]
        actions += [
            {"action": "URI", "title": title, "uri": uri} for uri, title in self.uri_buttons
        ]
        if actions:
            data["actions"] = actions
        text = "clear_notification" if self.urgency is Urgency.WITHDRAWN else self.text
        return {"title": self.title, "message": text, "data": data}

    def for_an_action(self, platform: str) -> dict[str, Any]:
        if platform == "pushover":
            return self._plain(platform) | {"data": _ON_PUSHOVER[self.urgency]}
        if platform == "telegram":
            return self._plain(platform) | {"data": self._on_telegram()}
        return self._plain(platform)

    def for_an_entity(self, platform: str) -> tuple[str, str, dict[str, Any]]:
        """The action's domain and name, and its data."""
        if platform == "ntfy":
            urgent = {
                "title": self.title,
                "message": self._body,
                "priority": _ON_NTFY[self.urgency],
            }
            return platform, "publish", urgent
        if platform == "telegram_bot":
            return platform, "send_message", self._plain(platform) | self._on_telegram()
        return "notify", "send_message", self._plain(platform)

    @property
    def _body(self) -> str:
        return f"{self.text}\n{self.link}" if self.link else self.text

    def _plain(self, platform: str) -> dict[str, Any]:
        """Many notifiers drop the title, and with it the room's name."""
        if platform in _SHOW_A_TITLE:
            return {"title": self.title, "message": self._body}
        text = self.text if platform == "twilio_call" else self._body  # an address cannot be heard
        whole = {"message": f"{self.title}. {text}"}
        return (
            whole if platform.startswith(("telegram", "twilio")) else whole | {"title": self.title}
        )

    def _on_telegram(self) -> dict[str, Any]:
        """As Markdown, an underscore in a name would have the message refused."""
        quiet = self.urgency is Urgency.QUIET
        return {
            "parse_mode": "plain_text",
            "disable_web_page_preview": True,
            "disable_notification": quiet,
        }
