"""Repairs items: the problems that a user can fix."""

import re

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from .const import DOMAIN

BAD_JOURNAL = "bad_journal"
BAD_LESSONS = "bad_lessons"
BAD_MICROPHONE = "bad_microphone"
BAD_MODEL = "bad_model"
BAD_OWN_MODEL = "bad_own_model"
BAD_SENSORS = "bad_sensors"
BAD_SPEAKER = "bad_speaker"
BAD_SPEECH_TO_TEXT = "bad_speech_to_text"
BAD_STORAGE = "bad_storage"
DRILL_DUE = "drill_due"
NO_CONTACTS = "no_contacts"
NO_HEARTBEAT = "no_heartbeat"
NOT_SAVING = "not_saving"
NO_REMOTE_ACCESS = "no_remote_access"
TEACH_AGAIN = "teach_again"
TOO_MANY_ROOMS = "too_many_rooms"
UNREACHABLE_CONTACT = "unreachable_contact"
_DEAFENING = {BAD_MICROPHONE, BAD_MODEL, NOT_SAVING, TOO_MANY_ROOMS}
# These stand in titles, or as code, where Markdown is not read and its escapes would show.
_PLAIN = {"room", "contact", "file"}


def as_text(text: str) -> str:
    """For where Home Assistant shows Markdown. An underscore within a word is safe as it is."""
    return re.sub(r"([\\`*\[\]<>&~]|\b_|_\b)", r"\\\1", text)


@callback
def async_report(
    hass: HomeAssistant, key: str, present: bool, about: str = "", **placeholders: str
) -> None:
    issue_id = f"{key}_{about}" if about else key
    if not present:
        ir.async_delete_issue(hass, DOMAIN, issue_id)
        return
    ir.async_create_issue(
        hass,
        DOMAIN,
        issue_id,
        is_fixable=False,
        severity=ir.IssueSeverity.ERROR if key in _DEAFENING else ir.IssueSeverity.WARNING,
        translation_key=key,
        translation_placeholders={
            name: text if name in _PLAIN else as_text(text) for name, text in placeholders.items()
        },
    )


@callback
def async_clear(hass: HomeAssistant, about: str = "") -> None:
    for domain, issue_id in list(ir.async_get(hass).issues):
        if domain == DOMAIN and about in issue_id:
            ir.async_delete_issue(hass, DOMAIN, issue_id)
