"""Audio frames from a Wyoming microphone.

`wyoming-mic-external` starts a recorder for each client and never stops it, so on a device that
only one can open, every later client hears nothing. A connection is therefore handed on, from the
set-up form to the room and across a reload, and what arrives meanwhile is thrown away.
"""

import socket
from collections.abc import Generator
from contextlib import suppress
from io import BufferedReader
from threading import Event, Lock, Thread

import av

from ..common.faults import Fault, MicrophoneError
from .address import Address
from .connection import ConnectionControl
from .ffmpeg import READ_TIMEOUT_S
from .pcm import Format

_CONNECT_TIMEOUT_S = 1.4  # nothing can cut this wait short
_LARGEST_MESSAGE = 1 << 20
_Place = tuple[str | None, int]


class _Bounded(BufferedReader):
    """The library would read as much as a message claims to have."""

    def readline(self, size: int | None = -1, /) -> bytes:
        return super().readline(_LARGEST_MESSAGE)

    def read(self, size: int | None = -1, /) -> bytes:
        if not 0 <= (size or 0) <= _LARGEST_MESSAGE:
            raise MicrophoneError(Fault.NOT_AUDIO)
        return super().read(size)


class _Connection:
    def __init__(self, place: _Place) -> None:
        self.socket = socket.create_connection(place, _CONNECT_TIMEOUT_S)
        self.socket.settimeout(READ_TIMEOUT_S)
        self._reader = _Bounded(self.socket.makefile("rb", 0))

    def next_frame(self, control: ConnectionControl) -> av.AudioFrame | None:
        """None once the microphone has hung up."""
        # Imported here, since it would add a tenth to the start of every command.
        from wyoming.audio import AudioChunk  # noqa: PLC0415
        from wyoming.event import read_event  # noqa: PLC0415

        fault, began = Fault.STALLED, control.now()
        try:
            while event := read_event(self._reader):
                if AudioChunk.is_type(event.type) and (chunk := AudioChunk.from_event(event)).audio:
                    if not (form := Format(chunk.rate, 8 * chunk.width, chunk.channels)).valid:
                        raise MicrophoneError(Fault.NOT_AUDIO)
                    return form.frame(chunk.audio)
                if control.now() - began > READ_TIMEOUT_S:
                    raise MicrophoneError(Fault.STALLED)
            if not self._reader.peek(1):  # or else it stopped at something that is no event
                return None
            fault = Fault.NOT_AUDIO
        except ConnectionResetError:
            fault = Fault.DISCONNECTED
        except OSError:
            pass
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            fault = Fault.NOT_AUDIO
        raise MicrophoneError(fault)

    def close(self) -> None:
        self._reader.close()
        self.socket.close()


class _Spare(Thread):
    """Keeps a connection drained until it is taken, or its time is up."""

    def __init__(self, connection: _Connection, control: ConnectionControl) -> None:
        super().__init__(name="earshot-spare", daemon=True)
        self._connection: _Connection | None = connection
        self._control, self._wanted = control, Event()

    def run(self) -> None:
        connection, until = self._connection, self._control.now() + self._control.keep_s
        assert connection
        with suppress(MicrophoneError):
            while connection.next_frame(self._control) and self._control.now() < until:
                if self._wanted.is_set():
                    return
        self._connection = None
        connection.close()

    def take(self) -> _Connection | None:
        self._wanted.set()
        self.join()
        return self._connection


_spares: dict[_Place, _Spare] = {}
_handing_on = Lock()


def wyoming_frames(address: Address, control: ConnectionControl) -> Generator[av.AudioFrame]:
    place = address.parts.hostname, address.parts.port or 0
    connection, worth_keeping = _swap_spare(place, None) or _connect(place), False
    try:
        control.attach(connection.socket)
        while frame := connection.next_frame(control):
            yield frame
    except GeneratorExit:
        worth_keeping = control.keep_s > 0
        raise
    finally:
        unwanted = _swap_spare(place, _Spare(connection, control)) if worth_keeping else connection
        if unwanted:
            unwanted.close()


def _swap_spare(place: _Place, new: _Spare | None) -> _Connection | None:
    with _handing_on:
        old = _spares.pop(place, None)
        if new:
            new.start()
            _spares[place] = new
    return old.take() if old else None


def _connect(place: _Place) -> _Connection:
    with suppress(OSError, UnicodeError):
        return _Connection(place)
    raise MicrophoneError(Fault.UNREACHABLE)
