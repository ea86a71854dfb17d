"""Report a room's failing speakers and speech engines in Repairs."""

import logging
from collections.abc import Iterable

from homeassistant.core import HomeAssistant, callback

from .. import issues
from ..core.common.clock import MINUTE
from ..core.common.words import Catalogue
from .errors import SpeakerError, SpeechToTextError
from .speaker import Speaker

_LOGGER = logging.getLogger(__name__)
_MAX_UNAVAILABLE_S = 10 * MINUTE  # longer than an update or a restart of the device


class SpeakerRepairs:
    def __init__(
        self, hass: HomeAssistant, room_id: str, room_name: str, translations: Catalogue
    ) -> None:
        self._hass, self._room_id, self._room_name = hass, room_id, room_name
        self._translations = translations
        self._prompt_errors: dict[str, Exception] = {}
        self._availability_errors: dict[str, Exception] = {}
        self._unavailable_since: dict[str, float] = {}

    @callback
    def async_record_success(self, speaker: Speaker, *, has_listened: bool) -> None:
        """An announcement does not show that speech-to-text works."""
        error = self._prompt_errors.get(speaker.entity_id)
        if has_listened or not isinstance(error, SpeechToTextError):
            self._prompt_errors.pop(speaker.entity_id, None)
            self.async_publish()

    @callback
    def async_record_error(self, speaker: Speaker, error: Exception) -> None:
        _LOGGER.warning("Speaker %s failed: %s", speaker.entity_id, _get_cause(error, {}))
        self._prompt_errors[speaker.entity_id] = error
        self.async_publish()

    @callback
    def async_check_availability(self, speakers: Iterable[Speaker]) -> None:
        """Report a lasting outage before a check-in needs the speaker."""
        now, errors = self._hass.loop.time(), dict[str, Exception]()
        for speaker in speakers:
            try:
                speaker.check_availability()
            except Exception as error:  # noqa: BLE001 - Home Assistant's pipeline lookup may raise
                since = self._unavailable_since.setdefault(speaker.entity_id, now)
                if now - since >= _MAX_UNAVAILABLE_S:
                    errors[speaker.entity_id] = error
            else:
                self._unavailable_since.pop(speaker.entity_id, None)
        if errors.keys() != self._availability_errors.keys():
            self._availability_errors = errors
            self.async_publish()

    @callback
    def async_publish(self) -> None:
        failures = {
            _get_issue_key(error): {
                "speaker": entity_id,
                "cause": _get_cause(error, self._translations),
            }
            for entity_id, error in (self._availability_errors | self._prompt_errors).items()
        }
        for key in issues.BAD_SPEAKER, issues.BAD_SPEECH_TO_TEXT:
            placeholders = {"room": self._room_name, **failures.get(key, {})}
            issues.async_report(self._hass, key, key in failures, self._room_id, **placeholders)


def _get_issue_key(error: Exception) -> str:
    return issues.BAD_SPEECH_TO_TEXT if isinstance(error, SpeechToTextError) else issues.BAD_SPEAKER


def _get_cause(error: Exception, translations: Catalogue) -> str:
    """Another integration's message may quote a URL or a name, so only its type is shown."""
    if isinstance(error, SpeakerError):
        return error.cause.say(translations)
    return type(error).__name__
