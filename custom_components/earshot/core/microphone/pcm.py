"""Audio frames from bare samples, as ESPHome sends them over UDP."""

import errno
import socket
from collections.abc import Generator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl

import av
import numpy as np

from ..common.audio import SAMPLE_RATE
from ..common.faults import Fault, MicrophoneError
from .address import Address
from .connection import ConnectionControl
from .ffmpeg import READ_TIMEOUT_S

# Datagrams gather in the kernel meanwhile, which costs far less than waking for each.
_GATHER_S = 0.16
_BUFFER_BYTES = 1 << 20
_MOST_DATAGRAMS = 500
# A sender may run this much faster than real time, and catch up on this much at once.
_FASTEST_PACE, _BURST_S = 1.3, 8


class Format(NamedTuple):
    """Signed little-endian samples."""

    rate: int = SAMPLE_RATE
    bits: int = 16
    channels: int = 1

    @property
    def valid(self) -> bool:
        return 8000 <= self.rate <= 96_000 and self.bits in (16, 32) and 1 <= self.channels <= 8

    @property
    def width(self) -> int:
        return self.bits // 8 * self.channels

    def frame(self, data: bytes) -> av.AudioFrame:
        samples = np.frombuffer(data, f"<i{self.bits // 8}").reshape(1, -1, self.channels)
        mono = samples.sum(2, np.float32) * np.float32(2 / self.channels / 2**self.bits)
        frame = av.AudioFrame.from_ndarray(mono, "flt", "mono")
        frame.sample_rate = self.rate
        return frame


def udp_frames(address: Address, control: ConnectionControl) -> Generator[av.AudioFrame]:
    """The address names the sender, and the port on this machine that it sends to."""
    form, (listener, sender) = _udp_format(address), _listen(address)
    heard_at = counted_at = control.now()
    credit_s: float = _BURST_S
    with listener:
        while True:
            control.sleep(_GATHER_S)
            parts = []
            with suppress(BlockingIOError):
                for _ in range(_MOST_DATAGRAMS):
                    data, source = listener.recvfrom(65536)
                    if source[0] == sender and not len(data) % form.width:
                        parts.append(data)
            data, now = b"".join(parts), control.now()
            credit_s += _FASTEST_PACE * (now - counted_at) - len(data) / form.width / form.rate
            credit_s, counted_at = min(credit_s, _BURST_S), now
            if credit_s < 0:
                raise MicrophoneError(Fault.WRONG_RATE)
            if data:
                heard_at = now
                yield form.frame(data)
            elif now - heard_at > READ_TIMEOUT_S:
                raise MicrophoneError(Fault.NOTHING_SENT)


def _udp_format(address: Address) -> Format:
    with suppress(ValueError, TypeError):
        form = Format(**{name: int(text) for name, text in parse_qsl(address.parts.query)})
        if form.valid:
            return form
    raise MicrophoneError(Fault.BAD_ADDRESS)


def _listen(address: Address) -> tuple[socket.socket, str]:
    """On the one interface that leads to the sender."""
    parts, listener = address.parts, None
    try:
        found = socket.getaddrinfo(parts.hostname, parts.port, type=socket.SOCK_DGRAM)
        family, kind, _, _, sender = min(found)  # IPv4 first, which is what ESPHome sends
        with socket.socket(family, kind) as route:
            route.connect(sender)  # which sends nothing
            host, _, *scope = route.getsockname()
        listener = socket.socket(family, kind)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        listener.setblocking(False)
        listener.bind((host, parts.port, *scope))
        return listener, str(sender[0])
    except (OSError, UnicodeError) as error:
        taken = getattr(error, "errno", 0) in (errno.EADDRINUSE, errno.EACCES)
    if listener:
        listener.close()
    raise MicrophoneError(Fault.PORT_IN_USE if taken else Fault.UNREACHABLE)
