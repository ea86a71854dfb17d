"""A loopback server that behaves like ESPHome's `microphone_http_stream`."""

import secrets
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import md5
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Lock
from urllib.request import parse_http_list, parse_keqv_list

from earshot_core.common.audio import SAMPLE_RATE

from .microphones import LiveRoom, serving
from .network import HOST

USERNAME, STREAM_PATH = "earshot", "/audio/microphones/earshot"
_REALM = "Login Required"


@contextmanager
def serve_esphome_stream(
    room: LiveRoom,
    password: str,
    auth_type: str = "digest",
    sample_rate: int = SAMPLE_RATE,
    certificate: Path | None = None,
) -> Iterator[str]:
    """Yield the stream's URL. `sample_rate` is a multiple of `SAMPLE_RATE`."""
    stop, client_slot = Event(), Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            if not _is_authorized(self.headers["Authorization"], auth_type, password, self.path):
                challenge = _build_challenge(auth_type)
                self._send_headers(HTTPStatus.UNAUTHORIZED, {"WWW-Authenticate": challenge})
            elif self.path != STREAM_PATH:
                self._send_headers(HTTPStatus.NOT_FOUND, {})
            elif not client_slot.acquire(blocking=False):
                self._send_headers(HTTPStatus.CONFLICT, {})
            else:
                with suppress(OSError):  # the client disconnected
                    self._send_audio()
                client_slot.release()

        def _send_audio(self) -> None:
            headers = {
                "Content-Type": "application/octet-stream",
                "Transfer-Encoding": "chunked",
                "X-Audio-Format": "S16LE",
                "X-Audio-Sample-Rate": str(sample_rate),
                "X-Audio-Channels": "1",
            }
            self._send_headers(HTTPStatus.OK, headers)
            for packet in room.packets(stop):
                data = (packet * 32767).astype("<i2").repeat(sample_rate // SAMPLE_RATE).tobytes()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

        def _send_headers(self, status: HTTPStatus, headers: dict[str, str]) -> None:
            self.send_response(status)
            for name, value in (headers | {"Connection": "close"}).items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.daemon_threads = False  # so that closing the server joins them
        if certificate:  # as behind a reverse proxy
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        with serving(server, stop):
            yield f"{'https' if certificate else 'http'}://{HOST}:{server.server_port}{STREAM_PATH}"


def _build_challenge(auth_type: str) -> str:
    if auth_type == "basic":
        return f'Basic realm="{_REALM}"'
    return f'Digest realm="{_REALM}", qop="auth", nonce="{secrets.token_hex()}", opaque="0"'


def _is_authorized(header: str | None, auth_type: str, password: str, path: str) -> bool:
    scheme, _, credentials = (header or "").partition(" ")
    if scheme != auth_type.title():
        return False
    if auth_type == "basic":
        return credentials == b64encode(f"{USERNAME}:{password}".encode()).decode()
    fields = parse_keqv_list(parse_http_list(credentials))
    expected = _compute_hash(
        _compute_hash(USERNAME, _REALM, password),
        *(fields[name] for name in ("nonce", "nc", "cnonce", "qop")),
        _compute_hash("GET", path),
    )
    return (fields["username"], fields["uri"], fields["response"]) == (USERNAME, path, expected)


def _compute_hash(*parts: str) -> str:
    return md5(":".join(parts).encode()).hexdigest()
