"""Notice a notifier that logs its failure and returns as if it had sent the message."""

import asyncio
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from . import phones


class LoggedFailureError(Exception):
    """The notifier's own line in the log has the cause."""


class _Complaints(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self.any = False
        self._thread, self._task = threading.get_ident(), asyncio.current_task()

    def emit(self, record: logging.LogRecord) -> None:
        # A worker thread cannot be traced to its message. If in doubt, someone else is called too.
        self.any |= record.thread != self._thread or asyncio.current_task() is self._task


@contextmanager
def raising_what_is_logged(platform: str) -> Iterator[None]:
    """A phone that has used up its pushes for the day gets only a warning."""
    complaints = _Complaints(logging.WARNING if platform == phones.APP else logging.ERROR)
    logger = logging.getLogger(f"homeassistant.components.{platform}")
    logger.addHandler(complaints)
    try:
        yield
    finally:
        logger.removeHandler(complaints)
    if complaints.any:
        raise LoggedFailureError
