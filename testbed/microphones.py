"""Network microphones on loopback, which stream whatever is played into their room."""

import base64
import json
import socket
import ssl
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import BaseServer, StreamRequestHandler, ThreadingTCPServer
from threading import Event, Thread

import av
import numpy as np
from wyoming.audio import AudioChunk, AudioStart
from wyoming.event import write_event

from earshot_core.common.audio import SAMPLE_RATE, Floats
from model_tools.scenes.acoustics import room_tone

from .environments import ENVS
from .network import HOST, free_port, is_listening, wait_for

MEDIAMTX = ENVS / "mediamtx/bin/mediamtx"
_PACKET = SAMPLE_RATE // 50  # 20 ms, as microphones send
# A WAV header with no length, for mono 16-bit samples.
_WAV = struct.pack(
    "<4sI4s4sIHHIIHH4sI",
    *(b"RIFF", 2**32 - 1, b"WAVE", b"fmt ", 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16),
    *(b"data", 2**32 - 1),
)


class LiveRoom:
    """Room tone for ever, at real-time pace, and over it whatever is played."""

    def __init__(self) -> None:
        self.muted = self.frozen = False
        self.loop: Floats | None = None
        """What a broken microphone sends over and over, in place of the room."""
        self._tone = room_tone(np.random.default_rng(0), 10, -62)
        self._played: list[tuple[int, Floats]] = []
        self._began = _read_real_clock()

    def play(self, samples: Floats) -> None:
        self._played.append((self._position() + _PACKET, samples))

    def packets(self, stop: Event) -> Iterator[Floats]:
        first = self._position()
        while not stop.wait(max(0, first + _PACKET - self._position()) / SAMPLE_RATE):
            packet = self._tone[first % len(self._tone) :][:_PACKET].copy()
            for start, samples in self._played:
                if first >= start:
                    part = samples[first - start :][:_PACKET]
                    packet[: len(part)] += part
            if (loop := self.loop) is not None:
                packet = loop.take(range(first, first + _PACKET), mode="wrap")
            if not self.frozen:
                yield packet.clip(-1, 1) * np.float32(not self.muted)
            first += _PACKET

    def _position(self) -> int:
        return int((_read_real_clock() - self._began) * SAMPLE_RATE) // _PACKET * _PACKET


def _read_real_clock() -> float:
    """freezegun stops `time.monotonic`, which would delay each packet longer than the last."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


@contextmanager
def http_microphone(
    room: LiveRoom, login: str | None = None, port: int = 0, certificate: Path | None = None
) -> Iterator[str]:
    """Yield the URL of a WAV stream like a phone's. `login` is `user:password`."""
    stop = Event()
    expected = login and f"Basic {base64.b64encode(login.encode()).decode()}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            allowed = expected in (None, self.headers["Authorization"])
            found = HTTPStatus.OK if self.path.startswith("/audio.wav") else HTTPStatus.NOT_FOUND
            self.send_response(status := found if allowed else HTTPStatus.UNAUTHORIZED)
            self.send_header("WWW-Authenticate", 'Basic realm="microphone"')
            self.end_headers()
            if status is HTTPStatus.OK:
                with suppress(OSError):  # the listener hung up
                    self.wfile.write(_WAV)
                    for packet in room.packets(stop):
                        self.wfile.write(_pcm(packet))

        def handle(self) -> None:
            with suppress(OSError):  # a caller may want only the certificate
                super().handle()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer((HOST, port), Handler) as server:
        server.daemon_threads = False  # so that closing waits for them
        if certificate:
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        with serving(server, stop):
            yield f"{'https' if certificate else 'http'}://{HOST}:{server.server_port}/audio.wav"


