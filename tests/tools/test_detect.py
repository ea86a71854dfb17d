import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

from model_tools.scenes import acoustics
from testbed.microphones import LiveRoom, http_microphone

ROOT = Path(__file__).parents[2]


def labels(lines):
    return [line["label"] for line in lines]


def test_it_lists_the_sounds_in_order(earshot, wav, fall_scene):
    lines = earshot("detect", wav(fall_scene))
    assert {"toilet_flush", "fall"} <= set(labels(lines))
    assert lines == sorted(lines, key=lambda line: line["start"])
    assert all(0 <= line["start"] < line["end"] <= len(fall_scene) / 16000 + 0.01 for line in lines)


def test_rate_and_channels_do_not_matter(earshot, wav, fall_scene):
    faster = acoustics.at_level(acoustics.change_speed(fall_scene, 1 / 3), -28)
    assert "fall" in labels(earshot("detect", wav(0 * faster, faster, rate=48000)))


@pytest.mark.parametrize("samples", [1, 160_000])
def test_silence_is_no_failure(earshot, wav, samples):
    assert earshot("detect", wav(np.zeros(samples))) == []


def test_it_listens_to_a_stream(earshot, fall_scene, monkeypatch):
    monkeypatch.setenv("EARSHOT_PASSWORD", "p#ss")
    room = LiveRoom()
    with http_microphone(room, "mic:p#ss") as url:
        room.play(np.tile(fall_scene[-5 * 16000 :], 2))
        assert "fall" in labels(earshot("detect", url, "--username", "mic", "--seconds", 9))
        error = earshot(
            "detect", url.replace("://", "://mic:hunter2@"), "--username", "x", fails=True
        )
    assert "refused the user name or password" in error
    assert "hunter2" not in error


def test_each_bad_input_is_named(earshot, tmp_path, wav):
    (text := tmp_path / "notes.wav").write_text("not audio")
    assert "notes.wav: It is not audio" in earshot("detect", text, fails=True)
    assert "No such file" in earshot("detect", tmp_path / "gone.wav", fails=True)
    assert "Is a directory" in earshot("detect", tmp_path, fails=True)
    assert "is damaged" in earshot("detect", wav(np.zeros(9)), "--model", text, fails=True)


@pytest.mark.parametrize("typo", ["rtsp:/mic:hunter2@127.0.0.1/a", "mic:hunter2@127.0.0.1/a"])
def test_a_mistyped_address_does_not_show_its_password(earshot, typo):
    assert "hunter2" not in earshot("detect", typo, fails=True)


def test_a_title_in_an_old_encoding_is_no_obstacle(earshot, wav, fall_scene):
    data = (path := wav(fall_scene)).read_bytes()
    path.write_bytes(data[:36] + b"LIST\x10\0\0\0INFOINAM\x04\0\0\0\xe9t\xe9\0" + data[36:])
    assert "fall" in labels(earshot("detect", path))


def test_it_works_when_installed_from_a_wheel_with_nothing_else(tmp_path, wav, fall_scene):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "runs", "build")
    )
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
    shutil.rmtree(source)
    venv.create(env := tmp_path / "env")
    subprocess.run([*pip, "--python", env, "install", *tmp_path.glob("*.whl")], check=True)
    (history := tmp_path / "history.csv").write_text("entity_id,state,last_changed\n")
    audio = wav(np.pad(fall_scene, (0, 300 * 16000)))

    def run(*arguments):
        command = [env / "bin/earshot", *arguments, "--json"]
        return list(
            map(json.loads, subprocess.check_output(command, cwd=tmp_path, env={}).splitlines())
        )

    assert "fall" in labels(run("detect", audio))
    replayed = run(
        "replay", history, "--audio", audio, "--start", "2027-01-01", "--time-zone", "UTC"
    )
    assert [(line["event"], line["kind"]) for line in replayed] == [
        ("visit_started", None),
        ("alert", "fall"),
    ]
