"""How homes differ. Each trait is drawn widely, since a model fitted to one bathroom learns it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from math import exp, log
from random import Random


class Quirk(StrEnum):
    """A perturbation that only some homes have."""

    REGULAR = "regular"
    """She does nearly the same every time, and is seldom quiet for long."""
    RADIO = "radio"
    FAN = "fan"
    MISHEARD_SHOWER = "misheard_shower"
    """The sound model misclassifies this home's shower as brief sounds of other labels."""
    TELEVISION = "television"
    PET = "pet"
    NOISY_NEIGHBOURS = "noisy_neighbours"
    BABY = "baby"
    BATHS = "baths"
    TALKS_ALONE = "talks_alone"
    LONG_VISITS = "long_visits"
    DAYLIGHT = "daylight"
    LAMP_TIMER = "lamp_timer"
    LIGHT_ONLY_ON_MOTION = "light_only_on_motion"
    LIGHT_65534 = "light_65534"
    SLOW_CO2 = "slow_co2"
    WILD_CO2 = "wild_co2"
    RADAR_FLICKERS = "radar_flickers"
    RADAR_STICKS = "radar_sticks"
    RADAR_GHOSTS = "radar_ghosts"
    RADAR_AS_MOTION = "radar_as_motion"
    DOOR_RESTS_SHUT = "door_rests_shut"
    DRIPPING_TAP = "dripping_tap"
    WASHING_MACHINE = "washing_machine"
    SENSOR_OUTAGES = "sensor_outages"
    LAMP_ON_A_SCHEDULE = "lamp_on_a_schedule"
    SPURIOUS_HALL = "spurious_hall"
    """The hall sensor fires by itself every few minutes."""
    SPURIOUS_MOTION = "spurious_motion"
    """So does the room's motion sensor."""


_SPURIOUS_PULSES = (Quirk.SPURIOUS_HALL, Quirk.SPURIOUS_MOTION)
HELD_BACK = frozenset(
    {
        Quirk.DRIPPING_TAP,
        Quirk.WASHING_MACHINE,
        Quirk.SENSOR_OUTAGES,
        Quirk.LAMP_ON_A_SCHEDULE,
    }
)
"""Excluded from the training homes."""
_DEFAULT_PROBABILITY = 0.3
_PROBABILITIES = {
    Quirk.REGULAR: 0.15,
    Quirk.FAN: 0.5,
    Quirk.MISHEARD_SHOWER: 0.2,
    Quirk.TELEVISION: 0.12,
    Quirk.BABY: 0.1,
    Quirk.BATHS: 0.2,
    Quirk.DAYLIGHT: 0.4,
    Quirk.LIGHT_ONLY_ON_MOTION: 0.12,
    Quirk.LIGHT_65534: 0.1,
    Quirk.RADAR_AS_MOTION: 0.06,
    Quirk.SLOW_CO2: 0.5,
    **dict.fromkeys([*HELD_BACK, *_SPURIOUS_PULSES], 0.2),
}


def draw_log_uniform(rng: Random, minimum: float, maximum: float) -> float:
    """Draw from the log-uniform distribution."""
    return exp(rng.uniform(log(minimum), log(maximum)))


@dataclass(frozen=True)
class Habits:
    """Each probability is for one visit."""

    fidget_s: float
    """The median time between the sounds that she makes when busy."""
    fidget_spread: float
    sits_silent: float
    flushes: float
    washes: float
    uses_lid: float
    drops_something: float
    uses_dryer: float
    steps_heard: float
    shuts_door: float
    uses_light: float
    forgets_light: float
    slips_out: float
    """She leaves without a sound, and without touching the door or the light."""
    plays_radio: float
    cistern_s: float
    fan_overrun_s: float
    strays_an_hour: float

    @classmethod
    def draw(cls, rng: Random, quirks: frozenset[Quirk]) -> "Habits":
        habits = cls(
            fidget_s=draw_log_uniform(rng, 15, 200),
            fidget_spread=rng.uniform(0.5, 1.3),
            sits_silent=rng.choice([rng.uniform(0, 0.1), rng.uniform(0, 0.5), rng.uniform(0.3, 1)]),
            flushes=rng.uniform(0.65, 1),
            washes=rng.uniform(0.4, 1),
            uses_lid=rng.choice([0, rng.random()]),
            drops_something=draw_log_uniform(rng, 0.005, 0.1),
            uses_dryer=rng.choice([0, rng.uniform(0, 0.5)]),
            steps_heard=rng.choice([1, rng.uniform(0.3, 1)]),
            shuts_door=rng.choice([rng.uniform(0, 0.2), rng.random(), rng.uniform(0.8, 1)]),
            uses_light=rng.choice([1, rng.uniform(0.85, 1), rng.uniform(0.6, 1)]),
            forgets_light=draw_log_uniform(rng, 0.01, 0.3),
            slips_out=draw_log_uniform(rng, 0.025, 0.15),
            plays_radio=draw_log_uniform(rng, 0.03, 0.5) if Quirk.RADIO in quirks else 0,
            cistern_s=rng.choice([0, rng.uniform(15, 90)]),
            fan_overrun_s=rng.choice([0, rng.uniform(120, 1200)]),
            strays_an_hour=draw_log_uniform(rng, 1, 6)
            if Quirk.NOISY_NEIGHBOURS in quirks
            else draw_log_uniform(rng, 0.05, 1.5),
        )
        if Quirk.REGULAR not in quirks:
            return habits
        return replace(
            habits,
            fidget_s=draw_log_uniform(rng, 25, 70),
            fidget_spread=rng.uniform(0.1, 1),
            sits_silent=rng.choice([0, 0.03, 0.15]),
            flushes=rng.choice([1, 1, 0.7]),
            washes=rng.choice([1, 1, 0.7]),
            steps_heard=rng.choice([1, 1, 0.67]),
            shuts_door=rng.choice([1, 0.85]),
            uses_light=rng.choice([1, 1, 0.92]),
            forgets_light=draw_log_uniform(rng, 0.005, 0.1),
            cistern_s=rng.choice([0, habits.cistern_s]),
        )


def draw_quirks(rng: Random, *, held_back: bool) -> frozenset[Quirk]:
    # Forked without advancing `rng`, so that these draws do not shift the caller's later ones.
    pulse_rng = Random(str(rng.getstate()))
    drawn = set()
    for perturbation in Quirk:
        source = pulse_rng if perturbation in _SPURIOUS_PULSES else rng
        if source.random() < _PROBABILITIES.get(perturbation, _DEFAULT_PROBABILITY):
            drawn.add(perturbation)
    return frozenset(drawn if held_back else drawn - HELD_BACK)
