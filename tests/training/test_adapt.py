"""From a user's folder to their own model, with no other recordings."""

import numpy as np
import pytest
import torch

from earshot_core.common.sounds import Sound
from earshot_core.hearing.model import SHIPPED_MODEL, SoundModel
from earshot_core.hearing.scorer import Scorer
from model_tools.scenes import acoustics, visit
from model_tools.scenes.clips import load_sounds
from model_tools.scenes.synthesis import SYNTHESISERS, overlay
from model_tools.verdicts import Tally, as_recorded
from training.adapt import run as adapt
from training.adapt.correction import SAFETY, Correction
from training.adapt.graft import graft
from training.adapt.memory import SHIPPED_MEMORY, Memory


def walking_frame(rng):
    """A squeak and a rattle at each pace."""
    time = acoustics.timeline(0.3)
    squeak = np.sin(2 * np.pi * (rng.uniform(1700, 1900) - 900 * time) * time) * np.hanning(4800)
    pace = squeak + 0.4 * acoustics.noise(rng, 0.3, 3000, 5000) * (time * 30 % 1 < 0.3)
    return overlay((n * rng.uniform(0.8, 0.9), acoustics.floats(pace)) for n in range(3))


@pytest.fixture
def folder(tmp_path, write_wav, monkeypatch):
    for name, few in ("_REHEARSED", 1), ("_CHECKED", 1), ("_MOST_TAKES", 3):
        monkeypatch.setattr(adapt, name, few)

    def make(name, sound, count):
        rng = np.random.default_rng(count)
        for index in range(count):
            samples = visit.in_a_bathroom([sound(rng)], rng)
            write_wav(tmp_path / name / f"{index}.wav", samples)
        return (tmp_path / name).parent

    return make


def test_it_learns_a_sound_of_the_users_own_and_keeps_the_rest(train, folder, tmp_path):
    own, output = folder("own/Walking frame", walking_frame, 10), tmp_path / "new/own.onnx"
    renamed = {"walking_frame": "footsteps"}
    printed = train(
        "adapt", own, "--map", "walking_frame=footsteps", "--output", output, "--steps", 300
    )
    assert "Learned from 8 files" in printed
    assert "on 2 held-back files" in printed
    assert list(output.parent.iterdir()) == [output]
    models = SoundModel(), SoundModel(output, "numpy")
    fresh = load_sounds(folder("fresh/walking_frame", walking_frame, 8), None, renamed)
    before, after = (Tally(list(as_recorded(model, fresh))) for model in models)
    assert before.hits["footsteps"] <= 2
    assert after.hits["footsteps"] >= 7
    rng = np.random.default_rng(0)
    others = visit.in_a_bathroom([make(rng) for make in SYNTHESISERS.values()], rng)
    old, new = (Scorer(model).feed(others) for model in models)
    assert np.mean((old.scores > 0.36) != (new.scores > 0.36)) < 0.002
    # A room's lessons carry over.
    np.testing.assert_allclose(new.embeddings, old.embeddings, atol=1e-3)
    assert np.array_equal(models[1].translations[models[0].checksum], np.eye(96))
    assert "not the memory of the model" in train("adapt", own, "--start", output, fails=True)


def test_it_writes_nothing_if_a_safety_sound_got_worse(train, folder, tmp_path):
    """Flushes that were put among the falls by mistake, and held-back ones that were not."""
    own = folder("own/flushes", SYNTHESISERS[Sound.TOILET_FLUSH], 10)
    rows = [f"flushes/{n}.wav,{'fall,train' if n < 7 else 'toilet_flush,dev'}" for n in range(10)]
    (own / "clips.csv").write_text("\n".join(["file,label,split", *rows]))
    (output := tmp_path / "own.onnx").write_text("an earlier one")
    error = train("adapt", own, "--output", output, "--steps", 300, fails=True)
    assert "No model was written, as it got worse at fall in the held-back files" in error
    assert output.read_text() == "an earlier one"


def test_no_correction_can_lower_a_safety_sound(tmp_path):
    torch.manual_seed(0)
    shipped = SoundModel()
    wild = Correction(torch.randn(64, 96), shipped.labels, torch.ones(len(shipped.labels)) > 0)
    torch.nn.init.normal_(wild.votes.weight, std=5)
    wild.keep_in_bounds()
    graft(SHIPPED_MODEL, wild, "wild", tmp_path / "wild.onnx")
    rng = np.random.default_rng(0)
    audio = visit.in_a_bathroom([make(rng) for make in SYNTHESISERS.values()], rng)
    old, new = (Scorer(m).feed(audio) for m in (shipped, SoundModel(tmp_path / "wild.onnx")))
    lowered = (new.scores < old.scores * 0.99 - 1e-6).any(0)
    assert not lowered[[shipped.labels.index(sound) for sound in SAFETY]].any()
    assert lowered.any()
    np.testing.assert_allclose(new.fire_alarm, old.fire_alarm, atol=1e-6)


def test_the_shipped_memory_is_of_the_shipped_model():
    """If this fails, run `scripts/train memory`."""
    _, margins = Memory.load(SHIPPED_MEMORY, SoundModel()).recall(100_000)
    assert (margins > 0).any(0).all()


def test_another_model_can_be_given_a_memory(train, few_recordings, tmp_path):
    train("memory", "--recordings", few_recordings, "--output", path := tmp_path / "memory")
    embeddings, _ = Memory.load(path, SoundModel()).recall(10_000)
    assert embeddings.std() == pytest.approx(1, abs=0.4)


def test_mistakes_are_named_before_any_work(train, folder, monkeypatch):
    own = folder("own/door", SYNTHESISERS[Sound.DOOR], 1)
    assert "no recordings to hold back" in train("adapt", own, fails=True)
    assert "not the model to start" in train("adapt", own, "--output", SHIPPED_MODEL, fails=True)
    (bad := own / "door/1.wav").write_text("not audio")
    assert "1.wav: It is not audio" in train("adapt", own, fails=True)
    assert "is not a file from" in train("adapt", own, "--memory", bad, fails=True)
    monkeypatch.setattr(adapt, "_MOST_HOURS", 0.0001)
    assert "hours of recordings" in train("adapt", own, fails=True)
    rows = "door/0.wav,door,train,evaluation-only\ndoor/1.wav,door,dev,open"
    (own / "clips.csv").write_text(f"file,label,split,terms\n{rows}")
    assert "no recordings to learn from" in train("adapt", own, fails=True)
