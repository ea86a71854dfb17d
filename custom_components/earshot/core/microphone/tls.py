"""Encrypted streams. Everything here blocks.

FFmpeg cannot pin a certificate, so Earshot makes each connection itself, checks who answers, and
only then relays it to FFmpeg over loopback.
"""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from hashlib import sha256
from selectors import EVENT_READ, DefaultSelector
from threading import Thread

from ..common.faults import Fault, MicrophoneError
from .address import ENCRYPTED, Address

_LOOPBACK = "127.0.0.1"
_TIMEOUT_S = 4
_LARGEST_RECORD = 1 << 16


class UntrustedError(MicrophoneError):
    def __init__(self, fingerprint: str) -> None:
        super().__init__(Fault.UNTRUSTED)
        self.fingerprint = fingerprint


def fingerprint_of(address: Address) -> str:
    """Of whoever answers. Nothing is sent to them."""
    with _handshake(address, _unchecked()) as connection:
        return _fingerprint(connection)


@contextmanager
def decrypted(address: Address) -> Iterator[Address]:
    """Yield where the same stream can be had in the clear, from this machine only."""
    with _connect(address) as first, socket.create_server((_LOOPBACK, 0)) as listener:
        relay = Thread(target=_serve, args=(listener, first, address), name="earshot", daemon=True)
        relay.start()
        scheme, here = ENCRYPTED[address.parts.scheme][0], listener.getsockname()[1]
        parts = address.parts._replace(scheme=scheme, netloc=f"{_LOOPBACK}:{here}")
        try:
            yield replace(address, url=parts.geturl())
        finally:
            with suppress(OSError):  # which wakes the relay
                listener.shutdown(socket.SHUT_RDWR)
            relay.join(_TIMEOUT_S)


def _serve(listener: socket.socket, first: ssl.SSLSocket, address: Address) -> None:
    """FFmpeg connects again when it is asked for a password. Each connection is checked."""
    far: ssl.SSLSocket | None = first
    with suppress(OSError, MicrophoneError):
        while True:
            with listener.accept()[0] as near, far or _connect(address) as checked:
                far = None
                with suppress(OSError):
                    _relay(near, checked, listener)


def _relay(near: socket.socket, far: ssl.SSLSocket, listener: socket.socket) -> None:
    """Until either end hangs up, or FFmpeg wants a new connection."""
    far.setblocking(False)  # what arrives may be TLS's own, with nothing to read
    with DefaultSelector() as selector:
        for source, sink in (near, far), (far, near), (listener, None):
            selector.register(source, EVENT_READ, (source, sink))
        while True:
            for key, _ in selector.select():
                source, sink = key.data
                with suppress(ssl.SSLWantReadError):
                    if not (sink and (data := source.recv(_LARGEST_RECORD))):
                        return
                    sink.sendall(data)


def _connect(address: Address) -> ssl.SSLSocket:
    """To the holder of the pinned certificate, or of one that an authority gave to that host."""
    connection = _handshake(address, _unchecked())
    if (found := _fingerprint(connection)) == address.certificate:
        return connection
    connection.close()
    try:
        return _handshake(address, ssl.create_default_context())
    except MicrophoneError:
        pass
    raise UntrustedError(found)


def _handshake(address: Address, context: ssl.SSLContext) -> ssl.SSLSocket:
    parts = address.parts
    place = parts.hostname, parts.port or ENCRYPTED[parts.scheme][1]
    with suppress(OSError, UnicodeError), socket.create_connection(place, _TIMEOUT_S) as plain:
        return context.wrap_socket(plain, server_hostname=parts.hostname)
    raise MicrophoneError(Fault.UNREACHABLE)


def _unchecked() -> ssl.SSLContext:
    """Small devices often have only old versions of TLS, and short keys."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.set_ciphers("HIGH:!aNULL:@SECLEVEL=0")
    return context


def _fingerprint(connection: ssl.SSLSocket) -> str:
    return sha256(connection.getpeercert(binary_form=True) or b"").digest().hex(":").upper()
