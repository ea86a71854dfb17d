"""`scripts/train classifier`."""

import json

import numpy as np
import pytest
import torch

from earshot_core.detection.model import DetectionModel
from model_tools.cli import main
from model_tools.simulation.takes import load_takes
from model_tools.simulation.traits import HELD_BACK, Quirk
from training.classifier.episodes import Episode
from training.classifier.network import Ensemble, compute_loss
from training.classifier.plans import draw_plans


def test_held_back_perturbations_are_excluded_from_fitting():
    fitted = set().union(*(plan.quirks for plan in draw_plans(load_takes()[0], [], 300, "")))
    assert set(Quirk) - fitted == HELD_BACK


def test_exported_network_gives_the_mean_of_the_members():
    ensemble, inputs = Ensemble.create_random(7), torch.randn(1, 7)
    for bias in ensemble.biases:
        torch.nn.init.normal_(bias)
    expected = ensemble(inputs).mean().item()
    assert ensemble.export().get_log_odds(inputs[0].numpy()) == pytest.approx(expected, abs=1e-5)
    assert Ensemble.from_classifier(ensemble.export())(inputs).item() == pytest.approx(
        expected, abs=1e-5
    )


def test_loss_depends_on_the_maximum_before_each_deadline():
    batch = [
        Episode(np.zeros((2, 1)), False, [(2, 3.0)]),
        Episode(np.zeros((3, 1)), True, [(2, 1)]),
    ]

    def get_loss(*log_odds):
        return compute_loss(torch.tensor([log_odds], dtype=torch.float32), batch).item()

    assert get_loss(-20, -20, -20, 20, 20) == pytest.approx(0, abs=1e-3)
    assert get_loss(-20, 10, -20, 20, 20) == pytest.approx(3 * 10 / 2, abs=1e-3)
    assert get_loss(-20, -20, -10, -10, 20) == pytest.approx(10 / 2, abs=1e-3)


def test_small_fit_writes_a_model_that_detects_calls(train, recordings, homes, tmp_path, capsys):
    command = "classifier", "--recordings", recordings, "--output", (path := tmp_path / "new.json")
    assert "at least 1, got 0" in train(*command, "--home_count", 0, fails=True)
    sizes = "--room_count", 2, "--occupancy_home_counts", "[6]", "--home_count", 20, "--epochs", 16
    train(*command, "--diaries", f"[{homes / 'kasteren_B.visits.csv'}]", *sizes)
    weights = DetectionModel.load(path).occupancy.stay.weights
    assert weights["just_heard"] > 0 > weights["sounds_of_leaving"]
    main(["simulate", "--json", "--setup=light", "--homes=1", "--days=14", f"--judgement={path}"])
    result = json.loads(capsys.readouterr().out.splitlines()[0])
    assert result["help"] < 5
    assert result["missed"] < 50
