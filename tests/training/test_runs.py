"""Short real runs, through the command."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from earshot_core.common.sounds import Sound
from earshot_core.hearing.model import SHIPPED_MODEL, SoundModel
from earshot_core.hearing.scorer import Scorer
from model_tools.scenes.clips import load_sounds
from model_tools.scenes.synthesis import SYNTHESISERS
from training.detector.compare import METHODS
from training.detector.learner import DetectorLearner
from training.detector.report import report
from training.speech import voices


def weights(run):
    return torch.load(run / "last.ckpt")["state_dict"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory, write_wav):
    root, rng = tmp_path_factory.mktemp("folders"), np.random.default_rng(0)
    for name, sound in ("Toilet flush", Sound.TOILET_FLUSH), ("doorbell", Sound.ALARM):
        for index in range(4):
            write_wav(root / name / f"{index}.WAV", 0.1 * SYNTHESISERS[sound](rng))
    return root


def test_a_detector_learns_and_then_teaches_a_model(
    train, tiny, few_recordings, yamnet, logged, tmp_path
):
    teacher, student = tmp_path / "teacher", tmp_path / "student"
    data = "--recordings", few_recordings
    steps = "--schedule.steps"
    printed = train(
        "detector", *tiny, *data, "--encoder", yamnet, "--schedule.run", teacher, steps, 60
    )
    assert "Overall" in printed
    assert np.mean(logged(teacher)[-10:]) < 0.8 * np.mean(logged(teacher)[:10])
    assert 0 < json.loads((teacher / "results.json").read_text())["scenes"]["mpauc"] <= 1
    assert "PSDS2" in (teacher / "psd_roc-scenes.svg").read_text()

    model = "model", *data, "--teacher", teacher, "--schedule.run", student, "--cache", tmp_path
    model += "--yamnet", yamnet.with_name("yamnet.tflite"), "--teacher_model", SHIPPED_MODEL
    assert "non-commercial" in train(*model, "--terms", "[open]", fails=True)
    model += "--segment_count", 8, "--batch_size", 3, "--hard_negative_fraction", 0.4
    printed = train(*model, "--version", "trial", steps, 30, "--allow_regression", True)
    assert "Worse than the baseline at" in printed
    labels = logged(student, "loss/labels")
    assert np.mean(labels[-10:]) < 0.85 * np.mean(labels[:10])
    parts = "detector", "features", "embeddings", "soft_targets"
    assert min(max(logged(student, f"loss/{part}")) for part in parts) > 0
    assert weights(student)["priorities"].std() > 0
    assert str(tmp_path.home()).encode() + b"/" not in (student / "sounds.onnx").read_bytes()
    audio = 0.05 * SYNTHESISERS[Sound.TOILET_FLUSH](np.random.default_rng(0))
    exact = SoundModel(student / "sounds.onnx")
    assert (exact.version, exact.embedding_size > 0) == ("trial", True)
    assert exact.translations.keys() == {SoundModel().checksum, *SoundModel().translations}
    for runtime in "numpy", "onnxruntime":
        rough = Scorer(SoundModel(student / "sounds-int8.onnx", runtime)).feed(audio).scores
        np.testing.assert_allclose(rough, Scorer(exact).feed(audio).scores, atol=0.05)


def test_an_interrupted_run_ends_as_one_that_was_not(train, tiny, folders, tmp_path, monkeypatch):
    command = "detector", *tiny, "--recordings", folders, "--mixstyle", "weighted"
    command += "--schedule.steps", 12, "--schedule.save_every", 5, "--schedule.run"
    assert "doorbell" in train(*command, tmp_path / "whole")
    losses, steps = DetectorLearner.losses, []

    def failing(learner, batch):
        steps.append(learner.global_step)
        if len(steps) == 8:
            raise OSError(0, "the power failed")
        return losses(learner, batch)

    monkeypatch.setattr(DetectorLearner, "losses", failing)
    train(*command, tmp_path / "cut", fails=True)
    assert "another mixup" in train(*command, tmp_path / "cut", "--mixup", 0, fails=True)
    train(*command, tmp_path / "cut")
    assert steps == [*range(8), *range(5, 12)]
    torch.testing.assert_close(
        weights(tmp_path / "cut"), weights(tmp_path / "whole"), rtol=0, atol=0
    )


def test_the_teacher_is_a_running_average_of_the_student(train, tiny, folders, tmp_path):
    command = "detector", *tiny, "--recordings", folders, "--schedule.run", tmp_path
    train(*command, "--schedule.steps", 10)
    before = weights(tmp_path)["teacher.classify.weight"]
    train(*command, "--schedule.steps", 11)
    after = weights(tmp_path)
    expected = 0.8 * before + 0.2 * after["student.classify.weight"]
    torch.testing.assert_close(after["teacher.classify.weight"], expected)


def test_two_processes_train_one_network(train, tiny, folders, tmp_path):
    command = "detector", *tiny, "--recordings", folders, "--mixstyle", "weighted"
    command += "--schedule.steps", 8, "--schedule.accelerator", "cpu", "--schedule.run"
    train(*command, tmp_path / "one")
    arguments = map(str, (*command, tmp_path / "two", "--schedule.devices", 2))
    done = subprocess.run(
        [sys.executable, "-m", "training", *arguments],
        capture_output=True,
        text=True,
        check=False,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Overall") == 1
    one, two = (weights(tmp_path / name)["student.classify.weight"] for name in ("one", "two"))
    assert 0 < (one - two).abs().max() < 0.2  # the second process brought other clips


def test_the_comparison_runs_every_method(train, tiny, few_recordings, tmp_path):
    classes = "--classes", "[footsteps, speech, help]", "--scenes.hide", True
    schedule = "--schedule.steps", 3, "--schedule.run", tmp_path, "--seeds", 1
    printed = train("compare", *tiny, "--recordings", few_recordings, *classes, *schedule)
    assert all(f"| {name} " in printed for name in METHODS)
    assert "With a fan" in (tmp_path / "comparison.md").read_text()
    ends = {weights(run)["student.classify.weight"].sum().item() for run in tmp_path.glob("*-0")}
    assert len(ends) >= 6


def test_the_shipped_model_is_measured_beside_yamnet(train, few_recordings, yamnet):
    data = "--recordings", few_recordings, "--yamnet", yamnet.parent
    rows = [
        line.split("|") for line in train("measure", *data, "--parts", "[accuracy]").splitlines()
    ]
    frigate, ours = (
        next(float(r[2]) for r in rows if name in r[1]) for name in ("Frigate", "Earshot")
    )
    assert frigate < ours <= 1


def test_a_claim_holds_only_beyond_the_spread_of_the_seeds():
    def runs(*figures):
        return [dict.fromkeys(("psds1", "psds2", "mpauc"), each) for each in figures]

    results = dict.fromkeys(METHODS, runs(0.3, 0.4, 0.5))
    results |= {"Supervised": runs(0.2, 0.29, 0.41), "CMT": runs(0.2, 0.6, 0.2)}
    lines = report(results).splitlines()
    assert "+0.100 ± 0.025" in (line := next(x for x in lines if "MT beats Supervised" in x))
    assert "holds" in line
    assert "cannot be told apart" in next(line for line in lines if "MT beats CMT" in line)


def test_calls_are_made_in_every_language_with_harmless_words_in_the_same_voice(
    train, tmp_path, write_wav, monkeypatch
):
    def say(phrase, speed):
        said.add(phrase.language)
        return 0.1 * np.sin(np.arange(8000, dtype=np.float32) * speed)

    said = set()
    monkeypatch.setattr(
        voices, "piper", lambda name, tongues: voices.Voice("piper", name, tongues, say)
    )
    for name in "news.wav", "help-menu.wav":
        write_wav(tmp_path / "radio" / name, say(voices.Phrase("en", ""), 1))
    talk = "--talk", json.dumps({"radio": str(tmp_path / "radio")})
    train("speech", "--folder", tmp_path / "out", "--piper", "[one]", *talk)
    clips = load_sounds(tmp_path / "out", "train")
    assert said == {"de", "en", "es", "fr", "ja", "ru", "zh"}
    assert {c.label for c in clips if c.group == "piper-one"} == {"help", "speech"}
    assert len([clip for clip in clips if clip.corpus == "radio"]) == 1
    assert all(len(clip.read()) for clip in clips[::20])


def test_sets_are_measured_as_recorded_beside_yamnet(train, few_recordings, yamnet):
    data = (
        "--recordings",
        few_recordings,
        "--yamnet",
        yamnet.parent,
        "--parts",
        "[corpora, comparison]",
    )
    rows = [
        line.split("|")
        for line in train("measure", *data, "--left_out", "[safe-falls]").splitlines()
    ]
    ours, theirs = next(row[4:6] for row in rows if " safe-falls " in row)
    assert float(ours.strip(" %")) > float(theirs.strip(" %"))
    assert any("unseen corpora, fan" in cell for row in rows for cell in row)
    assert any("safe-falls, as recorded" in cell for row in rows for cell in row)
