"""No login goes to a server whose certificate is neither vouched for nor pinned."""

from contextlib import closing
from dataclasses import replace
from itertools import islice
from time import monotonic

import pytest

from earshot_core.common.faults import Fault, MicrophoneError
from earshot_core.microphone import tls
from earshot_core.microphone.address import Address
from earshot_core.microphone.connection import ConnectionControl
from earshot_core.microphone.decode import stream_chunks
from testbed.microphones import LiveRoom, http_microphone, rtsp_microphone, rtsp_server, self_signed
from testbed.network import free_port

LOGIN = "mic", "s3cret"


def hears(address):
    with closing(stream_chunks(address, ConnectionControl(monotonic))) as chunks:
        return len(list(islice(chunks, 3))) == 3


def https(certificate, port=0):
    return http_microphone(LiveRoom(), ":".join(LOGIN), port, certificate)


def pinned(address):
    with pytest.raises(tls.UntrustedError) as caught:
        hears(address)
    assert caught.value.fingerprint == tls.fingerprint_of(address)
    return replace(address, certificate=caught.value.fingerprint)


def test_a_self_signed_one_is_refused_until_pinned_and_no_other_passes_for_it(tmp_path):
    port = free_port()
    with https(self_signed(tmp_path / "own.pem"), port) as url:
        address = pinned(Address(url, *LOGIN))
        assert hears(address)
        with pytest.raises(MicrophoneError) as caught:
            hears(replace(address, password="wrong"))
        assert caught.value.fault is Fault.WRONG_PASSWORD
    with https(self_signed(tmp_path / "other.pem"), port), pytest.raises(tls.UntrustedError):
        hears(address)


@pytest.mark.parametrize("pin", ["", "AB:CD"])
def test_one_that_an_authority_vouches_for_must_be_for_that_host(tmp_path, monkeypatch, pin):
    monkeypatch.setenv("SSL_CERT_FILE", str(right := self_signed(tmp_path / "right.pem")))
    with https(right) as url:
        assert hears(Address(url, *LOGIN, pin))
    monkeypatch.setenv("SSL_CERT_FILE", str(wrong := self_signed(tmp_path / "w.pem", "127.0.0.2")))
    with https(wrong) as url, pytest.raises(tls.UntrustedError):
        hears(Address(url, *LOGIN, pin))


def test_the_second_connection_which_carries_the_login_is_checked_too(tmp_path, monkeypatch):
    with https(self_signed(tmp_path / "own.pem")) as url:
        address = pinned(Address(url, *LOGIN))
        seen = iter([address.certificate, "another"])
        monkeypatch.setattr(tls, "_fingerprint", lambda _: next(seen))
        with pytest.raises(MicrophoneError):
            hears(address)


def test_no_proxy_gets_the_login(tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with https(self_signed(tmp_path / "own.pem")) as url:
        assert hears(pinned(Address(url, *LOGIN)))


@pytest.mark.usefixtures("rtsp")
def test_rtsps(tmp_path):
    with (
        rtsp_server(tmp_path, *LOGIN, rtsps_port=(port := free_port())) as plain,
        rtsp_microphone(f"{plain}/room", LiveRoom()),
    ):
        assert hears(pinned(Address(f"rtsps://127.0.0.1:{port}/room", *LOGIN)))
