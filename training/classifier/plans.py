"""Draw the simulated homes that the models are fitted to."""

from collections.abc import Sequence
from random import Random

from earshot_core.common.observations import Sensor
from model_tools.simulation.diaries import Diary
from model_tools.simulation.homes import Plan
from model_tools.simulation.takes import CLEAR_EVERY, Takes
from model_tools.simulation.traits import Quirk, draw_quirks

from .label_noise import add_label_noise

_COMMON_KITS = (
    {Sensor.LIGHT, Sensor.PRESENCE, Sensor.MOTION_ELSEWHERE},
    {Sensor.LIGHT, Sensor.CO2},
    {Sensor.LIGHT, Sensor.MOTION, Sensor.DOOR},
)
_SENSOR_PROBABILITIES = {
    Sensor.LIGHT: 0.7,
    Sensor.CO2: 0.3,
    Sensor.HUMIDITY: 0.1,
    Sensor.DOOR: 0.3,
    Sensor.MOTION: 0.3,
    Sensor.PRESENCE: 0.3,
    Sensor.MOTION_ELSEWHERE: 0.3,
}
# Independent perturbations would almost never give a home in which everything works.
_CLEAN_FRACTION, _CLEAN_PERTURBATION_FRACTION = 0.25, 0.3
_LABEL_NOISE_FRACTION = 0.6


def draw_plans(
    rooms: Sequence[Takes], diaries: Sequence[Diary], count: int, seed: str
) -> list[Plan]:
    """Many are short, so that a room's first days count, and some long enough to have adapted."""
    rng, plans = Random(seed), []
    for index in range(count):
        takes, perturbations = rng.choice(rooms), draw_quirks(rng, held_back=False)
        if is_clean := rng.random() < _CLEAN_FRACTION:
            takes = rng.choice(rooms[::CLEAR_EVERY])
            kept = (p for p in sorted(perturbations) if rng.random() < _CLEAN_PERTURBATION_FRACTION)
            lamp = rng.choice([(), (), [Quirk.LAMP_TIMER]])
            perturbations = frozenset({*kept, Quirk.REGULAR, *lamp})
        elif rng.random() < _LABEL_NOISE_FRACTION:
            takes = add_label_noise(takes, rng)
        plan = Plan(
            f"{seed} {index}",
            takes,
            perturbations,
            collapse_share=rng.uniform(0.04, 0.3),
            days=rng.choice([2, 3, 5, 8, 14, 24]),
            diary=rng.choice(diaries) if diaries and rng.random() < 0.12 else None,
            scrambled_scores=rng.random() < (0.7 if is_clean else 0.15),
            plain_log=rng.random() < (0.6 if is_clean else 0.2),
        )
        plans.append(plan)
    return plans


def draw_sensors(plan: Plan) -> frozenset[Sensor]:
    rng = Random(plan.seed + " sensors")
    drawn = {sensor for sensor, chance in _SENSOR_PROBABILITIES.items() if rng.random() < chance}
    return frozenset(rng.choice(_COMMON_KITS) if rng.random() < 0.5 else drawn)
