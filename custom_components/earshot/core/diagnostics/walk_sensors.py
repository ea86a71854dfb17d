"""Say what is wrong with a sensor, from what it reported during a walk test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from ..common.clock import in_words
from ..common.observations import Sensor
from ..common.words import Phrase
from ..features.light import Light

ReadingLog = list[tuple[float, float | None]]
"""A sensor's readings with their times. The first is from before the tester went in."""
_HALL_LAG_S = 15  # the tester may press Next before the hall sensor has reported their passing
_LEAST_RISE_PPM = 20
_UNSEEN = Phrase("It did not see you come in.")
_STAYS_ON = Phrase(
    "It was still on {length} after you set off. It holds for long, or sees beyond the room."
)


class Step(StrEnum):
    ENTER = "enter"
    STILL = "still"
    THUD = "thud"
    LEAVE = "leave"
    FINISH = "finish"


class Result(NamedTuple):
    good: bool
    text: Phrase


@dataclass(frozen=True)
class _Walk:
    began_at: Mapping[Step, float]
    values: list[tuple[float, float]]

    def value_at(self, step: Step) -> float:
        return next(value for at, value in reversed(self.values) if at <= self.began_at[step])

    def edges(self, *, on: bool) -> list[float]:
        changes = pairwise(self.values)
        return [at for (_, was), (at, value) in changes if bool(value) == on != bool(was)]

    def while_inside(self, times: list[float], lag_s: float = 0) -> Phrase | None:
        """How long the tester had been sitting at the first of those times."""
        sat, left = self.began_at[Step.STILL], self.began_at[Step.LEAVE]
        return next((in_words(at - sat) for at in times if sat + lag_s <= at < left), None)


def check(sensor: Sensor, name: str, readings: ReadingLog, began: Mapping[Step, float]) -> Result:
    values = [(at, value) for at, value in readings if value is not None]
    fault: Phrase | None = None
    if len(values) < len(readings):
        fault = Phrase("It was unavailable, or gave a value that cannot be right.")
    elif sensor in _CHECKS:
        fault = _CHECKS[sensor](_Walk(began, values))
    return Result(not fault, Phrase("{room}: {what}", room=name, what=fault or Phrase("It works.")))


def _radar(walk: _Walk) -> Phrase | None:
    if not any(value for _, value in walk.values):
        return _UNSEEN
    if length := walk.while_inside(walk.edges(on=False)):
        return Phrase("The radar lost you after {length}. Aim it at where you sat.", length=length)
    if not walk.value_at(Step.THUD):
        return Phrase("The radar did not see you where you sat.")
    if walk.value_at(Step.FINISH):
        return _STAYS_ON.fill(
            length=in_words(walk.began_at[Step.FINISH] - walk.began_at[Step.LEAVE])
        )
    return None


def _motion(walk: _Walk) -> Phrase | None:
    return None if any(value for _, value in walk.values) else _UNSEEN


def _hall(walk: _Walk) -> Phrase | None:
    if walk.while_inside(walk.edges(on=True), _HALL_LAG_S):
        return Phrase("It was set off while you were inside. It sees into the room, or sees a pet.")
    if any(at >= walk.began_at[Step.LEAVE] for at in walk.edges(on=True)):
        return None
    if walk.value_at(Step.LEAVE):
        return Phrase("It stayed on while you were inside, so it could not show you coming out.")
    return Phrase("It did not see you come out.")


def _door(walk: _Walk) -> Phrase | None:
    if not (walk.edges(on=True) or walk.edges(on=False)):
        return Phrase("It did not notice the door move.")
    if walk.value_at(Step.THUD):
        return Phrase("It read open while you were inside. If you shut the door, it is reversed.")
    return None


def _light(walk: _Walk) -> Phrase | None:
    light, came_on, went_off = Light(), list[float](), list[float]()
    for at, lux in walk.values:
        light, is_switched = light.add(at, lux)
        if is_switched:
            (came_on if light.is_lamp_on else went_off).append(at)
    if length := walk.while_inside(went_off):
        return Phrase("The light is on a timer: it went off after {length}.", length=length)
    if not came_on:
        return Phrase("It did not notice the light come on.")
    if light.is_lamp_on:
        return Phrase("It did not notice the light go off. It is slow, or the light is on a timer.")
    return None


def _co2(walk: _Walk) -> Phrase | None:
    first, *others = (ppm for _, ppm in walk.values)
    if max(others, default=first) - first >= _LEAST_RISE_PPM:
        return None
    return Phrase("CO2 did not rise. It may need longer than this test, or the room is well aired.")


_CHECKS: dict[Sensor, Callable[[_Walk], Phrase | None]] = {
    Sensor.PRESENCE: _radar,
    Sensor.MOTION: _motion,
    Sensor.MOTION_ELSEWHERE: _hall,
    Sensor.DOOR: _door,
    Sensor.LIGHT: _light,
    Sensor.CO2: _co2,
}
