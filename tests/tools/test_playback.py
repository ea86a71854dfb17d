import pytest

from earshot_core.common.observations import Acknowledge, Reading, Sensor
from earshot_core.incidents.events import EventType, RoomEvent
from model_tools.playback import play

LIGHT_ON, DOOR_OPEN = Reading(Sensor.LIGHT, 200), Reading(Sensor.DOOR, 1)


class RecordingPipeline:
    """Evaluates every `interval_s`, and emits one event for each `LIGHT_ON`."""

    def __init__(self, interval_s):
        self.interval_s, self.next_evaluation_at, self.calls = interval_s, 0, []

    def process(self, now, observations):
        self.calls.append((now, observations))
        if now >= self.next_evaluation_at:
            self.next_evaluation_at = now + self.interval_s
        return [RoomEvent(now, EventType.CALL)] * observations.count(LIGHT_ON)


def test_observations_responses_and_timers_are_processed_in_time_order():
    pipeline = RecordingPipeline(interval_s=10)
    first, second, third, late = map(Acknowledge, "abcd")
    responses = [(125, second), (104, first), (125, third), (131, late)]
    observations = [(100, LIGHT_ON), (100, DOOR_OPEN), (110, DOOR_OPEN), (125, DOOR_OPEN)]
    list(play(pipeline, observations, 130, [lambda event: responses]))
    assert pipeline.calls == [
        (100, [LIGHT_ON, DOOR_OPEN]),
        (104, [first]),
        (110, [DOOR_OPEN]),
        (120, []),
        (125, [DOOR_OPEN]),
        (125, [second]),
        (125, [third]),
        (130, []),
    ]


def test_response_before_its_event_is_rejected():
    responders = [lambda event: [(99, Acknowledge("a"))]]
    with pytest.raises(ValueError, match="response_at must be at least 100, got 99"):
        list(play(RecordingPipeline(interval_s=10), [(100, LIGHT_ON)], 130, responders))


def test_timer_that_does_not_advance_raises():
    with pytest.raises(RuntimeError, match="next_evaluation_at must be after 100"):
        list(play(RecordingPipeline(interval_s=0), [(100, LIGHT_ON)], 130))
