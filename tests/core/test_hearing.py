import json
from random import Random

import numpy as np
import onnx
import pytest

from earshot_core.common.errors import ModelError
from earshot_core.common.sounds import Sound
from earshot_core.hearing.cadence import has_alarm_cadence
from earshot_core.hearing.heard import hear
from earshot_core.hearing.listener import Listener
from earshot_core.hearing.matmul import Weights
from earshot_core.hearing.model import SHIPPED_MODEL, SoundModel
from earshot_core.hearing.onnx_file import read_graph
from earshot_core.hearing.scorer import Scorer
from model_tools.evaluation import Condition, f1, peak_scorer, read_clips, run_trial
from model_tools.scenes import acoustics, visit
from model_tools.scenes.clips import load_clips


@pytest.fixture(scope="module", params=["numpy", "onnxruntime"])
def model(request):
    return SoundModel(runtime=request.param)


@pytest.fixture(scope="module")
def scene():
    rng = np.random.default_rng(1)
    audio = visit.in_a_bathroom(visit.synthesised(visit.ENDS_IN_A_FALL, rng), rng)
    return audio + acoustics.room_tone(rng, len(audio) / 16000, -62)


def events(model, chunks):
    listener = Listener(model)
    heard = [event for chunk in chunks for event in listener.feed(chunk)] + listener.finish()
    return [(each.sound, each.start, each.end) for each in heard if each.over]


def test_the_model_covers_every_sound(model):
    assert set(model.labels) == set(Sound) - {Sound.OTHER}


def test_both_runtimes_agree_on_real_audio(recordings):
    audio = np.concatenate([clip.read() for clip in load_clips(recordings, "dev")[::40]])
    ours, theirs = (
        Scorer(SoundModel(runtime=each)).feed(audio).scores for each in ("numpy", "onnxruntime")
    )
    assert ours.max() > 0.9
    np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=0)


@pytest.mark.parametrize("pieces", [3, 61, 997])
def test_chunk_size_makes_no_difference(model, scene, pieces):
    chunks = np.split(
        scene, np.sort(np.random.default_rng(pieces).integers(len(scene), size=pieces))
    )
    scorer = Scorer(model)
    scores = np.concatenate([scorer.feed(chunk).scores for chunk in chunks])
    np.testing.assert_allclose(scores, Scorer(model).feed(scene).scores, atol=1e-5)
    assert events(model, chunks) == events(model, [scene]) != []


@pytest.mark.parametrize("dbfs", [-200, -80, -60, -50])
def test_an_empty_room_has_no_sounds(model, dbfs):
    assert not events(model, [acoustics.room_tone(np.random.default_rng(0), 60, dbfs)])


def test_flush_and_speech_reach_their_target_on_unseen_recordings(recordings):
    model = SoundModel()
    trial = run_trial(
        peak_scorer(model), read_clips(load_clips(recordings, "dev")), Condition.QUIET, 7
    )
    scores = dict(zip(model.labels, f1(*trial.counts(model.thresholds)), strict=True))
    assert min(scores["toilet_flush"], scores["speech"], scores["fall"], scores["help"]) >= 0.7


@pytest.mark.parametrize(
    "shape", [(1, 9, 24), (700, 257, 64), (5, 864, 21), (101, 577, 100), (3, 250_000, 2)]
)
def test_products_in_pieces_equal_the_whole(shape):
    rng = np.random.default_rng(0)
    rows, matrix = rng.random(shape[:2], np.float32), rng.random(shape[1:], np.float32)
    product = np.empty((len(rows), matrix.shape[1]), np.float32)
    for call in Weights(matrix).calls(rows, product):
        call()
    np.testing.assert_allclose(product, rows @ matrix, rtol=1e-3)


