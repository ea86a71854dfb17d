"""Run a `RoomPipeline` on a simulated clock, through its public interface only."""

import heapq
import json
from itertools import count

from earshot_core.common.observations import SoundEnded
from earshot_core.pipeline import RoomPipeline
from earshot_core.storage import snapshot
from earshot_core.storage.journal import decode_journal, encode_journal

START_AT = 1_800_000_000.0
_MIN_STEP_S = 0.001
_LOG_LINE_COUNT = 60


class PipelineDriver:
    """Calls `process` for each observation and at each `next_evaluation_at`."""

    def __init__(self, model, settings, on_event):
        self._model, self._settings, self._on_event = model, settings, on_event
        self.pipeline = RoomPipeline(model, settings)
        self.now = START_AT
        self.events = []
        self.is_running = True
        self._timers, self._timer_ids = [], count()
        self._log = []

    def submit(self, *observations):
        """Process `observations` now. They are lost while the pipeline is stopped."""
        if not self.is_running:
            return
        self._log += [
            (self.now, observation)
            for observation in observations
            if not isinstance(observation, SoundEnded)
        ]
        for event in self.pipeline.process(self.now, list(observations)):
            self.events.append(event)
            subject = f"{event.incident.kind} {event.incident.id}" if event.incident else ""
            self._log.append((self.now, f"-> {event.type.name} {subject} {event.contact}"))
            self._on_event(event)

    def call_later(self, delay_s, callback, *arguments):
        timer = (self.now + delay_s, next(self._timer_ids), callback, arguments)
        heapq.heappush(self._timers, timer)

    def advance(self, duration_s, stop_condition=lambda: False):
        """Run timers and evaluations for `duration_s`, or until `stop_condition()` is true."""
        end_at = self.now + duration_s
        while not stop_condition():
            timer_at = self._timers[0][0] if self._timers else float("inf")
            evaluation_at = float("inf")
            if self.is_running:
                evaluation_at = max(self.pipeline.next_evaluation_at, self.now + _MIN_STEP_S)
            if min(timer_at, evaluation_at) > end_at:
                self.now = max(self.now, end_at)
                return
            if timer_at <= evaluation_at:
                self.now, _, callback, arguments = heapq.heappop(self._timers)
                callback(*arguments)
            else:
                self.now = evaluation_at
                self.submit()

    def stop(self):
        self.submit()  # Home Assistant's tick keeps the stored time current
        self._log.append((self.now, "shutdown"))
        self.is_running = False

    def restore(self):
        """Replace the pipeline with one that is restored from its serialized state."""
        state = snapshot.restore(json.loads(json.dumps(self.pipeline.snapshot())))
        history = decode_journal(json.loads(json.dumps(encode_journal(self.pipeline.journal))))
        self.pipeline = RoomPipeline(self._model, self._settings)
        self.pipeline.resume(state, history)
        self._log.append((self.now, "startup"))
        self.is_running = True

    def format_log(self, origin_at):
        """Return the observations and events from shortly before `origin_at`, for a failure."""
        lines = [
            f"{logged_at - origin_at:9.1f} s  {entry}"
            for logged_at, entry in self._log
            if logged_at >= origin_at - 30
        ]
        if len(lines) > _LOG_LINE_COUNT:
            half = _LOG_LINE_COUNT // 2
            events = [line for line in lines[half:-half] if "->" in line and "CALL" not in line]
            lines[half:-half] = ["(observations and calls omitted)", *events, "(end of omission)"]
        return "\n".join(lines)
