"""Write a network as the ONNX file that Earshot runs."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import numpy_helper
from onnxruntime import quantization
from torch import Tensor, nn

from earshot_core.common.audio import Floats
from earshot_core.common.sounds import NAMED
from earshot_core.hearing.model import (
    EMBEDDING,
    FIRE_ALARM,
    FORMAT,
    METADATA_KEY,
    TRANSLATIONS,
    SoundModel,
)
from earshot_core.hearing.onnx_file import read_graph
from earshot_core.hearing.scorer import Scorer, joined
from model_tools.scenes.acoustics import at_level
from model_tools.scenes.synthesis import SYNTHESISERS

from ..onnx_export import TOLERANCE, save, trace
from .calibration import THRESHOLDS, Calibration
from .network import FRAMES_PER_STEP, FRONT_END, Network
from .translation import Translations

_EXAMPLE_FRAMES = 32 * FRAMES_PER_STEP


class _Streaming(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, log_mel: Tensor, state: list[Tensor]) -> tuple[Tensor, ...]:
        logits, embedding, carried = self.network(log_mel, state)
        return logits.sigmoid(), *carried, self.network.embed(embedding)


def export(
    network: Network,
    version: str,
    path: Path,
    translations: Translations | None = None,
) -> None:
    """Raise if Earshot could not run the file, or would score differently from PyTorch."""
    metadata = {
        "format": FORMAT,
        "version": version,
        "labels": list(NAMED),
        FIRE_ALARM: True,
        "thresholds": THRESHOLDS,
        "front_end": asdict(FRONT_END),
        "frames_per_step": FRAMES_PER_STEP,
        TRANSLATIONS: translations or {},
    }
    state = network.create_state()
    names = [f"state_{index}" for index in range(len(state))]
    model = trace(
        _Streaming(network),
        (torch.zeros(1, 1, _EXAMPLE_FRAMES, FRONT_END.mels), state),
        ["log_mel", *names],
        ["scores", *(f"next_{name}" for name in names), EMBEDDING],
        ({2: torch.export.Dim.DYNAMIC}, [None] * len(state)),
    )
    save_model(model, metadata, path)
    _verify_export(network, path)


def apply_calibration(source: Path, calibration: Calibration, path: Path) -> None:
    """Fold `calibration` into the output layer of a model that `export` wrote."""
    model = onnx.load(source)
    producers = {node.output[0]: node for node in model.graph.node}
    output_layer = producers[producers[model.graph.output[0].name].input[0]]
    initializers = {tensor.name: tensor for tensor in model.graph.initializer}
    for name, offsets in zip(output_layer.input[1:], (0, calibration.offsets), strict=True):
        values = numpy_helper.to_array(initializers[name]).copy()
        values[: len(NAMED)] = values[: len(NAMED)] * calibration.slope + offsets
        initializers[name].CopyFrom(numpy_helper.from_array(values, name))
    metadata = json.loads(read_graph(source.read_bytes()).metadata[METADATA_KEY])
    save_model(model, metadata | {"offsets": calibration.offsets.round(3).tolist()}, path)


def quantise(source: Path, segments: Floats, path: Path) -> None:
    """Make the convolutions int8, with ranges that suit these [segment, frame, mel] log-mels."""
    metadata = json.loads(read_graph(source.read_bytes()).metadata[METADATA_KEY])
    examples = _generate_inputs(source, segments)

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> dict[str, Any] | None:
            return next(examples, None)

    convolutions = [node.name for node in onnx.load(source).graph.node if node.op_type == "Conv"]
    with TemporaryDirectory() as directory, _suppress_warnings():
        quantization.quantize_static(
            source,
            draft := Path(directory, "int8.onnx"),
            Reader(),
            per_channel=True,
            reduce_range=True,  # or its sums overflow on processors that lack VNNI
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=convolutions[1:-2],  # the two ends are small, and need precision
        )
        save_model(onnx.load(draft), metadata | {"version": f"{metadata['version']}-int8"}, path)
    SoundModel(path)


@contextmanager
def _suppress_warnings() -> Iterator[None]:
    """The quantiser advises an optimising pass, which the exporter has already made."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _generate_inputs(model: Path, segments: Floats) -> Iterator[dict[str, Any]]:
    session = onnxruntime.InferenceSession(model)
    first, *carried = session.get_inputs()
    state = {node.name: np.zeros(node.shape, np.float32) for node in carried}
    for segment in segments:
        yield (inputs := {first.name: segment[None, None]} | state)
        state = dict(zip(state, session.run(None, inputs)[1:], strict=False))


def save_model(model: onnx.ModelProto, metadata: dict[str, Any], path: Path) -> None:
    checksum = read_graph(model.SerializeToString()).checksum
    save(model, METADATA_KEY, metadata | {"checksum": checksum}, path)


def _verify_export(network: Network, path: Path) -> None:
    rng = np.random.default_rng(0)
    # None is steady for long enough to let the network rest.
    audio = np.concatenate([at_level(make(rng), -28) for make in SYNTHESISERS.values()])
    for model in SoundModel(path, "numpy"), SoundModel(path, "onnxruntime"):
        scorer = Scorer(model)
        steps = joined([scorer.feed(chunk) for chunk in np.array_split(audio, 200)])
        scores = np.hstack([steps.scores, steps.fire_alarm])
        whole = np.pad(audio[: len(scores) * model.step_samples], (model.overlap_samples, 0))
        log_mel = torch.from_numpy(model.front_end.compress(model.front_end.mel(whole)))
        with torch.no_grad():
            expected = network(log_mel[None, None])[0].sigmoid()
        np.testing.assert_allclose(scores, expected[0, :, :, 0].T, atol=TOLERANCE)
