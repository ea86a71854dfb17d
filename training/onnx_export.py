"""From PyTorch to an ONNX file."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn

TOLERANCE = 1e-4


def trace(
    module: nn.Module,
    example: tuple[Any, ...],
    inputs: list[str],
    outputs: list[str],
    dynamic_shapes: tuple[Any, ...] | None = None,
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # all about PyTorch's own insides
        program = torch.onnx.export(
            module.eval(),
            example,
            input_names=inputs,
            output_names=outputs,
            dynamic_shapes=dynamic_shapes,
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter's notes hold stack traces, with the paths of the machine that trained it.
    graph = model.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    return model


def save(model: onnx.ModelProto, key: str, about: dict[str, Any], path: Path) -> None:
    onnx.helper.set_model_props(model, {key: json.dumps(about)})
    onnx.save(model, path)
