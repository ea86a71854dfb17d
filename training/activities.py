"""Choose the activity recogniser's emphasis by leaving out whole homes, beside a random forest."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from earshot_core.common.errors import EarshotError
from earshot_core.routine.recogniser import Emphasis
from model_tools.activities.diary import read_diary
from model_tools.activities.models import Model, Task, earshot
from model_tools.table import markdown

# The first of each gives a recogniser that sees each episode alone.
_TRIED = {
    "events": (1.0, 0.6),
    "order": (0.0, 0.2, 0.4),
    "before": (0.0, 0.4),
    "gap": (0.0, 0.07),
    "relevance": (0.0, 0.25, 0.5),
}
_LATEST = 450
_HEADER = ["Home", "Each episode alone", "Chosen on the other homes", "Forest"]


@dataclass(frozen=True)
class Choice:
    """Choose what the activity recogniser goes by, and measure it on homes that had no say.

    Args:
        homes: A folder of NAME.activities.csv and NAME.sensors.csv. Residents NAME1 and NAME2
            may share NAME's sensors, and are then left out together.
    """

    homes: Path


def run(chosen: Choice) -> None:
    names, houses, tasks = zip(*_homes(chosen.homes), strict=True)
    tried = [Emphasis(**dict(zip(_TRIED, each, strict=True))) for each in product(*_TRIED.values())]
    scores = np.array(  # [emphasis, home, measure]
        [[_thirds(task, partial(earshot, emphasis=e)) for task in tasks] for e in tqdm(tried)]
    )
    results = []
    for index, task in enumerate(tasks):
        others = [house != houses[index] for house in houses]
        best = scores[:, others, 0].mean(1).argmax()
        results.append([scores[0, index], scores[best, index], _thirds(task, _forest)])
    rows = [*zip(names, results, strict=True), ("Mean", np.mean(results, 0))]
    cells = [[name, *(f"{100 * a:.1f}, {100 * b:.1f}" for a, b in row)] for name, row in rows]
    print(markdown(_HEADER, cells))
    print(f"\nOn all of them, the best is {tried[scores[:, :, 0].mean(1).argmax()]}.")


def _homes(folder: Path) -> list[tuple[str, Path, Task]]:
    homes = []
    for path in sorted(folder.glob("*.activities.csv")):
        name = path.name.removesuffix(".activities.csv")
        found = [p for n in (name, name[:-1]) for p in sorted(folder.glob(f"{n}.sensors.csv*"))]
        if not found:
            raise EarshotError(f"{path} has no {name}.sensors.csv beside it.")
        homes.append((name, found[0], Task(read_diary(path, found[0]))))
    if len({house for _, house, _ in homes}) < 2:
        raise EarshotError(f"{folder} needs two homes, each with a NAME.activities.csv.")
    return homes


def _thirds(task: Task, model: Model) -> tuple[float, float]:
    """Each third in time is named from the other two. Give their mean accuracy, and the last's."""
    latest = np.arange(len(task.truth))[-_LATEST:]
    right = [
        float(np.mean(model(task, np.setdiff1d(latest, asked), asked, True) == task.truth[asked]))
        for asked in np.array_split(latest, 3)
    ]
    return float(np.mean(right)), right[-1]


def _forest(
    task: Task, known: NDArray[np.int_], asked: NDArray[np.int_], live: bool
) -> NDArray[np.int_]:
    """On each sensor's share of the events, their number, the length and the hour."""
    from sklearn.ensemble import RandomForestClassifier  # noqa: PLC0415 - takes a second

    sensors = sorted({name for each in task.episodes for name in each.events})
    events = np.array([[each.events.get(name, 0) for name in sensors] for each in task.episodes])
    timing = [(each.seconds, each.hour) for each in task.episodes]
    rows = np.column_stack([events / task.counts.clip(1)[:, None], task.counts, timing])
    forest = RandomForestClassifier(random_state=0).fit(rows[known], task.truth[known])
    return np.asarray(forest.predict(rows[asked]))
