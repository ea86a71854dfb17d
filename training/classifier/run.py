"""Fit the occupancy models and the collapse classifier to simulated homes.

What a room learns depends on the visits that it finds, and so on these models. Each round
therefore simulates new homes with the models of the round before.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from earshot_core.common.errors import EarshotError
from earshot_core.detection.model import DetectionModel
from earshot_core.hearing.model import SoundModel
from earshot_core.occupancy.logistic import Logistic
from model_tools.parallel import parallel_map
from model_tools.simulation.diaries import load_diaries
from model_tools.simulation.homes import Home, Plan
from model_tools.simulation.model_file import load_initial_model, round_weights, save, shifted
from model_tools.simulation.takes import HELD_BACK_ROOMS, hear_rooms, save_takes

from .episodes import Episode, split_episodes
from .examples import OccupancyTable, record_classifier, record_occupancy
from .network import train_classifier
from .plans import draw_plans, draw_sensors

_MAX_OCCUPANCY_ROWS = 1_500_000


@dataclass(frozen=True)
class ClassifierRecipe:
    """Fit the collapse classifier to the shipped sound model.

    Args:
        recordings: A directory with a clips.csv, whose `train` clips make the homes' sounds.
        output: The file to write, in the format of core/models/judgement.json.
        diaries: Real visit times for an eighth of the homes, each as for `earshot simulate`.
        takes: Also write the detections in rooms made of `dev` clips, which `simulate` uses.
        room_count: Rooms in which the sound model hears the recordings.
        occupancy_home_counts: The homes of each round that fits the occupancy models.
        home_count: The homes that the classifier is fitted to.
        warm_start: Continue from the shipped classifier, which needs fewer homes.
        learning_rate: Its peak.
        epochs: Of the classifier's training.
        threshold: The log-odds that alerts. Real homes differ from these, and a miss costs more.
        seed: For the homes and the weights.
    """

    recordings: Path
    output: Path
    diaries: list[Path] = field(default_factory=list)
    takes: Path | None = None
    room_count: int = 240
    occupancy_home_counts: list[int] = field(default_factory=lambda: [150, 300])
    home_count: int = 2400
    warm_start: bool = False
    learning_rate: float = 3e-3
    epochs: int = 8
    threshold: float = -0.3
    seed: int = 0

    def __post_init__(self) -> None:
        counts = self.room_count, self.home_count, self.epochs, *self.occupancy_home_counts
        if min(counts) < 1:
            raise EarshotError(f"epochs and every count must be at least 1, got {min(counts)}.")


def run(recipe: ClassifierRecipe) -> None:
    recipe.output.touch()  # so that a wrong path fails before the work
    diaries, sound_model = [d for path in recipe.diaries for d in load_diaries(path)], SoundModel()
    model = replace(load_initial_model(), sound_model=sound_model.checksum)
    rooms = hear_rooms(recipe.recordings, "train", recipe.room_count)
    for index, count in enumerate(recipe.occupancy_home_counts):
        model = fit_occupancy(model, draw_plans(rooms, diaries, count, f"{recipe.seed} {index}"))
    plans = draw_plans(rooms, diaries, recipe.home_count, f"{recipe.seed} classifier")
    episodes, start = (
        collect_episodes(model, plans),
        model.classifier if recipe.warm_start else None,
    )
    classifier = train_classifier(episodes, start, recipe.epochs, recipe.learning_rate, recipe.seed)
    save(shifted(replace(model, classifier=classifier), recipe.threshold), recipe.output)
    if recipe.takes:
        save_takes(recipe.takes, hear_rooms(recipe.recordings, "dev", HELD_BACK_ROOMS), sound_model)
    print(f"Wrote {recipe.output}.")


def fit_occupancy(model: DetectionModel, plans: Sequence[Plan]) -> DetectionModel:
    tables = parallel_map(partial(_collect_tables, model), plans)
    arrival, stay = map(_fit_logistic, zip(*tables, strict=True))
    return replace(model, occupancy=replace(model.occupancy, arrival=arrival, stay=stay))


def collect_episodes(model: DetectionModel, plans: Sequence[Plan]) -> list[Episode]:
    by_home = parallel_map(partial(_collect_episodes, model), plans)
    return [episode for episodes in by_home for episode in episodes]


def _collect_tables(model: DetectionModel, plan: Plan) -> list[OccupancyTable | None]:
    return record_occupancy(Home(plan), draw_sensors(plan), model)


def _collect_episodes(model: DetectionModel, plan: Plan) -> list[Episode]:
    return list(split_episodes(record_classifier(Home(plan), draw_sensors(plan), model)))


def _fit_logistic(tables: Iterable[OccupancyTable | None]) -> Logistic:
    if not (filled := [table for table in tables if table]):
        raise EarshotError("The simulated homes had no visit. Raise occupancy_home_counts.")
    names, *columns = zip(*filled, strict=True)
    rows, is_inside, weights = (np.concatenate(part)[:_MAX_OCCUPANCY_ROWS] for part in columns)
    initial = Logistic(0, dict.fromkeys(names[0], 0))
    return round_weights(initial.fit(rows.astype(float), is_inside, weights, l2_penalty=30))
