"""One connection to a microphone, as far as another thread needs to know of it."""

import socket
from collections.abc import Callable
from contextlib import suppress
from threading import Event

from ..common.faults import Fault, MicrophoneError


class ConnectionControl:
    def __init__(self, clock: Callable[[], float], keep_s: float = 0) -> None:
        """`clock` is monotonic, in seconds."""
        self.now = clock
        self.keep_s = keep_s
        """How long a connection that cannot safely be made twice is kept for its next user."""
        self.closed = Event()
        self._socket: socket.socket | None = None

    def close(self) -> None:
        """End whatever its thread is waiting for."""
        self.closed.set()
        if (connection := self._socket) and not self.keep_s:
            with suppress(OSError):  # closed already
                connection.shutdown(socket.SHUT_RDWR)

    def attach(self, connection: socket.socket) -> None:
        self._socket = connection
        self.sleep(0)

    def sleep(self, seconds: float) -> None:
        if self.closed.wait(seconds):
            raise MicrophoneError(Fault.DISCONNECTED)