@pytest.mark.parametrize("seed", range(40))
def test_any_damage_to_the_model_is_refused_by_name(tmp_path, seed):
    rng, data = Random(seed), bytearray(SHIPPED_MODEL.read_bytes())
    place = rng.randrange(100, 5000 if seed % 4 < 2 else len(data) - 2000)
    if seed % 2:
        data[place] ^= 1 << rng.randrange(8)
    else:
        del data[place:]
    (path := tmp_path / "hurt.onnx").write_bytes(data)
    with pytest.raises(ModelError, match=r"hurt\.onnx cannot be used: it is damaged"):
        SoundModel(path)


def test_a_model_with_another_operator_is_refused_by_name(tmp_path):
    other = onnx.load(SHIPPED_MODEL)
    other.graph.node[-1].op_type = "Softplus"
    about = json.loads(other.metadata_props[0].value)
    about["checksum"] = read_graph(other.SerializeToString()).checksum
    other.metadata_props[0].value = json.dumps(about)
    onnx.save(other, tmp_path / "other.onnx")
    with pytest.raises(ModelError, match="unsupported operators: Softplus"):
        SoundModel(tmp_path / "other.onnx")


def beeping(on, hz=3150, seed=0, seconds=30):
    rng, time = np.random.default_rng(seed), acoustics.timeline(seconds) + seed
    tone = acoustics.floats(np.sin(2 * np.pi * hz * time) * on(time))
    echoing = acoustics.reverberate(tone, acoustics.tiled_room(rng))[: len(tone)]
    return acoustics.at_level(echoing, -25) + acoustics.room_tone(rng, seconds, -50)


RHYTHMS = {
    "smoke": (lambda t: (t % 4 < 3) & (t % 1 < 0.5), True),
    "slow smoke": (lambda t: (t % 4.3 < 3.2) & (t % 1.075 < 0.55), True),
    "co": (lambda t: (t % 5.8 < 0.8) & (t % 0.2 < 0.1), True),
    "alarm clock": (lambda t: (t % 1 < 0.5) & (t % 0.125 < 0.06), False),
    "even beeps": (lambda t: t % 1 < 0.5, False),
    "phone": (lambda t: t % 6 < 2, False),
    "steady": (lambda t: t > 0, False),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", RHYTHMS)
def test_smoke_and_co_alarms_are_known_by_their_rhythm(name, seed):
    on, expected = RHYTHMS[name]
    assert has_alarm_cadence(beeping(on, seed=seed)) is expected


def test_a_smoke_alarm_is_heard_through_the_model(model):
    chunks = np.array_split(beeping(RHYTHMS["smoke"][0]), 60)
    assert any(heard.alarm_cadence for heard in hear(model, chunks))


def altered(path, **changes):
    model = onnx.load(SHIPPED_MODEL)
    about = json.loads(model.metadata_props[0].value)
    model.metadata_props[0].value = json.dumps(about | changes)
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"labels": ["tap", "fall"]}, "could never hear distress, help"),
        ({"labels": ["dog"]}, "label 'dog' is no sound"),
        ({"thresholds": dict.fromkeys(Sound, 1.5)}, "thresholds must be between"),
        ({"front_end": {"fft": 10**9}}, "front end needs sizes"),
        ({"frames_per_step": 16}, "output does not match"),
        ({"front_end": {"hop": 320, "floor": 1e9}}, "the same whatever it hears"),
        ({"format": 3}, "has format 3"),
    ],
)
def test_a_model_that_could_not_keep_watch_is_refused(tmp_path, changes, cause):
    with pytest.raises(ModelError, match=rf"own\.onnx cannot be used: .*{cause}"):
        SoundModel(altered(tmp_path / "own.onnx", **changes))


def test_a_foreign_or_huge_file_is_refused_by_name(tmp_path, yamnet):
    with pytest.raises(ModelError, match=r"yamnet.* unsupported operators: .*Reshape"):
        SoundModel(yamnet)
    with (huge := tmp_path / "huge.onnx").open("wb") as file:
        file.truncate(51_000_000)
    with pytest.raises(ModelError, match=r"huge\.onnx cannot be used: it is larger than 50 MB"):
        SoundModel(huge)
