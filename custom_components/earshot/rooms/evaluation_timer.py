"""A timer for `RoomPipeline.next_evaluation_at`."""

from collections.abc import Callable
from datetime import datetime
from math import inf

from homeassistant.core import CALLBACK_TYPE, HassJob, HomeAssistant, callback
from homeassistant.helpers.event import async_call_later

# Bounds the rate of evaluations, and of retries when the loop fires a timer slightly early.
_MIN_DELAY_S = 0.05


class EvaluationTimer:
    def __init__(self, hass: HomeAssistant, evaluate: Callable[[], None]) -> None:
        self._hass, self._evaluate = hass, evaluate
        self._job = HassJob(self._handle_timeout, cancel_on_shutdown=True)
        self._deadline_at: float | None = None
        self._cancel_timer: CALLBACK_TYPE | None = None

    @callback
    def async_schedule(self, deadline_at: float, now: float) -> None:
        """Both arguments are pipeline times.

        A `deadline_at` in the past sets no timer. It means that an evaluation has just failed to
        advance it, so the retry is left to the coordinator's periodic tick.
        """
        if deadline_at == self._deadline_at:
            return
        self.async_cancel()
        if now < deadline_at < inf:
            delay_s = max(deadline_at - now, _MIN_DELAY_S)
            self._deadline_at = deadline_at
            self._cancel_timer = async_call_later(self._hass, delay_s, self._job)

    @callback
    def async_cancel(self) -> None:
        if self._cancel_timer:
            self._cancel_timer()
        self._deadline_at = self._cancel_timer = None

    @callback
    def _handle_timeout(self, _: datetime) -> None:
        self._deadline_at = self._cancel_timer = None
        self._evaluate()
