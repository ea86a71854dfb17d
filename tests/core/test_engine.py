"""Telling a quiet room from a broken microphone, and staying connected to one."""

import asyncio
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from earshot_core.common.faults import Fault
from earshot_core.hearing import engine
from earshot_core.hearing.model import SoundModel
from earshot_core.microphone import ffmpeg
from earshot_core.microphone import health as health_module
from earshot_core.microphone.address import Address
from earshot_core.microphone.connection import ConnectionControl
from earshot_core.microphone.decode import probe
from earshot_core.microphone.flapping import ShownFault
from earshot_core.microphone.health import Health, flaw_in
from testbed import microphones
from testbed.microphones import LiveRoom
from testbed.network import free_port, free_udp_ports, wait_for


def after(seconds, samples, flaw=None, late_s=0):
    health = Health(0)
    assert health.fault(0) is Fault.CONNECTING
    for second in range(100):
        health.audio(second, 16000, None)
    for second in range(100, 100 + seconds):
        if samples:
            health.audio(second, samples, flaw, late_s)
    return health


@pytest.mark.parametrize(
    ("samples", "flaw", "late_s", "fault"),
    [
        (16000, None, 0, None),
        (14700, None, 0, None),  # 44.1 kHz that claims to be 48
        (16000, Fault.MUTED, 0, Fault.MUTED),
        (16000, Fault.CLIPPING, 0, Fault.CLIPPING),
        (0, None, 0, Fault.STALLED),
        (8000, None, 0, Fault.SLOW),
        (48000, None, 0, Fault.WRONG_RATE),
        (8000, None, 0.6, Fault.OVERLOADED),
        (16000, None, 20, Fault.OVERLOADED),
    ],
)
def test_each_fault_shows_within_a_minute_and_quiet_never(samples, flaw, late_s, fault):
    health = after(40, samples, flaw, late_s)
    assert health.fault(140) is fault
    assert health.wants_refreshing(140) == (fault not in (None, Fault.CLIPPING))


def test_hours_of_quiet_and_a_first_burst_are_healthy():
    health = Health(0)
    health.audio(0, 20 * 16000, None)
    for second in range(1, 20_000):
        health.audio(second, 16000, None)
        assert not health.fault(second)
        assert not health.wants_refreshing(second)


def test_a_source_that_keeps_hanging_up_is_not_well_between_times():
    health = Health(0)
    for second in range(0, 60, 10):
        health.failed(Fault.DISCONNECTED)
        health.audio(second, 3 * 16000, None)
    assert health.fault(51) is Fault.DISCONNECTED


@pytest.mark.parametrize("tick", [None, Fault.CLIPPING])
def test_the_ticks_of_a_loose_wire_are_not_hearing(tick):
    health = Health(0)
    for chunk in range(2000):
        health.audio(chunk / 2, 8000, Fault.MUTED if chunk % 50 else tick)
        assert health.fault(chunk / 2) or chunk < 90
    for chunk in range(2000, 2003):
        health.audio(chunk / 2, 8000, None)
    assert not health.fault(chunk / 2)


@pytest.mark.parametrize("every_s", [20, 150, 600, 2000])
def test_a_microphone_that_keeps_failing_is_seldom_shown_to_change_and_never_well_when_not(every_s):
    shown, rng, seen = ShownFault(0), Random(every_s), []
    for now in range(0, 86_400, 5):
        fault = rng.choice([Fault.STALLED, Fault.UNREACHABLE]) if now % every_s < 10 else None
        seen.append(shown.of(fault, now))
        assert seen[-1] or not fault
    assert sum(a is not b for a, b in pairwise(seen)) <= 200
    assert shown.of(None, 86_400 + 1800) is None


def test_flaws():
    assert flaw_in(np.zeros(100, np.float32)) is Fault.MUTED
    assert flaw_in(np.full(100, 0.3, np.float32)) is Fault.MUTED
    assert flaw_in(np.float32([-1, 0, 1]) / 32768) is None
    noise = np.random.default_rng(0).normal(size=8000).astype(np.float32)
    assert flaw_in((0.3 * noise).clip(-1, 1)) is None
    assert flaw_in((3 * noise).clip(-1, 1)) is Fault.CLIPPING


class Listening:
    def __init__(self, url):
        self.url, self.heard, self.faults = url, [], []

    def run(self, story, why=None):
        """Listen while `story` goes on in a thread. Return the threads that are left."""

        async def locate():
            return Address(self.url)

        async def main():
            self.loop = loop = asyncio.get_running_loop()
            self.health = health = Health(loop.time())

            def lost():
                self.faults.append(health.fault(loop.time()))

            task = asyncio.create_task(
                engine.listen(SoundModel(), locate, health, self.heard.append, lost)
            )
            try:
                await asyncio.to_thread(story)
            finally:
                task.cancel(why)
                await asyncio.wait([task])
            return [each for each in threading.enumerate() if "earshot" in each.name]

        return asyncio.run(main())

    def await_audio(self):
        self.heard.clear()
        wait_for(lambda: len(self.heard) > 1, 20, "audio")


@pytest.mark.parametrize("serve", [microphones.http_microphone, microphones.wyoming_microphone])
def test_it_reconnects(serve):
    port = free_port()
    with serve(LiveRoom(), port=port) as url:
        listening = Listening(url)

    def story():
        wait_for(lambda: listening.faults, 20, "a fault")
        for _ in range(2):
            with serve(LiveRoom(), port=port):
                listening.await_audio()
                known = len(listening.faults)
            wait_for(lambda known=known: listening.faults[known:], 20, "the loss")

    assert not listening.run(story)
    assert listening.faults[0] is Fault.UNREACHABLE
    assert Fault.DISCONNECTED in listening.faults


