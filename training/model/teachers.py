"""The teachers: frozen encoders with trained heads, and optionally a detector."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import trange

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.hearing.frontend import FrontEnd
from model_tools.scenes.acoustics import at_level, floats, room_tone

from ..detector.data import features
from ..detector.run import METADATA_KEY
from ..encoders import load_encoder, open_session
from ..fit import Tensors
from .objective import STEPS_PER_FEATURE_FRAME, LabelLoss
from .outputs import OUTPUTS

COMPONENT_COUNT = 192
_HEAD_WIDTH, _HEAD_BATCH_SIZE = 256, 64
_HEAD_EPOCHS, _MAX_HEAD_STEPS = 30, 3000


class FeatureExtractor:
    """Reduces each encoder's features to their principal components, and concatenates them."""

    def __init__(self, encoders: Sequence[nn.Module], example_batches: Sequence[Tensor]) -> None:
        self._projections = []
        for encoder in encoders:
            examples = torch.cat([encoder(audio).flatten(0, 1) for audio in example_batches])
            # Dead channels make the covariance singular, which single precision cannot decompose.
            covariance = examples.T.cov().double()
            ridge = 1e-6 * torch.eye(len(covariance), device=covariance.device)
            variances, axes = (part.float() for part in torch.linalg.eigh(covariance + ridge))
            variances = variances[-COMPONENT_COUNT:].clamp(min=1e-5)
            # Half-way to whitening, with a mean variance of 1.
            axes = axes[:, -COMPONENT_COUNT:] * variances**-0.25 / variances.sqrt().mean().sqrt()
            self._projections.append((encoder, examples.mean(0), axes))

    def extract(self, audio: Tensor) -> Tensor:
        parts = [(encoder(audio) - mean) @ axes for encoder, mean, axes in self._projections]
        return torch.cat(parts, 2)


class TeacherHeads(nn.Module):
    """One classifier for each encoder's features, and with several, one for all of them."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self._ranges = list(pairwise(range(0, feature_count + 1, COMPONENT_COUNT)))
        if len(self._ranges) > 1:
            self._ranges.append((0, feature_count))
        self.heads = nn.ModuleList(_create_head(end - start) for start, end in self._ranges)

    def forward(self, teacher_features: Tensor) -> Tensor:
        """From [segment, frame, feature] to logits [head, segment, step, output]."""
        x = teacher_features.float().mT
        logits = [head(x[:, a:b]).mT for head, (a, b) in zip(self.heads, self._ranges, strict=True)]
        return torch.stack(logits).repeat_interleave(STEPS_PER_FEATURE_FRAME, 2)


def _create_head(feature_count: int) -> nn.Module:
    output = nn.Conv1d(_HEAD_WIDTH, len(OUTPUTS), 3, padding=1)
    nn.init.constant_(output.get_parameter("bias"), -4)
    hidden = nn.Conv1d(feature_count, _HEAD_WIDTH, 3, padding=1)
    return nn.Sequential(nn.Dropout(0.2), hidden, nn.ReLU(), nn.Dropout(0.3), output)


def train_heads(cache: Tensors) -> TeacherHeads:
    segment_count, device = len(cache["features"]), cache["features"].device
    heads, label_loss = TeacherHeads(cache["features"].shape[2]).to(device), LabelLoss().to(device)
    optimiser = torch.optim.AdamW(heads.parameters(), weight_decay=0.1, fused=True)
    step_count = min(_MAX_HEAD_STEPS, _HEAD_EPOCHS * segment_count // _HEAD_BATCH_SIZE + 1)
    for step in trange(step_count, desc="Training the teachers' heads", mininterval=5):
        optimiser.param_groups[0]["lr"] = 3e-3 * (1 - step / step_count)
        rows = torch.randint(segment_count, (min(_HEAD_BATCH_SIZE, segment_count),), device=device)
        logits = heads(cache["features"][rows])
        targets = {
            name: cache[name][rows.repeat(len(logits))] for name in ("spans", "labels", "absent")
        }
        optimiser.zero_grad()
        label_loss(logits.flatten(0, 1), targets)[0].backward()
        optimiser.step()
    return heads.eval()


class DetectorTeacher:
    """A detector that `scripts/train detector` exported, with the encoder that it was run on."""

    def __init__(self, run_directory: Path) -> None:
        self._session = open_session(run_directory / "detector.onnx")
        metadata = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY])
        recipe = json.loads((run_directory / "recipe.json").read_text())
        if not set(metadata["classes"]) & set(OUTPUTS):
            raise EarshotError(f"The detector in {run_directory} knows none of Earshot's sounds.")
        self.terms: set[str] = set(recipe["terms"])
        self._classes, self._front_end = metadata["classes"], FrontEnd(**metadata["front_end"])
        self._encoder = load_encoder(recipe["encoder"]) if recipe["encoder"] else None
        self._length = round(recipe["shape"]["seconds"] * SAMPLE_RATE)

    def predict(self, samples: Floats, rng: Generator) -> Floats:
        """Return the probability of each output, or NaN for one that the detector lacks."""
        clip = np.pad(at_level(samples, -24), (0, self._length))[: self._length]
        clip += room_tone(rng, self._length / SAMPLE_RATE, -60)
        inputs = features(clip, self._front_end, self._encoder)
        feed = {node.name: inputs[node.name][None] for node in self._session.get_inputs()}
        probabilities = dict(
            zip(self._classes, self._session.run(["frames"], feed)[0][0].max(0), strict=True)
        )
        return floats([probabilities.get(sound, np.nan) for sound in OUTPUTS])
