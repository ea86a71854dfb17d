"""Drive a `RoomPipeline` through timed observations, without waiting for real time."""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count, groupby
from math import inf
from operator import itemgetter

from earshot_core.common.observations import AlarmCadence, Observation, SoundEnded, SoundStarted
from earshot_core.common.sounds import Sound
from earshot_core.features.runs import ALARM_GAP_S
from earshot_core.incidents.events import RoomEvent
from earshot_core.pipeline import RoomPipeline

from .sound_log import LoggedSound

Timed = tuple[float, Observation]
Responder = Callable[[RoomEvent], Iterable[Timed]]
"""Returns the observations with which people respond to an event, each at its own time."""
by_time = itemgetter(0)
# An alarm whose cadence is not logged counts as a smoke alarm after this duration.
_UNKNOWN_CADENCE_TIMEOUT_S = 40
_MIN_SOUND_DURATION_S = 0.01


def sound_observations(sounds: Iterable[LoggedSound], start: float = 0) -> list[Timed]:
    """A log has only the peak score of each sound, so `SoundStarted` carries the peak."""
    observations: list[Timed] = []
    alarm_started_at = alarm_ended_at = -inf
    for sound in sorted(sounds, key=lambda sound: sound.start):
        observations.append((start + sound.start, SoundStarted(sound.label, sound.score)))
        ended = SoundEnded.create(sound.label, 0, sound.signature, sound.level)
        observations.append((start + max(sound.end, sound.start + _MIN_SOUND_DURATION_S), ended))
        if sound.label is Sound.ALARM:
            if sound.start - alarm_ended_at > ALARM_GAP_S:
                alarm_started_at = sound.start
            alarm_ended_at = sound.end
            timeout_s = 0 if sound.cadence else _UNKNOWN_CADENCE_TIMEOUT_S
            cadence_at = max(sound.start, alarm_started_at + timeout_s)
            if sound.cadence is not False and cadence_at <= sound.end:
                observations.append((start + cadence_at, AlarmCadence()))
    return sorted(observations, key=by_time)


class ResponseQueue:
    """Future responses, ordered by time and then by insertion."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Observation]] = []
        self._sequence = count()

    @property
    def next_response_at(self) -> float:
        return self._heap[0][0] if self._heap else inf

    def push(self, response_at: float, response: Observation) -> None:
        heappush(self._heap, (response_at, next(self._sequence), response))

    def pop(self) -> Observation:
        return heappop(self._heap)[2]


def play(
    room: RoomPipeline,
    observations: Iterable[Timed],
    until: float,
    responders: Iterable[Responder] = (),
) -> Iterator[RoomEvent]:
    """Yield the room's events. `observations` must be sorted by time."""
    responses, responders = ResponseQueue(), tuple(responders)
    for now, batch in moments(room, observations, until, responses):
        for event in room.process(now, batch):
            for responder in responders:
                for response_at, response in responder(event):
                    if response_at < now:
                        raise ValueError(f"response_at must be at least {now}, got {response_at}.")
                    responses.push(response_at, response)
            yield event


def moments(
    room: RoomPipeline,
    observations: Iterable[Timed],
    until: float,
    responses: ResponseQueue | None = None,
) -> Iterator[tuple[float, list[Observation]]]:
    """Yield the arguments of each `room.process` call. Make the call before taking the next.

    As in Home Assistant, there is one call for each batch of simultaneous observations, one for
    each response, and an empty one whenever `room.next_evaluation_at` comes before both.
    """
    responses = responses or ResponseQueue()
    batches = groupby(observations, by_time)
    batch_at, batch = next(batches, (inf, iter(())))
    now = -inf
    while True:
        timer_at = room.next_evaluation_at
        # A pipeline that has processed nothing has no timer. An overdue timer fires at once.
        if timer_at <= now or not timer_at:
            timer_at = now if timer_at else inf
        now = min(batch_at, responses.next_response_at, timer_at)
        if now > until or now == inf:
            return
        if now == batch_at:
            yield now, [observation for _, observation in batch]
            batch_at, batch = next(batches, (inf, iter(())))
        elif now == responses.next_response_at:
            yield now, [responses.pop()]
        else:
            yield now, []
            if 0 < room.next_evaluation_at <= now:
                raise RuntimeError(
                    f"next_evaluation_at must be after {now}, got {room.next_evaluation_at}."
                )
