"""The walk test: someone goes in, sits still, drops something and walks out.

A copy of the room hears all of it, and says when it would have alerted.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..common.clock import HOUR, in_words
from ..common.observations import Observation, Reading, Sensor, SoundEnded, SoundStarted
from ..common.sounds import Sound
from ..common.words import Phrase
from ..detection.detection import COLLAPSE_KINDS
from ..incidents.events import EventType, RoomEvent
from ..pipeline import RoomPipeline
from . import walk_sensors
from .walk_sensors import ReadingLog, Result, Step

_FORECAST_S = HOUR
_IF_STILL = Phrase("Had you stayed still, the alert would have come after {length}.")
_AFTER_THE_THUD = Phrase("Had you lain still after the thud, it would have come after {length}.")


class WalkTest:
    def __init__(self, room: RoomPipeline, now: float, readings: Iterable[Reading]) -> None:
        self.began_at = {Step.ENTER: now}
        """When each step so far did."""
        self._room = room.fork()
        self._forks: dict[Step, RoomPipeline] = {}
        self._readings: dict[tuple[Sensor, str], ReadingLog] = {
            (each.sensor, each.entity): [(now, each.value)] for each in readings
        }
        self._heard: list[tuple[float, Sound]] = []
        self._alerted_at: float | None = None
        self._saw_a_visit = False

    @property
    def next_step(self) -> Step | None:
        return next((each for each in Step if each not in self.began_at), None)

    def take(self, now: float, observations: Sequence[Observation]) -> None:
        for each in observations:
            if isinstance(each, Reading) and (each.sensor, each.entity) in self._readings:
                self._readings[each.sensor, each.entity].append((now, each.value))
            elif isinstance(each, SoundStarted):
                self._heard.append((now, each.sound))
        if _alerts(self._room.process(now, observations)):
            self._alerted_at = self._alerted_at or now
        self._saw_a_visit |= self._room.view.occupied

    def begin(self, step: Step, now: float, real: RoomPipeline) -> None:
        self.began_at[step] = now
        # Judge the leaving by the real room, since only the copy was told of the thud.
        self._forks[step] = (real if step is Step.FINISH else self._room).fork()

    def results(self, names: Mapping[str, str]) -> list[Result]:
        """After the last step, given each entity's name. It runs hours ahead, so use a thread."""
        sensors = [
            walk_sensors.check(sensor, names[entity], readings, self.began_at)
            for (sensor, entity), readings in self._readings.items()
        ]
        return [*self._of_the_room(), *sensors, *self._forecasts()]

    def _of_the_room(self) -> Iterator[Result]:
        if self._saw_a_visit:
            yield Result(True, Phrase("Earshot noticed you come in."))
        else:
            yield Result(False, Phrase("Earshot did not notice you come in."))
        sounds = {
            s for at, s in self._heard if self.began_at[Step.THUD] <= at < self.began_at[Step.LEAVE]
        }
        if Sound.FALL in sounds:
            yield Result(True, Phrase("Earshot heard the thud as a fall."))
        elif sounds:
            yield Result(
                False, Phrase("Earshot heard something, but not a fall. Try a heavier bag.")
            )
        else:
            yield Result(
                False, Phrase("Earshot did not hear the thud. Move the microphone closer.")
            )

    def _forecasts(self) -> Iterator[Result]:
        began = self.began_at
        if at := self._alert_from(Step.THUD):
            yield Result(True, _IF_STILL.fill(length=in_words(at - began[Step.STILL])))
        else:
            yield Result(
                False, Phrase("Had you stayed still, no alert would have come in an hour.")
            )
        falls = [at for at, sound in self._heard if sound is Sound.FALL and at >= began[Step.THUD]]
        if falls and (at := self._alert_from(Step.LEAVE)) and at >= falls[0]:
            yield Result(True, _AFTER_THE_THUD.fill(length=in_words(at - falls[0])))
        if at := self._run_on(Step.FINISH):
            false = Phrase("Earshot missed your leaving, and may raise a false alert in {length}.")
            yield Result(False, false.fill(length=in_words(at - began[Step.FINISH])))
        else:
            yield Result(True, Phrase("Your leaving would raise no false alert."))

    def _alert_from(self, step: Step) -> float | None:
        if self._alerted_at and self._alerted_at <= self.began_at[step]:
            return self._alerted_at
        return self._run_on(step)

    def _run_on(self, step: Step) -> float | None:
        """When an alert would come if, from that step on, nothing moved or made a sound."""
        room, now = self._forks[step], self.began_at[step]
        moving = Sensor.MOTION, Sensor.MOTION_ELSEWHERE
        news: list[Observation] = [SoundEnded(sound) for sound in room.view.sounds]
        news += [Reading(s, 0.0, entity=entity) for s, entity in self._readings if s in moving]
        while now <= self.began_at[step] + _FORECAST_S:
            if _alerts(room.process(now, news)):
                return now
            now, news = max(room.next_evaluation_at, now + 1), []
        return None


def _alerts(events: Iterable[RoomEvent]) -> bool:
    return any(
        each.type is EventType.ALERT and each.incident and each.incident.kind in COLLAPSE_KINDS
        for each in events
    )
