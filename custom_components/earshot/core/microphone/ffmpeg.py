"""Audio frames from a file, or from RTSP or HTTP, through PyAV. Everything here blocks."""

import re
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import av
import av.logging
from av.container import InputContainer

from ..common.audio import STREAM_CHUNK_S
from ..common.faults import Fault, MicrophoneError
from .address import ENCRYPTED, Address
from .connection import ConnectionControl
from .tls import decrypted

OPEN_TIMEOUT_S = 8
READ_TIMEOUT_S = 5
_MAX_BAD_PACKETS = 50
_SAMPLE_BYTES = {"pcm_alaw": 1, "pcm_mulaw": 1, "pcm_s16be": 2, "pcm_s16le": 2}
_STREAM_OPTIONS = {
    # No playlist and no redirect, since either may name a local file or another host.
    "format_whitelist": (
        "rtsp,wav,w64,aiff,au,caf,aac,loas,mp3,ogg,flac,amr,ac3,alaw,mulaw,s16be,s16le,"
        "mpegts,mpeg,mov,matroska,flv,asf,avi,mpjpeg,mjpeg,h264,hevc"
    ),
    "protocol_whitelist": "http,tcp,rtp,udp",
    "max_redirects": "0",
    "rtsp_flags": "prefer_tcp",
    "ignore_length": "1",  # some microphones put any length in a WAV header, and send on past it
    "analyzeduration": "500000",
}
_FILE_OPTIONS = {
    "max_size": "65536",  # of a WAV packet, each of which costs a turn in Python
    "max_probe_packets": "4",  # or FFmpeg would search megabytes of a WAV for a hidden codec
}
_REFUSALS = (
    av.HTTPBadRequestError,
    av.HTTPNotFoundError,
    av.HTTPOtherClientError,
    av.HTTPServerError,
    av.InvalidDataError,
)
# The options are for whichever demuxer turns out to be needed.
warnings.filterwarnings("ignore", "The demuxer did not use", module=re.escape(__name__))

_Packet: TypeAlias = "av.Packet[Any]"


def file_frames(path: Path) -> Generator[av.AudioFrame]:
    path.open("rb").close()  # says better than FFmpeg why a file cannot be read
    with _open(f"file:{path}", container_options=_FILE_OPTIONS) as container:
        yield from _frames(container, live=False)


def stream_frames(address: Address, control: ConnectionControl) -> Generator[av.AudioFrame]:
    """Nothing can end a wait inside PyAV, so a silent line that is hung up lasts to its timeout."""
    fault, began = Fault.UNREACHABLE, control.now()

    options = _STREAM_OPTIONS
    if encrypted := address.parts.scheme in ENCRYPTED:
        # Any proxy that the environment names would get the login in the clear.
        options = options | {"headers": f"Host: {address.parts.netloc}\r\n", "http_proxy": "none"}

    def timed_out() -> bool:
        """FFmpeg calls an RTSP server's silence invalid data."""
        return fault is Fault.UNREACHABLE and control.now() - began >= OPEN_TIMEOUT_S

    try:
        # With a camera's debug logging on, FFmpeg would write the URL to the log.
        with (
            av.logging.Capture() as said,
            decrypted(address) if encrypted else nullcontext(address) as reachable,
            _connect(reachable, options, timed_out) as container,
        ):
            fault = Fault.DISCONNECTED
            for frame in _frames(container, live=True):
                said.clear()
                yield frame
        return
    except av.FFmpegError as error:
        fault = fault if timed_out() else _diagnose(error, fault)
    # Raised out here, so that FFmpeg's error, which quotes the URL, is not even its context.
    raise MicrophoneError(fault)


def _connect(
    address: Address, options: dict[str, str], timed_out: Callable[[], bool]
) -> InputContainer:
    url, timeout = address.with_credentials(), (OPEN_TIMEOUT_S, READ_TIMEOUT_S)
    if url.startswith("rtsp"):
        # Ask a camera to send no video. One without audio refuses, with any error that it likes.
        try:
            audio_only = options | {"allowed_media_types": "audio"}
            return _open(url, container_options=audio_only, timeout=timeout)
        except _REFUSALS:
            if timed_out():
                raise
    return _open(url, container_options=options, timeout=timeout)


def _open(url: str, **options: Any) -> InputContainer:
    if av.__version__ < "19":  # which would fail on a title that is not UTF-8
        options["metadata_errors"] = "replace"
    container: InputContainer = av.open(url, "r", **options)
    return container


def _frames(container: InputContainer, *, live: bool) -> Iterator[av.AudioFrame]:
    if not container.streams.audio:
        raise MicrophoneError(Fault.NO_AUDIO_TRACK)
    track, bad_in_a_row = container.streams.audio[0], 0
    for packet in _joined(_arriving(container, track), track) if live else container.demux(track):
        try:
            yield from track.decode(packet)
            bad_in_a_row = 0
        except av.InvalidDataError:  # one garbled packet is no reason to hang up
            bad_in_a_row += 1
            if bad_in_a_row > _MAX_BAD_PACKETS:
                raise


def _arriving(container: InputContainer, track: av.AudioStream) -> Iterator[_Packet]:
    videos, only_video_since = {each.index for each in container.streams.video}, None
    for packet in container.demux():
        if packet.stream_index == track.index:
            only_video_since = None
            yield packet
        # No read times out while video comes, so its timestamps are the only clock.
        elif packet.dts is not None and packet.time_base and packet.stream_index in videos:
            seconds = packet.dts * packet.time_base
            only_video_since = only_video_since or seconds
            if abs(seconds - only_video_since) > READ_TIMEOUT_S:
                raise MicrophoneError(Fault.STALLED)


def _joined(packets: Iterator[_Packet], track: av.AudioStream) -> Iterator[_Packet]:
    """Bare samples are decoded a chunk at a time, since each call lets another room cut in."""
    codec = track.codec_context
    if not (width := codec and _SAMPLE_BYTES.get(codec.name, 0) * codec.layout.nb_channels):
        yield from packets
        return
    size, waiting = width * max(1, round(STREAM_CHUNK_S * codec.sample_rate)), bytearray()
    for packet in packets:
        # Part of a sample would turn all that follows it into noise.
        waiting += bytes(packet)[: packet.size // width * width]
        while len(waiting) >= size:
            yield av.Packet(bytes(waiting[:size]))
            del waiting[:size]
    if waiting:
        yield av.Packet(bytes(waiting))


def _diagnose(error: av.FFmpegError, otherwise: Fault) -> Fault:
    match error:
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return Fault.WRONG_PASSWORD
        case av.HTTPNotFoundError() | av.HTTPBadRequestError():
            return Fault.NOT_FOUND
        case av.InvalidDataError() | av.DecoderNotFoundError() | av.ArgumentError():
            return Fault.NOT_AUDIO
        case av.ExitError() if otherwise is Fault.DISCONNECTED:
            return Fault.STALLED
    return otherwise
