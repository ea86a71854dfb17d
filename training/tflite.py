"""Read the layers of Google's YAMNet for LiteRT, from `logmel` [96, 64] to `embedding`.

Google's file starts from samples, and training has only spectrograms.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from onnx import TensorProto, helper, numpy_helper

from earshot_core.common.audio import Floats

_ELEMENTS = {schema.TensorType.INT8: np.int8, schema.TensorType.INT32: np.int32}
_CONVOLUTIONS = schema.Conv2DOptionsT, schema.DepthwiseConv2DOptionsT


class Convolution(NamedTuple):
    """A dequantised layer, in PyTorch's layout."""

    kernel: Floats
    bias: Floats
    stride: int
    groups: int
    output_range: tuple[float, float]
    """The range of its 8-bit output, which also implements the ReLU."""


def read_convolutions(path: Path) -> list[Convolution]:
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    tensors, layers = model.subgraphs[0].tensors, []
    for operator in model.subgraphs[0].operators:
        if isinstance(options := operator.builtinOptions, _CONVOLUTIONS):
            (_, weights, bias), (target,) = operator.inputs, operator.outputs
            is_depthwise = isinstance(options, schema.DepthwiseConv2DOptionsT)
            axes = (3, 0, 1, 2) if is_depthwise else (0, 3, 1, 2)
            kernel = _read_tensor(model, weights).transpose(axes)
            output = tensors[target].quantization
            low, high = (np.array([-128, 127]) - output.zeroPoint[0]) * output.scale[0]
            layers.append(
                Convolution(
                    kernel * tensors[weights].quantization.scale[:, None, None, None],
                    (_read_tensor(model, bias) * tensors[bias].quantization.scale).astype("f4"),
                    options.strideH,
                    len(kernel) if is_depthwise else 1,
                    (float(low), float(high)),
                )
            )
    return layers


def _read_tensor(model: Any, index: int) -> Any:
    tensor = model.subgraphs[0].tensors[index]
    return model.buffers[tensor.buffer].data.view(_ELEMENTS[tensor.type]).reshape(tensor.shape)


def yamnet_as_onnx(path: Path) -> bytes:
    """Its convolutions stay in eight bits, whose range does the work of each ReLU."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    tensors, operators = model.subgraphs[0].tensors, model.subgraphs[0].operators
    layers = [each for each in operators if isinstance(each.builtinOptions, _CONVOLUTIONS)]
    constants: list[TensorProto] = []

    def constant(values: Any) -> str:
        constants.append(numpy_helper.from_array(np.asarray(values), name := f"c{len(constants)}"))
        return name

    def coding(index: int) -> list[str]:
        """Unsigned, which onnxruntime runs many times faster."""
        given = tensors[index].quantization
        return [constant(given.scale[0]), constant(np.uint8(given.zeroPoint[0] + 128))]

    first, last = layers[0].inputs[0], layers[-1].outputs[0]
    nodes = [
        helper.make_node("Unsqueeze", ["logmel", constant([0, 1])], ["patch"]),
        helper.make_node("QuantizeLinear", ["patch", *coding(first)], [str(first)]),
    ]
    for layer in layers:
        (source, weights, bias), (target,) = layer.inputs, layer.outputs
        options, scales = layer.builtinOptions, tensors[weights].quantization.scale
        depthwise = isinstance(options, schema.DepthwiseConv2DOptionsT)
        kernel = _read_tensor(model, weights).transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        given = [constant(kernel), constant(scales), constant(np.zeros(len(scales), np.int8))]
        nodes.append(
            helper.make_node(
                "QLinearConv",
                [
                    str(source),
                    *coding(source),
                    *given,
                    *coding(target),
                    constant(_read_tensor(model, bias)),
                ],
                [str(target)],
                auto_pad="SAME_UPPER",
                group=len(kernel) if depthwise else 1,
                strides=[options.strideH, options.strideW],
            )
        )
    nodes += [
        helper.make_node("DequantizeLinear", [str(last), *coding(last)], ["features"]),
        helper.make_node("ReduceMean", ["features", constant([2, 3])], ["embedding"], keepdims=0),
    ]
    logmel = helper.make_tensor_value_info("logmel", TensorProto.FLOAT, [96, 64])
    embedding = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, [1, 1024])
    graph = helper.make_graph(nodes, "yamnet", [logmel], [embedding], constants)
    converted = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 18)])
    return bytes(converted.SerializeToString())
