"""Audio frames from ESPHome's `microphone_http_stream`. Everything here blocks.

FFmpeg is not used: the stream has no container, and its format is in the response headers.
"""

from collections.abc import Callable, Generator
from contextlib import nullcontext, suppress
from hashlib import md5
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from urllib import request
from urllib.error import HTTPError

import av

from ..common.audio import STREAM_CHUNK_S
from ..common.faults import Fault, MicrophoneError
from .address import ENCRYPTED, Address
from .connection import ConnectionControl
from .ffmpeg import READ_TIMEOUT_S
from .pcm import Format
from .tls import decrypted

STREAM_PATH_PREFIX = "/audio/microphones/"
# The device frees a client's slot shortly after it disconnects, so a reconnection can get a 409.
_BUSY_RETRY_COUNT, _BUSY_RETRY_DELAY_S = 2, 0.5
_FAULTS_BY_STATUS: dict[int, Fault] = {
    HTTPStatus.UNAUTHORIZED: Fault.WRONG_PASSWORD,
    HTTPStatus.FORBIDDEN: Fault.WRONG_PASSWORD,
    HTTPStatus.NOT_FOUND: Fault.NOT_FOUND,
    HTTPStatus.CONFLICT: Fault.BUSY,
    HTTPStatus.SERVICE_UNAVAILABLE: Fault.STALLED,  # the device could not allocate its buffer
}


def is_esphome_stream(address: Address) -> bool:
    parts = address.parts
    return parts.scheme in ("http", "https") and parts.path.startswith(STREAM_PATH_PREFIX)


def read_esphome_frames(address: Address, control: ConnectionControl) -> Generator[av.AudioFrame]:
    fault, is_encrypted = Fault.DISCONNECTED, address.parts.scheme in ENCRYPTED
    with (
        decrypted(address) if is_encrypted else nullcontext(address) as reachable,
        _open_stream(reachable, address.parts.netloc, control) as response,
    ):
        pcm_format = _parse_format(response)
        byte_count = pcm_format.width * round(STREAM_CHUNK_S * pcm_format.rate)
        try:
            while len(data := response.read(byte_count)) == byte_count:
                yield pcm_format.frame(data)
        except TimeoutError:
            fault = Fault.STALLED
        except (OSError, HTTPException):
            pass
    raise MicrophoneError(fault)


class _HTTPHandler(request.HTTPHandler):
    """Attaches each socket to `control`, so that another thread can interrupt a read."""

    def __init__(self, control: ConnectionControl) -> None:
        super().__init__()
        self._control = control

    def http_open(self, req: request.Request) -> HTTPResponse:
        control = self._control

        class Connection(HTTPConnection):
            def connect(self) -> None:
                super().connect()
                control.attach(self.sock)

        return self.do_open(Connection, req)


class _DigestAuthHandler(request.HTTPDigestAuthHandler):
    def __init__(self, passwords: request.HTTPPasswordMgr) -> None:
        super().__init__(passwords)
        self.retried = 5  # urllib stops above 5, so a wrong password is tried once

    def get_algorithm_impls(
        self, algorithm: str
    ) -> tuple[Callable[[str], str], Callable[[str, str], str]]:
        """ESPHome uses MD5 over UTF-8, and urllib would raise for a non-ASCII password."""

        def compute_hash(text: str) -> str:
            return md5(text.encode(), usedforsecurity=False).hexdigest()

        return compute_hash, lambda secret, data: compute_hash(f"{secret}:{data}")


def _build_opener(address: Address, control: ConnectionControl) -> request.OpenerDirector:
    """It has no proxy or redirect handler, so the login goes only to `address`."""
    passwords, opener = request.HTTPPasswordMgrWithDefaultRealm(), request.OpenerDirector()
    passwords.add_password(None, address.url, address.username, address.password)
    for handler in (
        _HTTPHandler(control),
        _DigestAuthHandler(passwords),
        request.HTTPBasicAuthHandler(passwords),
        request.HTTPDefaultErrorHandler(),
        request.HTTPErrorProcessor(),
    ):
        opener.add_handler(handler)
    return opener


def _open_stream(address: Address, host: str, control: ConnectionControl) -> HTTPResponse:
    for _ in range(1 + _BUSY_RETRY_COUNT):
        stream_request = request.Request(address.url, headers={"Host": host})  # noqa: S310
        try:
            opener = _build_opener(address, control)
            response: HTTPResponse = opener.open(stream_request, timeout=READ_TIMEOUT_S)
            return response
        except HTTPError as error:
            error.close()
            fault = _FAULTS_BY_STATUS.get(error.code, Fault.UNREACHABLE)
        except (OSError, HTTPException, UnicodeError):
            fault = Fault.UNREACHABLE
        except ValueError:  # urllib raises this for a challenge that no handler could answer
            fault = Fault.WRONG_PASSWORD
        if fault is not Fault.BUSY:
            break
        control.sleep(_BUSY_RETRY_DELAY_S)
    # Raised outside the handlers, so that no error that quotes the URL becomes its context.
    raise MicrophoneError(fault)


def _parse_format(response: HTTPResponse) -> Format:
    headers = response.headers
    with suppress(ValueError):
        pcm_format = Format(
            rate=int(headers.get("X-Audio-Sample-Rate", "")),
            channels=int(headers.get("X-Audio-Channels", "")),
        )
        if pcm_format.valid and headers.get("X-Audio-Format") == "S16LE":
            return pcm_format
    raise MicrophoneError(Fault.NOT_AUDIO)
