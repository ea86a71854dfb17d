import socket
import traceback
import wave
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from select import select
from time import monotonic

import av
import numpy as np
import pytest

from earshot_core.common.faults import Fault, MicrophoneError
from earshot_core.microphone import pcm
from earshot_core.microphone.address import Address
from earshot_core.microphone.connection import ConnectionControl
from earshot_core.microphone.decode import probe, read_file, stream_chunks
from model_tools.scenes.acoustics import timeline
from testbed.microphones import (
    LiveRoom,
    answering,
    http_microphone,
    rtsp_microphone,
    serving,
    udp_microphone,
    wyoming_microphone,
)
from testbed.network import free_port, free_udp_ports

SECRET = "p@ss/12#%41"


def decode(address):
    return stream_chunks(address, ConnectionControl(monotonic))


def fault_of(url, username="mic", password=SECRET):
    with pytest.raises(MicrophoneError) as caught:
        probe(Address.parse(url, username, password), ConnectionControl(monotonic))
    assert "127.0.0.1" not in "".join(traceback.format_exception_only(caught.value))
    assert not caught.value.__context__
    return caught.value.fault


@pytest.mark.parametrize(
    ("codec", "rate", "video"),
    [
        ("pcm_s16be", 48000, False),
        ("pcm_alaw", 8000, False),
        ("pcm_mulaw", 8000, True),
        ("aac", 16000, True),
        ("libopus", 48000, False),
    ],
)
def test_a_tone_arrives_over_rtsp_at_its_pitch_and_level(rtsp, rtsp_login, codec, rate, video):
    room = LiveRoom()
    room.play(0.1 * np.sin(2 * np.pi * 1000 * timeline(30)))
    with (
        rtsp_microphone(f"{rtsp}/{codec}", room, codec, rate, video=video) as url,
        closing(decode(Address.parse(url, **rtsp_login))) as chunks,
    ):
        audio = np.concatenate(list(islice(chunks, 3)))[-8000:]
    assert np.abs(np.fft.rfft(audio)).argmax() * 2 == 1000
    assert 0.06 < audio.std() < 0.11  # Opus decodes as stereo, which adds 3 dB


def test_each_rtsp_mistake_has_its_own_message(rtsp, rtsp_login):
    with rtsp_microphone(f"{rtsp}/video", LiveRoom(), None, video=True) as url:
        assert fault_of(url, **rtsp_login) is Fault.NO_AUDIO_TRACK
        assert fault_of(url) is Fault.WRONG_PASSWORD
    assert fault_of(f"{rtsp}/nothing", **rtsp_login) is Fault.NOT_FOUND
    assert fault_of(f"rtsp://127.0.0.1:{free_port()}/") is Fault.UNREACHABLE


def test_each_http_mistake_has_its_own_message():
    with http_microphone(LiveRoom(), f"mic:{SECRET}") as url:
        probe(Address.parse(url, "mic", SECRET), ConnectionControl(monotonic))
        assert fault_of(url, password="wrong") is Fault.WRONG_PASSWORD
        assert fault_of(url.replace("audio", "video")) is Fault.NOT_FOUND


@pytest.mark.parametrize(
    "text",
    [
        "",
        "mic.local/stream",
        "file:///sound.wav",
        "concat:a|b",
        "rtsp://",
        "udp://host",
        "srt://h:1",
        "pipe:0",
        "subfile,,start,0,end,1,,:/a",
        "rtsp://u:p#w@h/",
    ],
)
def test_only_network_addresses_are_taken(text):
    with pytest.raises(MicrophoneError, match="address is not valid"):
        Address.parse(text)


def test_a_pasted_login_is_moved_out_of_the_address():
    address = Address.parse(" RTSP://me:p%40ss@mic.local:554/a?b=c ")
    assert address == Address("rtsp://mic.local:554/a?b=c", "me", "p@ss")
    assert "mic.local" not in repr(address)


@contextmanager
def served(path):
    handler = partial(SimpleHTTPRequestHandler, directory=path.parent)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        serving(server),
    ):
        yield Address(f"http://127.0.0.1:{server.server_port}/{path.name}")


@pytest.mark.parametrize("channels", [1, 2])
def test_a_stream_gives_every_sample_that_its_file_does(tmp_path, channels):
    with wave.open(str(path := tmp_path / "noise.wav"), "wb") as file:
        file.setparams((channels, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).bytes(2 * channels * 20_001))
    with served(path) as address:
        np.testing.assert_array_equal(np.concatenate(list(decode(address))), read_file(path))


