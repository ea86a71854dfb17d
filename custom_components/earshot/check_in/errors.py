"""Why a speaker cannot speak or listen."""

from ..core.common.words import Phrase


class SpeakerError(Exception):
    """`cause` is shown in Repairs, so it holds no text from another integration's error."""

    def __init__(self, cause: Phrase) -> None:
        super().__init__(str(cause))
        self.cause = cause


class SpeechToTextError(SpeakerError):
    """The speaker can speak, but a spoken reply is not transcribed."""
