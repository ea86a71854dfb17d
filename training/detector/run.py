"""Train a detector, measure it and export it."""

import json
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import Tensor

from model_tools.annotations import FrameScores
from model_tools.metrics import Measures, measure

from ..fit import claim, fit
from ..onnx_export import TOLERANCE, save, trace
from .data import FRAME_S, Clips, Data, load_data
from .learner import DetectorLearner
from .network import Crnn
from .objectives import median_filter
from .recipe import Recipe

FORMAT = 1
METADATA_KEY = "earshot_detector"
_CLIPS_AT_ONCE = 32


def run(recipe: Recipe) -> None:
    if trained := train(recipe):
        network, data = trained
        folder, results = recipe.schedule.run, {}
        export(network, recipe, data, folder / "detector.onnx")
        for name, clips in data.tests.items():
            measures = assess(network, data, clips)
            measures.plot(folder / f"psd_roc-{name}.svg")
            results[name] = measures.overall | {"classes": measures.classes}
            print(f"On {name}:", measures.table(), sep="\n")
        (folder / "results.json").write_text(json.dumps(results, indent=2))
        print(f"The results and detector.onnx are in {folder}.")


def train(recipe: Recipe) -> tuple[Crnn, Data] | None:
    """Give the averaged network, even of supervised training, so that no method gains by that."""
    claim(recipe.schedule.run, recipe, recipe.label_files)
    data = load_data(recipe)
    learner = DetectorLearner(recipe, data)
    if not fit(learner):
        return None
    return learner.teacher.to(learner.trainer.strategy.root_device), data


@torch.no_grad()
def assess(network: Crnn, data: Data, clips: Clips, only: str | None = None) -> Measures:
    """A masked class scores nothing in its clip, and so cannot be a false positive there."""
    frames = (
        each
        for *inputs, known in _inputs(clips, network.classify.weight.device)
        for each in median_filter(network(*inputs)[0], data.median_widths).mul(known).cpu()
    )
    scores, truth, durations = {}, {}, {}
    for index, (values, (seconds, events)) in enumerate(zip(frames, clips.truth, strict=True)):
        name, count = str(index), min(len(values), max(1, round(seconds / FRAME_S)))
        edges = np.append(np.arange(count) * FRAME_S, seconds)
        scores[name] = FrameScores(edges, values[:count].double().numpy())
        truth[name] = [event for event in events if only in (None, event.label)]
        durations[name] = seconds
    return measure(data.classes, scores, truth, durations)


def _inputs(clips: Clips, device: torch.device) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    for part in clips.parts:
        for first in range(0, len(part), _CLIPS_AT_ONCE):
            log_mel, embeddings, known = (
                torch.tensor(part[name][first : first + _CLIPS_AT_ONCE], device=device).float()
                for name in ("log_mel", "embeddings", "known")
            )
            yield log_mel, embeddings, known[:, None]


@torch.no_grad()
def export(network: Crnn, recipe: Recipe, data: Data, path: Path) -> None:
    """Write it for one clip at a time. Raise unless onnxruntime agrees with PyTorch."""
    network = deepcopy(network).cpu()
    log_mel, embeddings, _ = (each[:1] for each in next(_inputs(data.test, torch.device("cpu"))))
    inputs = {"log_mel": log_mel, "embeddings": embeddings}
    about = {
        "format": FORMAT,
        "classes": data.classes,
        "front_end": asdict(recipe.shape.front_end),
        "median_frames": data.median_widths,
    }
    model = trace(network, (log_mel, embeddings), list(inputs), ["frames", "clips"])
    save(model, METADATA_KEY, about, path)
    session = onnxruntime.InferenceSession(path)
    feed = {each.name: inputs[each.name].numpy() for each in session.get_inputs()}
    for got, expected in zip(session.run(None, feed), network(log_mel, embeddings), strict=True):
        np.testing.assert_allclose(got, expected, atol=TOLERANCE)