def self_signed(path: Path, host: str = HOST) -> Path:
    """Write a key and its certificate to one file."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mic"
    names = "-addext", f"subjectAltName=IP:{host}", "-keyout", "-", "-out", "-"
    made = subprocess.run([*request.split(), *names], check=True, capture_output=True)
    path.write_bytes(made.stdout)
    return path


@contextmanager
def wyoming_microphone(room: LiveRoom, port: int = 0, *, exclusive: bool = False) -> Iterator[str]:
    """If `exclusive`, only its first client ever gets audio."""
    stop, taken = Event(), Event()

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            with suppress(OSError), self.request.makefile("wb") as file:
                write_event(AudioStart(SAMPLE_RATE, 2, 1).event(), file)
                if exclusive and taken.is_set():
                    stop.wait()
                taken.set()
                for packet in room.packets(stop):
                    write_event(AudioChunk(SAMPLE_RATE, 2, 1, _pcm(packet)).event(), file)

    class Server(ThreadingTCPServer):
        allow_reuse_address = True

    with Server((HOST, port), Handler) as server, serving(server, stop):
        yield f"wyoming://{HOST}:{server.server_address[1]}"


@contextmanager
def udp_microphone(
    room: LiveRoom, *ports: int, sender: str = HOST, copies: int = 1
) -> Iterator[None]:
    """Send bare samples to each port, as ESPHome does. More `copies` are more than time allows."""
    stop = Event()

    def send() -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as out:
            out.bind((sender, 0))
            for data in map(_pcm, room.packets(stop)):
                for port in ports * copies:
                    out.sendto(data, (HOST, port))

    (thread := Thread(target=send, daemon=True)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def answering(answer: bytes = b"") -> Iterator[int]:
    """Yield the port of a broken device, which says this to each caller and then hangs."""
    stop = Event()

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            with suppress(OSError):
                self.wfile.write(answer)
            stop.wait()

    with ThreadingTCPServer((HOST, 0), Handler) as server, serving(server, stop):
        yield server.server_address[1]


@contextmanager
def serving(server: BaseServer, stop: Event | None = None) -> Iterator[None]:
    (thread := Thread(target=server.serve_forever, args=[0.05], daemon=True)).start()
    try:
        yield
    finally:
        (stop or Event()).set()
        server.shutdown()
        thread.join()


def _pcm(packet: Floats) -> bytes:
    return (packet * 32767).astype("<i2").tobytes()


@contextmanager
def rtsp_server(
    folder: Path, username: str, password: str, port: int = 0, rtsps_port: int = 0
) -> Iterator[str]:
    """Run mediamtx, and yield its plain URL. Anyone may publish; reading takes the login."""
    port = port or free_port()
    secret = "sha256:" + base64.b64encode(sha256(password.encode()).digest()).decode()
    config = {
        "logLevel": "error",
        "rtspAddress": f"{HOST}:{port}",
        "rtspTransports": ["tcp"],
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": username, "pass": secret, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    if rtsps_port:
        both = str(self_signed(folder / "mediamtx.pem"))
        config |= {"rtspEncryption": "optional", "rtspsAddress": f"{HOST}:{rtsps_port}"}
        config |= {"rtspServerKey": both, "rtspServerCert": both}
    (folder / "mediamtx.yml").write_text(json.dumps(config))
    with subprocess.Popen([MEDIAMTX, folder / "mediamtx.yml"], cwd=folder) as server:
        try:
            wait_for(lambda: is_listening(port), 20, "mediamtx")
            yield f"rtsp://{HOST}:{port}"
        finally:
            server.terminate()


@contextmanager
def rtsp_microphone(
    url: str,
    room: LiveRoom,
    codec: str | None = "pcm_s16be",
    rate: int = 48_000,
    *,
    video: bool = False,
) -> Iterator[str]:
    """Publish the room to an RTSP server. With no codec there is no audio track."""
    stop, publishing = Event(), Event()

    def publish() -> None:
        tcp = {"rtsp_transport": "tcp"}
        with suppress(av.FFmpegError), av.open(url, "w", "rtsp", options=tcp) as output:
            sound = output.add_stream(codec, rate, layout="mono") if codec else None
            picture = output.add_stream("mpeg4", 50, width=64, height=64) if video else None
            for index, packet in enumerate(room.packets(stop)):
                if isinstance(sound, av.AudioStream):
                    frame = av.AudioFrame.from_ndarray(packet[None], "flt", "mono")
                    frame.sample_rate, frame.pts = SAMPLE_RATE, index * _PACKET
                    output.mux(sound.encode(frame))
                if picture:
                    output.mux(picture.encode(av.VideoFrame(64, 64, "yuv420p")))
                if index > 10:
                    publishing.set()

    thread = Thread(target=publish, daemon=True)
    thread.start()
    try:
        wait_for(publishing.is_set, 20, "the RTSP publisher")
        yield url
    finally:
        stop.set()
        thread.join()
