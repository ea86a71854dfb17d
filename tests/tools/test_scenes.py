from pathlib import Path

import numpy as np
import pytest

from earshot_core.common.errors import EarshotError
from model_tools.scenes import acoustics
from model_tools.scenes.bathroom import CODECS, transmit
from model_tools.scenes.clips import Clip, load_clips
from model_tools.scenes.mixer import SceneMixer

PITCHES = {"alarm": 2500, "music": 900}
HEADER = "file,label,maybe,split,group,seconds,set,terms\n"


@pytest.fixture(scope="module")
def mixer():
    tones = {
        Clip(Path(label), label, frozenset({"speech"}), "train", label, "", "open"): np.pad(
            np.sin(2 * np.pi * hz * acoustics.timeline(0.8)), 8000
        )
        for label, hz in PITCHES.items()
    }
    return SceneMixer(tones, list(PITCHES), [])


@pytest.mark.parametrize("seed", range(20))
def test_labels_say_when_each_sound_is(mixer, seed):
    scene = mixer.scene(np.random.default_rng(seed), 8, fan_below_db=np.inf)
    assert (len(scene.samples), scene.maybe) == (128_000, {"speech"})
    for label, hz in PITCHES.items():
        band = acoustics.band_pass(scene.samples, 0.85 * hz, 1.15 * hz, order=12)
        power, time = (band.reshape(-1, 320) ** 2).mean(1), np.arange(400) / 50
        events = [each for each in scene.events if each.label == label]
        near = sum((time > e.onset - 0.05) & (time < e.offset + 0.4) for e in events)
        if events:
            assert power[near > 0].sum() > 0.9 * power.sum()


def test_a_fan_changes_nothing_else(mixer):
    quiet, fan = (mixer.scene(np.random.default_rng(1), 5, below) for below in (np.inf, 0))
    assert quiet.events == [each for each in fan.events if each.label != "machine"] != fan.events
    assert fan.samples.std() > 1.2 * quiet.samples.std()


@pytest.mark.parametrize("codec", CODECS)
def test_a_codec_keeps_length_and_timing(codec):
    sent = 0.1 * acoustics.noise(np.random.default_rng(0), 1, 200, 2000, order=4)
    heard = transmit(sent, codec)
    assert len(heard) == len(sent)
    assert abs(np.correlate(heard, sent[200:-200]).argmax() - 200) <= 1
    assert not np.allclose(heard, sent, atol=1e-4)


def test_a_folder_for_each_class_is_split_by_group(tmp_path):
    for name in [
        "Door/ann/1",
        "Door/ann/2",
        "Door/bob/1",
        "Door/3",
        "other/1",
        "other/2",
        "rooms/1",
        "Door/._3",
    ]:
        (path := tmp_path / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    train, dev = (load_clips(tmp_path, split) for split in ("train", "dev"))
    assert len(train) + len(dev) == 6
    assert {clip.label for clip in train} == {clip.label for clip in dev} == {"door", None}
    assert not {clip.group for clip in train} & {clip.group for clip in dev}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.wav,dor,,train,b,1,s,open", "line 3: label is 'dor'"),
        ("b.wav,door,,test,b,1,s,open", "line 3: split is 'test'"),
        ("b.wav,door,,train,b,1,s,evaluation", "line 3: terms is 'evaluation'"),
        ("b.wav,door,,dev,a,1,s,open", "line 3: the group 'a' is in both splits"),
    ],
)
def test_a_bad_row_of_clips_is_named(tmp_path, row, message):
    (tmp_path / "clips.csv").write_text(f"{HEADER}a.wav,Door,,Train,a,1,s,Open\n{row}")
    with pytest.raises(EarshotError, match=message):
        load_clips(tmp_path, "train")
