"""Listen to one microphone for ever, decoding and running the model off the event loop."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import random
from threading import Semaphore
from typing import NoReturn

from ..common.audio import STREAM_CHUNK_S, Floats
from ..common.faults import Fault, MicrophoneError
from ..microphone.address import Address
from ..microphone.connection import ConnectionControl
from ..microphone.decode import stream_chunks
from ..microphone.health import Health
from ..microphone.monotony import Monotony
from .heard import Heard, hear
from .lessons import TaughtSounds
from .model import SoundModel

_LOGGER = logging.getLogger(__name__)
_FIRST_RETRY_S, _LAST_RETRY_S = 1, 5
_WATCH_S = 5
_STOP_WAIT_S = 1.6
_MOST_WAITING = 20
BACK_SOON = "back soon"
"""Cancel `listen` with this message to keep the connection open, where possible, for reuse."""
_BACK_WITHIN_S = 60


class _Connection:
    """One connection. `pump` runs on the room's thread, and the rest on the loop."""

    def __init__(self, health: Health, on_heard: Callable[[Heard], None]) -> None:
        self._loop, self._health, self._on_heard = asyncio.get_running_loop(), health, on_heard
        self.control = ConnectionControl(self._loop.time)
        self.delivered = False
        self._queue_slots = Semaphore(_MOST_WAITING)
        self._chunk_complete_at = 0.0

    def pump(
        self, model: SoundModel, address: Address, taught: TaughtSounds | None, monotony: Monotony
    ) -> None:
        # Rooms that connect together would wake together for ever, and fight over Python's lock.
        self.control.sleep(STREAM_CHUNK_S * random())
        with closing(stream_chunks(address, self.control)) as chunks:
            for heard in hear(model, self._timed(chunks), taught, monotony):
                # If the loop is stuck, audio backs up in the network and not in memory.
                while not self._queue_slots.acquire(timeout=0.2):
                    self.control.sleep(0)
                self.control.sleep(0)
                self._loop.call_soon_threadsafe(self._deliver, heard, self._chunk_complete_at)

    def _timed(self, chunks: Iterator[Floats]) -> Iterator[Floats]:
        for chunk in chunks:
            self._chunk_complete_at = self.control.now()
            yield chunk

    def _deliver(self, heard: Heard, complete_at: float) -> None:
        self._queue_slots.release()
        if not self.control.closed.is_set():
            now, self.delivered = self._loop.time(), True
            if heard.samples:
                self._health.audio(now, heard.samples, heard.flaw, now - complete_at)
            self._on_heard(heard)


async def listen(
    model: SoundModel,
    locate: Callable[[], Awaitable[Address]],
    health: Health,
    on_heard: Callable[[Heard], None],
    on_lost: Callable[[], None],
    taught: TaughtSounds | None = None,
) -> NoReturn:
    """Reconnect until cancelled. `locate` is asked each time; callbacks run on the loop."""
    loop, retry_s, fault = asyncio.get_running_loop(), _FIRST_RETRY_S, None
    # A thread of its own: it would hold one of a shared pool's for ever.
    thread, connection = ThreadPoolExecutor(1, "earshot"), _Connection(health, on_heard)
    monotony = Monotony()
    pumping: asyncio.Future[None] | None = None
    try:
        while True:
            try:
                address = await locate()
                pumping = loop.run_in_executor(
                    thread, connection.pump, model, address, taught, monotony
                )
                while not (await asyncio.wait([pumping], timeout=_WATCH_S))[0]:
                    if health.wants_refreshing(loop.time()):
                        connection.control.close()
                pumping.result()
                fault = Fault.DISCONNECTED
            except MicrophoneError as error:
                fault = error.fault
            except Exception as error:  # noqa: BLE001 - it is reported, and listening goes on
                if fault is not Fault.INTERNAL_ERROR:
                    _log_failure(error)
                fault = Fault.INTERNAL_ERROR
            refreshing = connection.control.closed.is_set()
            if not refreshing:
                health.failed(fault)
            if refreshing or connection.delivered:
                retry_s = _FIRST_RETRY_S
            else:
                retry_s = min(2 * retry_s, _LAST_RETRY_S)
            on_lost()
            connection = _Connection(health, on_heard)
            await asyncio.sleep(0 if refreshing else retry_s)
    except asyncio.CancelledError as cancelled:
        if BACK_SOON in cancelled.args:
            connection.control.keep_s = _BACK_WITHIN_S
        raise
    finally:
        connection.control.close()
        await _stop(thread, pumping)


async def _stop(thread: ThreadPoolExecutor, pumping: asyncio.Future[None] | None) -> None:
    thread.shutdown(wait=False)  # first, since a second cancellation can end the wait below
    if pumping:
        # Some microphones take one client at a time, so hang up before anyone reconnects.
        await asyncio.wait([pumping], timeout=_STOP_WAIT_S)
        if not pumping.cancel():
            pumping.exception()  # or asyncio would log it as never retrieved
    thread.shutdown(wait=not (pumping and pumping.cancelled()))


def _log_failure(error: Exception) -> None:
    """Leave out the error's message, which may quote the address."""
    trail = "".join(traceback.format_tb(error.__traceback__))
    _LOGGER.error("Listening failed with %s:\n%s", type(error).__name__, trail)
