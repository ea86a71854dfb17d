import json
import wave

import numpy as np
import pytest

from model_tools.cli import main
from model_tools.scenes import acoustics, visit


@pytest.fixture
def earshot(capsys):
    """Run the command. Return its JSON lines or, if it must fail, its one line of error."""

    def run(*arguments, fails=False):
        status = main([*map(str, arguments), "--json"])
        out, error = capsys.readouterr()
        assert (status != 0, len(error.splitlines())) == (fails, fails), error
        return error if fails else [json.loads(line) for line in out.splitlines()]

    return run


@pytest.fixture(scope="session")
def wav(tmp_path_factory):
    def write(*channels, rate=16000):
        path = tmp_path_factory.mktemp("audio") / "sound: 1.wav"
        with wave.open(str(path), "wb") as file:
            file.setparams((len(channels), 2, rate, 0, "NONE", ""))
            file.writeframes((np.stack(channels, 1).clip(-1, 1) * 32767).astype("<i2").tobytes())
        return path

    return write


@pytest.fixture(scope="session")
def fall_scene():
    rng = np.random.default_rng(3)
    audio = visit.in_a_bathroom(visit.synthesised(visit.ENDS_IN_A_FALL, rng), rng)
    return audio + acoustics.room_tone(rng, len(audio) / 16000, -62)
