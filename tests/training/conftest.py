import csv
import json
import wave
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from training.__main__ import main

TINY = """
shape: {seconds: 3, mels: 16, window: 1024, hop: 1024, filters: [4, 8, 8], recurrent: 8, layers: 1}
batch: {strong: 4, weak: 2, unlabelled: 2}
scenes: {strong: 40, weak: 10, unlabelled: 10, test: 30}
learning_rate: 0.01
averaging: 0.8
"""


@pytest.fixture(scope="session")
def few_recordings(recordings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    named = json.loads((Path(__file__).parents[1] / "data/training_clips.json").read_text())
    files = {
        f"clips/{s}/{number}.opus" for s, numbers in named.items() for number in numbers.split()
    }
    with (recordings / "clips.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"] in files]
    assert len(rows) == len(files)
    with (folder / "clips.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    for name in ("clips", "rooms"):
        (folder / name).symlink_to(recordings / name)
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    (folder / "tiny.yaml").write_text(f"{TINY}cache: {folder / 'cache'}")
    return "--config", folder / "tiny.yaml"


@pytest.fixture
def train(capsys):
    """Run the command. Return what it printed or, if it must fail, its last line of error."""

    def run(*arguments, fails=False):
        status = main(list(map(str, arguments)))
        out, error = capsys.readouterr()
        assert bool(status) == fails, error
        return error.splitlines()[-1] if fails else out

    return run


@pytest.fixture(scope="session")
def logged():
    def read(run, name="loss"):
        return [each.value for each in EventAccumulator(str(run / "logs")).Reload().Scalars(name)]

    return read


@pytest.fixture(scope="session")
def write_wav():
    def write(path, samples):
        path.parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())

    return write
