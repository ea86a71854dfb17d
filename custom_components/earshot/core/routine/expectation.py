"""What to expect of a room's sensors, going by simulation, and which one more would help most."""

from collections.abc import Set

from ..common.observations import Sensor
from ..common.words import Phrase
from .simulated import RESULTS
from .verdicts import Tally

# In the order in which to suggest them, if several are wanted together.
_NAMES = {
    Sensor.LIGHT: Phrase("a light sensor"),
    Sensor.PRESENCE: Phrase("a presence radar"),
    Sensor.MOTION_ELSEWHERE: Phrase("a motion sensor in the hall"),
    Sensor.CO2: Phrase("a CO2 sensor"),
    Sensor.DOOR: Phrase("a door contact"),
    Sensor.MOTION: Phrase("a motion sensor in the room"),
}
_SETS = {frozenset(map(Sensor, names.split())): result for names, result in RESULTS.items()}
_REMEDIES = {
    "fall": Phrase("When a thud raises an alert, press “That was only a noise”."),
    "no_visit": Phrase("Press Away for a trip, or add the person to the room's sensors."),
    "water_running": Phrase("Teach Earshot the fan, or whatever it takes for water."),
}
_NEXT, _LAST = Phrase("{first}, {second}"), Phrase("{first} and {second}")
_RESULT = Phrase(
    "In simulation, Earshot missed {missed}% of collapses and raised about {false} false alerts"
    " a month with {sensors}. A real home will differ."
)


def expectation(sensors: Set[Sensor]) -> Phrase:
    nearest = _nearest(sensors)
    false, missed = _SETS[nearest]
    names = Phrase("a microphone")
    for number, sensor in enumerate((each for each in _NAMES if each in nearest), 1):
        joined = _LAST if number == len(nearest) else _NEXT
        names = joined.fill(first=names, second=_NAMES[sensor])
    said = _RESULT.fill(missed=round(missed), false=round(false), sensors=names)
    if (_NAMES.keys() & sensors) - nearest:
        said = said.then(Phrase("That is the nearest set to yours that was simulated."))
    return said.then(advice) if (advice := best_addition(sensors)) else said


def describe_trial(tally: Tally, sensors: Set[Sensor]) -> Phrase:
    """Return the counts, and what would help."""
    description = tally.in_words
    for kind, remedy in _REMEDIES.items():
        if tally.false_kinds[kind]:
            description = description.then(remedy)
    return description.then(advice) if (advice := best_addition(sensors)) else description


def best_addition(sensors: Set[Sensor]) -> Phrase | None:
    """The first step towards the set that gains most for each sensor that it adds."""
    present = _cost(_nearest(sensors))
    gains = {
        each: (present - _cost(each)) / len(each - sensors)
        for each in _SETS
        if _cost(each) < present
    }
    if not gains:
        return None
    missing = max(gains, key=gains.__getitem__) - sensors
    name = next(name for sensor, name in _NAMES.items() if sensor in missing)
    return Phrase("The one sensor that would help most: {sensor}.", sensor=name)


def _nearest(sensors: Set[Sensor]) -> frozenset[Sensor]:
    return min((each for each in _SETS if each <= sensors), key=_cost)


def _cost(sensors: frozenset[Sensor]) -> float:
    """A false alert a month weighs as much as one collapse missed in a hundred."""
    return sum(_SETS[sensors])
