"""Why a microphone cannot be heard."""

from enum import StrEnum

from .errors import EarshotError
from .words import Phrase


class Fault(StrEnum):
    CONNECTING = "connecting"
    BAD_ADDRESS = "bad_address"
    UNREACHABLE = "unreachable"
    WRONG_PASSWORD = "wrong_password"  # noqa: S105
    UNTRUSTED = "untrusted"
    NOT_FOUND = "not_found"
    BUSY = "busy"
    NO_AUDIO_TRACK = "no_audio_track"
    NOT_AUDIO = "not_audio"
    CAMERA_UNAVAILABLE = "camera_unavailable"
    PORT_IN_USE = "port_in_use"
    NOTHING_SENT = "nothing_sent"
    STALLED = "stalled"
    DISCONNECTED = "disconnected"
    MUTED = "muted"
    CLIPPING = "clipping"
    REPEATING = "repeating"
    DROWNED = "drowned"
    FAINT = "faint"
    HEARS_NOBODY = "hears_nobody"
    SLOW = "slow"
    WRONG_RATE = "wrong_rate"
    OVERLOADED = "overloaded"
    NO_MODEL = "no_model"
    INTERNAL_ERROR = "internal_error"

    @property
    def explanation(self) -> Phrase:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Fault.CONNECTING: Phrase("Earshot is still connecting to the microphone."),
    Fault.BAD_ADDRESS: Phrase(
        "The address is not valid. It should look like rtsp://host:554/path, http://host/path,"
        " wyoming://host:10600 or udp://host:12345, with any login given separately."
    ),
    Fault.UNREACHABLE: Phrase(
        "Nothing answers at that address, or it redirects elsewhere. Check the host and port,"
        " and that the microphone is on."
    ),
    Fault.WRONG_PASSWORD: Phrase("The microphone refused the user name or password."),
    Fault.UNTRUSTED: Phrase(
        "The microphone's certificate is not trusted, so no login was sent. If you have reset or"
        " replaced it, reconfigure the room to accept the new one."
    ),
    Fault.NOT_FOUND: Phrase("The device answers, but has no stream at that path."),
    Fault.BUSY: Phrase(
        "Something else is listening to this microphone, and it takes one listener at a time."
        " Close the other player, or restart the device."
    ),
    Fault.NO_AUDIO_TRACK: Phrase(
        "There is no audio track. If this is a camera, turn its microphone on."
    ),
    Fault.NOT_AUDIO: Phrase("What is there is not audio that Earshot can decode."),
    Fault.CAMERA_UNAVAILABLE: Phrase(
        "The camera is off or unavailable, or offers no RTSP or HTTP stream."
    ),
    Fault.PORT_IN_USE: Phrase("That UDP port is taken. Give each microphone a port of its own."),
    Fault.NOTHING_SENT: Phrase(
        "Nothing arrives on that UDP port from that host. Check that the microphone is on and"
        " capturing, and that it sends to this machine."
    ),
    Fault.STALLED: Phrase("The microphone is not sending audio."),
    Fault.DISCONNECTED: Phrase("The stream ended."),
    Fault.MUTED: Phrase(
        "The microphone sends pure silence. It is muted, broken or behind a noise gate."
    ),
    Fault.CLIPPING: Phrase("The sound is too loud to recognise. Turn the microphone's gain down."),
    Fault.REPEATING: Phrase(
        "The microphone sends the same moment of sound again and again. Restart it."
    ),
    Fault.DROWNED: Phrase(
        "A loud, steady noise would drown a fall. Check the microphone, and turn its gain down."
    ),
    Fault.FAINT: Phrase(
        "The flush or the tap sounds much fainter than it did. The microphone may be covered,"
        " damp or moved."
    ),
    Fault.HEARS_NOBODY: Phrase(
        "Audio arrives, but nobody is heard in it when they should be. The microphone may be"
        " covered, unplugged or broken. Run the sound check."
    ),
    Fault.SLOW: Phrase(
        "Much of the audio is missing. The network is losing it, or the sample rate is set wrongly."
    ),
    Fault.WRONG_RATE: Phrase(
        "More audio arrives than there is time for. The sample rate is set wrongly, or this is"
        " not a live microphone."
    ),
    Fault.OVERLOADED: Phrase("This machine is too busy to keep up with the audio."),
    Fault.NO_MODEL: Phrase("The sound model is damaged. Download Earshot again, and restart."),
    Fault.INTERNAL_ERROR: Phrase("Earshot failed while listening. The log has the details."),
}


class MicrophoneError(EarshotError):
    """Carries no address and no text from FFmpeg, since either may hold a password."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(str(fault.explanation))
        self.fault = fault
