"""The parts of `scripts/train model`."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import torch

from earshot_core.common.errors import EarshotError, ModelError
from earshot_core.common.sounds import NAMED, Sound
from earshot_core.hearing.model import SHIPPED_MODEL, SoundModel
from earshot_core.hearing.onnx_file import read_graph
from earshot_core.hearing.scorer import Scorer
from model_tools.evaluation import Trial
from model_tools.scenes import acoustics
from model_tools.scenes.synthesis import SYNTHESISERS
from training.encoders import Yamnet
from training.model import dsp
from training.model.cache import decode_log_mel, encode_log_mel
from training.model.calibration import Calibration, calibrate
from training.model.checkpoint import load_network
from training.model.comparison import Benchmark, find_regressions, find_sounds_in_noise
from training.model.encoders import FRAME_SAMPLES, WhisperEncoder, YamnetEncoder
from training.model.export import apply_calibration, export
from training.model.library import NO_LABEL, AudioLibrary
from training.model.mixer import STEP_SAMPLES, Augmentation, SegmentMixer
from training.model.network import FRONT_END, Network
from training.model.objective import LabelLoss, limit_safety_targets
from training.model.optimiser import MuonAndAdam
from training.model.outputs import OUTPUTS
from training.model.sources import FALL_NEGATIVE, Excerpt

FALL, DOOR = OUTPUTS.index(Sound.FALL), OUTPUTS.index(Sound.DOOR)
NO_AUGMENTATION = dict.fromkeys(asdict(Augmentation()), 0.0)


def to_column(*values):
    return torch.tensor(values, dtype=torch.float32)[:, None]


def create_tone(hz, seconds):
    return acoustics.floats(np.sin(2 * np.pi * hz * acoustics.timeline(seconds)))


def create_mixer(**probabilities):
    """A 500 Hz tone is a fall, and a 3 kHz tone a door."""
    sources = [
        (Excerpt(sound, frozenset(), sound, "tones"), create_tone(hz, 1.5))
        for sound, hz in ((Sound.FALL, 500), (Sound.DOOR, 3000), (Sound.TAP, 1200))
    ]
    sources.append((Excerpt(None, frozenset(), "thud", "tones", FALL_NEGATIVE), create_tone(90, 1)))
    library = AudioLibrary(sources, torch.device("cpu"))
    return SegmentMixer(library, [], Augmentation(**NO_AUGMENTATION | probabilities))


def test_batched_front_end_matches_the_runtime_within_the_cache_resolution():
    audio = 0.05 * SYNTHESISERS[Sound.DOOR](np.random.default_rng(0))
    expected = FRONT_END.compress(FRONT_END.mel(audio))
    log_mel = dsp.LogMel(FRONT_END)(torch.from_numpy(audio)[None])[0]
    np.testing.assert_allclose(log_mel, expected, atol=1e-3)
    np.testing.assert_allclose(decode_log_mel(encode_log_mel(log_mel)), expected, atol=0.051)


def test_labels_cover_the_steps_at_which_their_sounds_were_mixed():
    mixer = create_mixer()
    batch = mixer.mix(2, np.random.default_rng(0))
    assert torch.equal(batch.audio, mixer.mix(2, np.random.default_rng(0)).audio)
    steps = batch.clean_audio.view(2, -1, STEP_SAMPLES) * torch.hann_window(STEP_SAMPLES)
    power, hz = torch.fft.rfft(steps).abs() ** 2, np.fft.rfftfreq(STEP_SAMPLES, 1 / 16000)
    for column, tone_hz in (FALL, 500), (DOOR, 3000):
        band_power = power[..., np.abs(np.log(hz / tone_hz + 1e-9)) < 0.25].sum(2)
        is_audible = band_power > band_power.max() / 15  # above the noise that is added to events
        assert not (is_audible & batch.targets["absent"][..., column]).any()
        slots = (batch.targets["labels"][..., 0] == column).nonzero()
        assert len(slots)
        for segment, slot in slots:
            assert is_audible[segment, slice(*batch.targets["spans"][segment, slot])].any()


def test_remote_impacts_are_never_falls_and_warped_events_have_no_labels():
    remote = create_mixer(remote_impact=1).mix(1, np.random.default_rng(0)).targets
    assert remote["absent"][..., FALL].all()
    warped = create_mixer(warp=1).mix(1, np.random.default_rng(0)).targets
    assert (warped["labels"] == NO_LABEL).all()
    assert not warped["absent"][0, warped["spans"][0, 0, 0]].any()


def test_device_effects_reach_the_model_but_not_the_teachers():
    effects = dict.fromkeys(("noise_suppression", "gain_control", "dropouts", "telephone"), 1.0)
    plain, affected = (
        create_mixer(**settings).mix(1, np.random.default_rng(3)) for settings in ({}, effects)
    )
    assert torch.equal(plain.clean_audio, affected.clean_audio)
    assert affected.audio.isfinite().all()
    assert not torch.allclose(plain.audio, affected.audio, atol=1e-3)


def test_dropouts_zero_only_their_intervals():
    audio = dsp.drop_samples(torch.ones(1, 10), to_column(1, 2, 8).T, to_column(2, 2, 5).T)
    assert audio[0].tolist() == [1, 0, 0, 0, 1, 1, 1, 1, 0, 0]


def test_gain_control_raises_quiet_sound_by_at_most_its_limit():
    audio = torch.from_numpy(create_tone(440, 1)) * to_column(0.001, 0.05, 0.9)
    peaks = dsp.control_gain(audio, to_column(-20), to_column(1), to_column(20)).amax(1)
    np.testing.assert_allclose(peaks, [0.01, 0.1, 0.1], rtol=0.03)


def test_noise_suppression_keeps_a_burst_and_attenuates_steady_noise():
    audio = acoustics.floats(np.random.default_rng(0).normal(0, 0.01, 48000))
    audio[32000:40000] += 0.2 * create_tone(1000, 0.5)
    settings = to_column(48000), to_column(2), to_column(-15)
    cleaned = dsp.suppress_noise(torch.from_numpy(audio)[None], *settings)[0].numpy()
    assert cleaned[:30000].std() < 0.4 * audio[:30000].std()
    assert cleaned[33000:39000].std() == pytest.approx(audio[33000:39000].std(), rel=0.02)


@pytest.fixture
def one_fall():
    absent = torch.ones(1, 32, len(OUTPUTS), dtype=torch.bool)
    absent[0, 4:10, FALL] = False
    spans, labels = torch.tensor([[[4, 10], [20, 26]]]), torch.full((1, 2, 2), NO_LABEL)
    labels[0, 0, 0] = FALL
    return {"absent": absent, "spans": spans, "labels": labels}


def test_label_loss_needs_a_peak_inside_the_span_and_none_outside(one_fall):
    def compute_loss(*steps):
        logits = torch.full((1, 32, len(OUTPUTS)), -15.0)
        logits[0, list(steps), FALL] = 15
        loss, false_triggers = LabelLoss()(logits, one_fall)
        return loss.item() > 1, false_triggers[0, FALL].item() > 1

    assert compute_loss(5, 6) == compute_loss(8, 9) == (False, False)
    assert compute_loss() == (True, False)
    assert compute_loss(5, 6, 22) == (True, True)


def test_teachers_cannot_claim_a_safety_sound_that_labels_rule_out(one_fall):
    targets = limit_safety_targets(torch.full((1, 2, len(OUTPUTS)), 4.0), one_fall)
    assert (targets[0, :, [FALL, DOOR]] > 0).tolist() == [[True, True], [False, True]]


@pytest.mark.parametrize("shape", [(8, 4, 3, 1), (24, 2, 3, 1)])
def test_kernel_updates_match_pytorchs_muon(shape):
    torch.manual_seed(0)
    initial, bias = torch.randn(shape), torch.zeros(1, requires_grad=True)
    kernel, matrix = initial.clone().requires_grad_(), initial.flatten(1).clone().requires_grad_()
    optimiser = MuonAndAdam([kernel], [bias])
    reference = torch.optim.Muon([matrix], weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        kernel.grad, bias.grad = torch.randn(shape), torch.ones(1)
        matrix.grad = kernel.grad.flatten(1).clone()
        optimiser.step()
        reference.step()
    expected = matrix.detach() - initial.flatten(1)
    assert (kernel.flatten(1) - matrix).norm() < 0.05 * expected.norm()
    assert bias.item() == pytest.approx(-0.003, rel=0.01)


def test_batched_yamnet_matches_the_eight_bit_graph(yamnet):
    path = yamnet.with_name("yamnet.tflite")
    audio = acoustics.at_level(SYNTHESISERS[Sound.TAP](np.random.default_rng(0)), -24)
    with torch.no_grad():
        features = YamnetEncoder(path)(torch.from_numpy(audio[: 5 * FRAME_SAMPLES])[None])[0]
    patch = Yamnet.FRONT_END.compress(Yamnet.FRONT_END.mel(audio[5000:20600]))
    assert np.corrcoef(features[2] ** 2, Yamnet(path).embed(patch))[0, 1] > 0.99


def write_whisper(path, width=64):
    shapes = {"conv1.weight": (width, 80, 3), "conv2.weight": (width, width, 3)}
    shapes["embed_positions.weight"] = (1500, width)
    for layer in "layers.0", "layers.1":
        for name in "fc1", "fc2", *(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")):
            shapes[f"{layer}.{name}.weight"] = (width, width)
        shapes |= {f"{layer}.{name}_layer_norm.weight": (width,) for name in ("self_attn", "final")}
    header, data, rng = {}, b"", np.random.default_rng(0)
    for name, shape in shapes.items():
        start, data = len(data), data + rng.normal(0, 0.1, shape).astype("<f2").tobytes()
        entry = {"dtype": "F16", "shape": shape, "data_offsets": [start, len(data)]}
        header[f"model.encoder.{name}"] = entry
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)
    return path


def test_whisper_features_line_up_with_the_sound(tmp_path):
    audio = torch.zeros(1, 64 * FRAME_SAMPLES)
    audio[0, 40 * FRAME_SAMPLES + 800 :][:3200] = torch.from_numpy(create_tone(800, 0.2))
    encoder = WhisperEncoder(write_whisper(tmp_path / "model.safetensors"))
    features = encoder(audio)[0]
    assert features.shape == (64, 64)
    assert (features[32:] - features[32:].median(0).values).norm(dim=1).argmax() == 8


@pytest.mark.parametrize("encoder_class", [YamnetEncoder, WhisperEncoder])
def test_a_foreign_teacher_file_is_named(tmp_path, encoder_class):
    (path := tmp_path / "foreign.bin").write_text("something else entirely")
    with pytest.raises(EarshotError, match=r"foreign\.bin is not"):
        encoder_class(path)


def create_trial(offsets, clip_count):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, (clip_count, len(offsets)))
    probabilities = 1 / (1 + np.exp(-(0.5 * logits + offsets)))
    present = rng.random(logits.shape) < probabilities
    return Trial(1 / (1 + np.exp(-logits)), present, ~present), probabilities


def test_calibration_recovers_true_probabilities():
    trial, expected = create_trial([-2, 1], 5000)
    np.testing.assert_allclose(calibrate([trial])(trial.peaks), expected, atol=0.03)


def test_small_classes_share_one_offset():
    trial, _ = create_trial([-2, 1, -6, -7.5], 2000)
    assert 0 < trial.present.sum(0)[2:].min() <= trial.present.sum(0)[2:].max() < 20
    offsets = calibrate([trial]).offsets
    assert offsets[2] == offsets[3]
    assert len(set(offsets)) == 3


@pytest.mark.parametrize(
    ("hit_count", "false_count", "expected"),
    [(30, 5, None), (28, 6, None), (20, 5, "+10 misses"), (40, 15, "+10 false triggers")],
)
def test_only_a_change_beyond_chance_is_a_regression(hit_count, false_count, expected):
    present = np.zeros((200, len(NAMED)), bool)
    present[:40, FALL] = True
    detections = [np.zeros_like(present), np.zeros_like(present)]
    for detected, hits, false in zip(detections, (30, hit_count), (5, false_count), strict=True):
        detected[:hits, FALL] = detected[-false:, FALL] = True
    trials = [Trial(acoustics.floats(detected), present, ~present) for detected in detections]
    regressions = list(find_regressions([Benchmark("dev", trials, detections, np.ones(200))]))
    assert regressions == ([f"fall in dev ({expected})"] if expected else [])


def test_export_refuses_what_numpy_could_not_run(tmp_path):
    network = Network()
    network.collapse.append(torch.nn.Tanh())
    with pytest.raises(ModelError, match="unsupported operators: Tanh"):
        export(network, "0", tmp_path / "model.onnx")


def test_a_model_file_is_its_own_checkpoint(tmp_path):
    network = load_network(SHIPPED_MODEL, torch.randn(2, 1, 256, 64) - 3)
    export(network, "again", path := tmp_path / "again.onnx")
    offsets = json.loads(read_graph(SHIPPED_MODEL.read_bytes()).metadata["earshot"])["offsets"]
    apply_calibration(path, Calibration(1, acoustics.floats(offsets)), path)
    audio = 0.05 * SYNTHESISERS[Sound.TOILET_FLUSH](np.random.default_rng(0))
    expected, actual = (Scorer(SoundModel(file)).feed(audio) for file in (SHIPPED_MODEL, path))
    np.testing.assert_allclose(actual.scores, expected.scores, atol=1e-3)
    np.testing.assert_allclose(actual.embeddings, expected.embeddings, atol=1e-2)

    assert not find_sounds_in_noise(SoundModel(path))
    shower_bias = acoustics.floats([30 * (sound is Sound.SHOWER) for sound in NAMED])
    apply_calibration(path, Calibration(1, shower_bias), path)
    assert find_sounds_in_noise(SoundModel(path)) == {Sound.SHOWER}


def test_a_worse_model_is_reported_and_not_written(train, few_recordings, tmp_path):
    command = "model", "--recordings", few_recordings, "--schedule.run", tmp_path / "run"
    command += "--cache", tmp_path, "--segment_count", 2, "--batch_size", 2, "--schedule.steps", 20
    assert "no set named 'nowhere'" in train(*command, "--leave_out", "[nowhere]", fails=True)
    assert "batch_size must be at least 1, got 0" in train(*command, "--batch_size", 0, fails=True)
    error = train(*command, "--leave_out", "[safe-falls]", fails=True)
    assert "No model was written" in error
    assert "fall in " in error
    assert not list(tmp_path.rglob("*.onnx"))
    assert "test, as recorded" in (tmp_path / "run/comparison.md").read_text()
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    assert "emospeech" in manifest["training"]
    assert "safe-falls" not in manifest["training"] | manifest["calibration"]
    assert str(Path.home()) not in json.dumps(manifest)
