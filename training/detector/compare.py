"""Train the paper's eight methods, and supervised learning alone, from several seeds."""

import json
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, fields, replace
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import Any

import numpy as np
import torch

from earshot_core.common.errors import EarshotError
from earshot_core.common.sounds import Sound
from model_tools.scenes.clips import load_clips

from ..fit import claim
from .data import Clips, load_data, prepare
from .recipe import Mixing, Objective, Recipe
from .report import report
from .run import assess, train
from .sources import TEST, scenes

METHODS: dict[str, tuple[Objective, Mixing]] = {
    "Supervised": ("supervised", "none"),
    "MT": ("mean_teacher", "none"),
    "CMT": ("confident", "none"),
    "Two thresholds, unbalanced": ("two_thresholds", "none"),
    "Two thresholds, balanced": ("balanced", "none"),
    "MT + MixStyle": ("mean_teacher", "frequency"),
    "MT + CNN MixStyle": ("mean_teacher", "weighted"),
    "CMT + MixStyle": ("confident", "frequency"),
    "Balanced two thresholds + MixStyle": ("balanced", "frequency"),
}
_FANS_BELOW_DB = {"quiet": np.inf, "fan": 0.0}


@dataclass(frozen=True)
class Comparison(Recipe):
    """Train a detector in nine ways, and compare them.

    Args:
        seeds: Runs of each method.
        jobs: Runs at a time.
    """

    seeds: int = 3
    jobs: int = 1


def compare(comparison: Comparison) -> None:
    """Runs that are already finished are not repeated."""
    recipe = Recipe(**{each.name: getattr(comparison, each.name) for each in fields(Recipe)})
    seeds, jobs = comparison.seeds, comparison.jobs
    if recipe.schedule.devices * recipe.schedule.machines > 1 or min(seeds, jobs) < 1:
        raise EarshotError("A comparison needs a seed and a job, and gives each run one device.")
    footsteps = _footsteps(recipe, load_data(recipe).classes)
    folder, first = recipe.schedule.run, recipe.schedule.seed
    threads = (max(1, torch.get_num_threads() // jobs),)
    runs: dict[str, list[Any]] = {name: [] for name in METHODS}
    with ProcessPoolExecutor(jobs, get_context("spawn"), _start_worker, threads) as pool:
        for seed in range(first, first + seeds):
            for name, (objective, mixstyle) in METHODS.items():
                run = folder / f"{objective}-{mixstyle}-{seed}"
                schedule = replace(recipe.schedule, run=run, seed=seed)
                method = replace(recipe, objective=objective, mixstyle=mixstyle, schedule=schedule)
                runs[name].append(pool.submit(_results, method, footsteps))
        try:
            text = report({name: [each.result() for each in runs[name]] for name in runs})
        finally:
            pool.shutdown(cancel_futures=True)
    (folder / "comparison.md").write_text(text)
    print(text)


def _start_worker(threads: int) -> None:
    torch.set_num_threads(threads)

    def end_with_parent() -> None:  # or it would train on, and write into the next comparison
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()


def _footsteps(recipe: Recipe, classes: list[str]) -> dict[str, Clips]:
    """The paper's motivating case: the very same scenes, without a fan and with one as loud."""
    if not (recipe.recordings and recipe.scenes.test and Sound.FOOTSTEPS in classes):
        return {}
    dev = load_clips(recipe.recordings, "dev")
    clips = [c for c in dev if c.label == Sound.FOOTSTEPS or c.label not in classes]
    count = max(10, recipe.scenes.test // 3)
    return {
        name: Clips((prepare(scenes(recipe, TEST, clips, count, below_db), recipe, classes),))
        for name, below_db in _FANS_BELOW_DB.items()
        if any(clip.label == Sound.FOOTSTEPS for clip in clips)
    }


def _results(recipe: Recipe, footsteps: dict[str, Clips]) -> dict[str, Any]:
    path = recipe.schedule.run / f"results-{recipe.schedule.steps}.json"
    claim(recipe.schedule.run, recipe, recipe.label_files)
    if not path.exists():
        trained = train(recipe)
        assert trained
        network, data = trained
        measures = assess(network, data, data.test)
        steps = {
            name: assess(network, data, clips, Sound.FOOTSTEPS).overall["mpauc"]
            for name, clips in footsteps.items()
        }
        path.write_text(json.dumps(measures.overall | steps | {"classes": measures.classes}))
    results: dict[str, Any] = json.loads(path.read_text())
    return results
