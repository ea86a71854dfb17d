from contextlib import closing
from itertools import islice
from threading import Timer
from time import monotonic

import numpy as np
import pytest

from earshot_core.common.faults import Fault, MicrophoneError
from earshot_core.microphone import decode, esphome
from earshot_core.microphone.address import Address
from earshot_core.microphone.connection import ConnectionControl
from earshot_core.microphone.tls import fingerprint_of
from model_tools.scenes.acoustics import timeline
from testbed.esphome_stream import STREAM_PATH, USERNAME, serve_esphome_stream
from testbed.microphones import LiveRoom, answering, self_signed
from testbed.network import HOST, free_port

PASSWORD = 'p@ss:"12#ü'


def open_chunks(url, control=None):
    address = Address.parse(url, USERNAME, PASSWORD)
    return closing(decode.stream_chunks(address, control or ConnectionControl(monotonic)))


def get_fault(url, username=USERNAME, password=PASSWORD):
    with pytest.raises(MicrophoneError) as caught:
        decode.probe(Address.parse(url, username, password), ConnectionControl(monotonic))
    assert caught.value.__context__ is None
    return caught.value.fault


@pytest.mark.parametrize(("auth_type", "sample_rate"), [("basic", 48000), ("digest", 16000)])
def test_tone_keeps_its_frequency_and_level(auth_type, sample_rate, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://{HOST}:{free_port()}")
    room = LiveRoom()
    room.play(0.1 * np.sin(2 * np.pi * 1000 * timeline(10)))
    with (
        serve_esphome_stream(room, PASSWORD, auth_type, sample_rate) as url,
        open_chunks(url) as chunks,
    ):
        audio = np.concatenate(list(islice(chunks, 2)))[-8000:]
    assert np.abs(np.fft.rfft(audio)).argmax() * 2 == 1000
    assert audio.std() == pytest.approx(0.0707, abs=0.003)


@pytest.mark.parametrize("auth_type", ["basic", "digest"])
def test_wrong_login_and_wrong_path_are_distinguished(auth_type):
    with serve_esphome_stream(LiveRoom(), PASSWORD, auth_type) as url:
        assert get_fault(url, password="typo") is Fault.WRONG_PASSWORD
        assert get_fault(url, "", "") is Fault.WRONG_PASSWORD
        assert get_fault(f"{url}2") is Fault.NOT_FOUND


def test_https_needs_pinned_certificate(tmp_path):
    certificate = self_signed(tmp_path / "proxy.pem")
    with serve_esphome_stream(LiveRoom(), PASSWORD, certificate=certificate) as url:
        assert get_fault(url) is Fault.UNTRUSTED
        address = Address.parse(url, USERNAME, PASSWORD, fingerprint_of(Address.parse(url)))
        with closing(decode.stream_chunks(address, ConnectionControl(monotonic))) as chunks:
            assert next(chunks).any()


def test_second_client_is_busy_until_first_disconnects():
    with serve_esphome_stream(LiveRoom(), PASSWORD) as url:
        with open_chunks(url) as chunks:
            next(chunks)
            assert get_fault(url) is Fault.BUSY
        with open_chunks(url) as chunks:
            assert next(chunks).any()


def test_muted_and_stalled_devices_are_reported(monkeypatch):
    monkeypatch.setattr(decode, "_PROBE_S", 0.5)
    monkeypatch.setattr(esphome, "READ_TIMEOUT_S", 0.5)
    room = LiveRoom()
    room.muted = True
    with serve_esphome_stream(room, PASSWORD) as url:
        assert get_fault(url) is Fault.MUTED
    room.frozen = True
    with serve_esphome_stream(room, PASSWORD) as url:
        assert get_fault(url) is Fault.STALLED


def test_close_interrupts_a_blocked_read():
    room, control = LiveRoom(), ConnectionControl(monotonic)
    room.frozen = True
    with serve_esphome_stream(room, PASSWORD) as url, open_chunks(url, control) as chunks:
        Timer(0.3, control.close).start()
        started_at = monotonic()
        with pytest.raises(MicrophoneError):
            next(chunks)
        assert monotonic() - started_at < esphome.READ_TIMEOUT_S / 2


@pytest.mark.parametrize(
    ("response", "expected_fault"),
    [
        ("200 OK\r\nContent-Type: text/html", Fault.NOT_AUDIO),
        (
            "200 OK\r\nX-Audio-Format: S16LE\r\nX-Audio-Sample-Rate: 0\r\nX-Audio-Channels: 1",
            Fault.NOT_AUDIO,
        ),
        ("302 Found\r\nLocation: /other", Fault.UNREACHABLE),
        ("503 Service Unavailable", Fault.STALLED),
        ("invalid", Fault.UNREACHABLE),
    ],
)
def test_invalid_response_is_a_fault(response, expected_fault):
    with answering(f"HTTP/1.1 {response}\r\n\r\n".encode()) as port:
        assert get_fault(f"http://{HOST}:{port}{STREAM_PATH}") is expected_fault