def test_a_wav_stream_goes_on_past_the_length_in_its_header(tmp_path):
    with wave.open(str(path := tmp_path / "live.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(8000))
    path.write_bytes(path.read_bytes() + np.random.default_rng(0).bytes(56_000))
    with served(path) as address:
        assert sum(map(len, decode(address))) == 32_000


def test_video_that_goes_on_without_its_audio_is_a_stall(tmp_path):
    with av.open(tmp_path / "camera.ts", "w") as file:
        picture, sound = file.add_stream("mpeg2video", 25), file.add_stream("mp2", 16000)
        second = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.float32), "flt", "mono")
        second.sample_rate, second.pts, picture.width, picture.height = 16000, 0, 64, 64
        file.mux(sound.encode(second))
        for _ in range(500):
            file.mux(picture.encode(av.VideoFrame(64, 64, "yuv420p")))
    with (
        served(tmp_path / "camera.ts") as address,
        pytest.raises(MicrophoneError, match="not sending audio"),
    ):
        list(decode(address))


@pytest.mark.parametrize("kind", ["udp", "wyoming", "tcp"])
def test_a_tone_arrives_as_bare_samples(kind):
    room, (port,) = LiveRoom(), free_udp_ports(1)
    room.play(0.1 * np.sin(2 * np.pi * 1000 * timeline(30)))
    with udp_microphone(room, port) if kind == "udp" else wyoming_microphone(room) as served:
        url = served.replace("wyoming", kind) if served else f"udp://127.0.0.1:{port}"
        with closing(decode(Address.parse(url))) as chunks:
            audio = np.concatenate(list(islice(chunks, 3)))[-8000:]
    assert np.abs(np.fft.rfft(audio)).argmax() * 2 == 1000
    assert audio.std() == pytest.approx(0.0707, abs=0.003)


def test_udp_is_taken_only_from_its_sender_and_at_a_plausible_rate(monkeypatch):
    monkeypatch.setattr(pcm, "READ_TIMEOUT_S", 1)
    (port,) = free_udp_ports(1)
    url = f"udp://127.0.0.1:{port}"
    with udp_microphone(LiveRoom(), port, sender="127.0.0.2"):
        assert fault_of(url) is Fault.NOTHING_SENT
        with closing(decode(Address.parse(f"udp://127.0.0.2:{port}"))) as chunks:
            next(chunks)
            assert fault_of(url) is Fault.PORT_IN_USE
    with (
        udp_microphone(LiveRoom(), port, copies=12),
        pytest.raises(MicrophoneError, match="More audio"),
    ):
        list(islice(decode(Address.parse(url)), 100))
    for query in "rate=1", "bits=12", "fifo_size=1", "channels=two":
        assert fault_of(f"{url}?{query}") is Fault.BAD_ADDRESS


@pytest.mark.parametrize(
    "sent",
    [
        b"RTSP/1.0 400 Bad Request\r\n\r\n",
        b"[1]\n",
        b'{"type": "audio-chunk", "payload_length": 99999999999}\n',
        b'{"type": "audio-chunk", "payload_length": 2}\n..',
        b'{"type": "audio-chunk", "data": {"rate": 0, "width": 2, "channels": 1},'
        b' "payload_length": 2}\n..',
        b"x" * 2**21,
    ],
    ids=range(6),
)
def test_what_is_not_wyoming_is_refused(sent):
    with answering(sent) as port:
        assert fault_of(f"wyoming://127.0.0.1:{port}") is Fault.NOT_AUDIO


def test_neither_a_redirect_nor_a_playlist_leads_anywhere_else():
    with socket.create_server(("127.0.0.1", 0)) as other:
        there = f"http://127.0.0.1:{other.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{there}\n#EXT-X-ENDLIST\n"
        for answer, fault in (
            (f"302 Found\r\nLocation: {there}\r\n\r\n", Fault.UNREACHABLE),
            (f"200 OK\r\nContent-Length: {len(playlist)}\r\n\r\n{playlist}", Fault.NOT_AUDIO),
        ):
            with answering(f"HTTP/1.1 {answer}".encode()) as port:
                assert fault_of(f"http://127.0.0.1:{port}/live.m3u8") is fault
        with answering(
            f"RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: rtsp{there[4:]}\r\n\r\n".encode()
        ) as port:
            fault_of(f"rtsp://127.0.0.1:{port}/")
        assert not select([other], [], [], 0)[0]


def test_ffmpeg_logs_no_address_even_while_a_camera_is_being_debugged(caplog):
    caplog.set_level(1)
    av.logging.set_level(av.logging.TRACE)
    try:
        with answering(b"RTSP/1.0 500 Oops\r\n\r\n") as port:
            for scheme in "rtsp", "http":
                fault_of(f"{scheme}://127.0.0.1:{port}/?token=t0ken")
    finally:
        av.logging.set_level(None)
    assert "t0ken" not in caplog.text