@contextmanager
def microphone(kind, room, request):
    with ExitStack() as stack:
        if kind == "udp":
            stack.enter_context(microphones.udp_microphone(room, port := free_udp_ports(1)[0]))
            yield f"udp://127.0.0.1:{port}"
        elif kind == "rtsp":
            server, login = request.getfixturevalue("rtsp"), request.getfixturevalue("rtsp_login")
            url = stack.enter_context(microphones.rtsp_microphone(f"{server}/hung", room))
            yield Address.parse(url, **login).with_credentials()
        else:
            yield stack.enter_context(getattr(microphones, f"{kind}_microphone")(room))


def outlasting(threads, scheme):
    """PyAV cannot be interrupted, so its timeout must end the thread."""
    if scheme in ("wyoming", "udp"):
        return threads
    for thread in threads:
        thread.join(ffmpeg.OPEN_TIMEOUT_S)
    return [thread for thread in threads if thread.is_alive()]


@pytest.mark.parametrize("kind", ["rtsp", "http", "wyoming", "udp"])
def test_stopping_a_hung_stream_leaves_no_thread(kind, request):
    with microphone(kind, room := LiveRoom(), request) as url:
        listening = Listening(url)

        def story():
            listening.await_audio()
            room.frozen = True
            time.sleep(1)

        assert not outlasting(listening.run(story), kind)
    assert not listening.faults


@pytest.mark.parametrize("scheme", ["rtsp", "http", "https", "wyoming"])
def test_stopping_while_a_device_connects_and_says_nothing_leaves_no_thread(scheme, monkeypatch):
    monkeypatch.setattr(ffmpeg, "OPEN_TIMEOUT_S", 3)
    with microphones.answering() as port:
        left = Listening(f"{scheme}://127.0.0.1:{port}/").run(lambda: time.sleep(0.5))
        assert not outlasting(left, scheme)


def test_a_second_cancellation_as_at_shutdown_leaves_no_thread():
    async def main(url):
        async def locate():
            return Address(url)

        heard, health = asyncio.Event(), Health(asyncio.get_running_loop().time())
        listening = engine.listen(SoundModel(), locate, health, lambda _: heard.set(), heard.set)
        task = asyncio.create_task(listening)
        await heard.wait()
        threads = [each for each in threading.enumerate() if "earshot" in each.name]
        for _ in range(2):
            task.cancel()
            await asyncio.sleep(0)
        await asyncio.sleep(2)
        return [each.is_alive() for each in threads]

    (port,) = free_udp_ports(1)
    with microphones.udp_microphone(LiveRoom(), port):
        assert asyncio.run(main(f"udp://127.0.0.1:{port}")) == [False]


def test_one_wyoming_connection_serves_the_form_the_room_and_a_reload():
    with microphones.wyoming_microphone(LiveRoom(), exclusive=True) as url:
        probe(Address(url), ConnectionControl(time.monotonic, keep_s=30))
        listening = Listening(url)
        listening.run(listening.await_audio, engine.BACK_SOON)
        assert not listening.run(listening.await_audio)
    assert not listening.faults


def test_a_kept_connection_that_nobody_takes_is_closed():
    with microphones.wyoming_microphone(LiveRoom()) as url:
        probe(Address(url), ConnectionControl(time.monotonic, keep_s=0.5))
        (spare,) = (each for each in threading.enumerate() if "earshot" in each.name)
        spare.join(10)
        assert not spare.is_alive()


def test_a_muted_stream_is_opened_afresh_and_stays_muted_meanwhile(monkeypatch):
    monkeypatch.setattr(engine, "_WATCH_S", 0.2)
    monkeypatch.setattr(health_module, "_REFRESH_S", 4)
    monkeypatch.setattr(health_module, "_FLAWED_S", 0.4)
    (room := LiveRoom()).muted = True
    with microphones.http_microphone(room) as url:
        listening = Listening(url)
        listening.run(lambda: wait_for(lambda: listening.faults, 20, "a refresh"))
    assert set(listening.faults) == {Fault.MUTED}


def test_a_stuck_loop_does_not_pile_up_audio(monkeypatch):
    monkeypatch.setattr(engine, "_MOST_WAITING", 2)
    with microphones.http_microphone(LiveRoom()) as url:
        listening, waiting = Listening(url), []

        def stick():
            time.sleep(3)
            waiting.append(sum("_deliver" in repr(each) for each in listening.loop._ready))

        def story():
            listening.await_audio()
            listening.loop.call_soon_threadsafe(stick)
            wait_for(lambda: waiting, 20, "the loop")
            listening.await_audio()

        listening.run(story)
    assert waiting == [2]


def test_an_exception_is_reported_without_its_words(monkeypatch, caplog):
    def fail(address, control):
        raise RuntimeError(address.url)

    monkeypatch.setattr(engine, "stream_chunks", fail)
    listening = Listening("rtsp://127.0.0.1/?token=t0ken")
    listening.run(lambda: wait_for(lambda: listening.faults, 20, "a fault"))
    assert listening.faults[0] is Fault.INTERNAL_ERROR
    assert "RuntimeError" in caplog.text
    assert "t0ken" not in caplog.text
