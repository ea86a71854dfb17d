"""Run an ONNX graph on NumPy, for the Home Assistant systems where onnxruntime cannot install.

A stream asks for the same small shapes again and again, and then Python costs more than the
arithmetic. So the graph is laid out once, as fixed arrays and a list of calls that fill them.
"""

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..common.errors import ModelError
from .matmul import Call, Weights
from .onnx_file import Graph, Node, Tensor

_MAX_ELEMENTS = 50_000_000


class Plan:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._elements = 0

    def array(self, shape: tuple[int, ...]) -> Tensor:
        """Zeros. Channels lie last in memory, so that a convolution copies in long runs."""
        self._elements += prod(shape)
        if self._elements > _MAX_ELEMENTS:
            raise ModelError("it needs too much memory")
        if len(shape) != 4:
            return np.zeros(shape, np.float32)
        return np.zeros((shape[0], *shape[2:], shape[1]), np.float32).transpose(0, 3, 1, 2)

    def copy(self, source: Tensor, target: Tensor) -> None:
        self.calls.append(partial(target.__setitem__, ..., source))

    def apply(self, function: Callable[..., object], *inputs: Tensor) -> Tensor:
        """For a function of each element, which takes `out`."""
        result = self.array(np.broadcast_shapes(*(each.shape for each in inputs)))
        self.calls.append(partial(function, *inputs, out=result))
        return result

    def run(self) -> None:
        for call in self.calls:
            call()


_Operation = Callable[..., Tensor]
"""Takes a plan and the inputs, adds its calls, and gives the array that they will fill."""


class NumpyExecutor:
    """Covers a closed set of operators. Threads may share one, but not a plan."""

    def __init__(self, graph: Graph) -> None:
        self._constants, self._outputs = graph.constants, graph.outputs
        self._steps: list[tuple[Node, _Operation]] = []
        for node in graph.nodes:
            operation = OPERATORS[node.operator](node, self._constants)
            if self._constants.keys() >= set(node.inputs):  # such as quantised weights
                inputs = [self._constants[name] for name in node.inputs]
                self._constants[node.output] = operation(plan := Plan(), *inputs)
                plan.run()
            else:
                self._steps.append((node, operation))

    def lay_out(self, plan: Plan, inputs: dict[str, Tensor]) -> list[Tensor]:
        values = self._constants | inputs
        for node, operation in self._steps:
            values[node.output] = operation(plan, *[values[name] for name in node.inputs])
        return [values[name] for name in self._outputs]


def _conv(node: Node, constants: dict[str, Tensor]) -> _Operation:
    kernel, *bias = (constants[name] for name in node.inputs[1:])
    if kernel.ndim != 4 or node.attributes.get("group", [1]) != [1]:
        raise ModelError("it has a convolution that is grouped or not two-dimensional")
    filters, _, height, width = kernel.shape
    stride_t, stride_f = node.attributes.get("strides", (1, 1))
    gap_t, gap_f = node.attributes.get("dilations", (1, 1))
    top, left, bottom, right = node.attributes.get("pads", (0, 0, 0, 0))
    # The bias is one more row, for a column of ones beside the patches.
    matrix = np.vstack([kernel.transpose(2, 3, 1, 0).reshape(-1, filters), *bias])
    weights = Weights(matrix)

    def conv(plan: Plan, x: Tensor, *_: Tensor) -> Tensor:
        _batch, channels, times, bands = x.shape
        if top or left or bottom or right:
            padded = plan.array((1, channels, top + times + bottom, left + bands + right))
            plan.copy(x, padded[..., top : top + times, left : left + bands])
            x = padded
        reach = 1, gap_t * (height - 1) + 1, gap_f * (width - 1) + 1
        windows = sliding_window_view(x[0], reach)[:, :, :, 0]
        patches = windows[:, ::stride_t, ::stride_f, ::gap_t, ::gap_f].transpose(1, 2, 3, 4, 0)
        rows = plan.array((prod(patches.shape[:2]), len(matrix)))
        rows[:] = 1
        plan.copy(patches, rows[:, : kernel[0].size].reshape(patches.shape))
        y = plan.array((1, filters, *patches.shape[:2]))
        plan.calls += weights.calls(rows, y[0].transpose(1, 2, 0).reshape(-1, filters))
        return y

    return conv


def _slice(node: Node, constants: dict[str, Tensor]) -> _Operation:
    starts, ends, *optional = (constants[name].tolist() for name in node.inputs[1:])
    axes = optional[0] if optional else range(len(starts))
    steps = optional[1] if optional[1:] else [1] * len(starts)
    cuts = dict(zip(axes, map(slice, starts, ends, steps), strict=True))
    if min(cuts) < 0:
        raise ModelError("it slices along an axis counted from the end")
    index = tuple(cuts.get(axis, slice(None)) for axis in range(max(cuts) + 1))
    return lambda _plan, x, *_: x[index]


def _concat(node: Node, _: dict[str, Tensor]) -> _Operation:
    (axis,) = node.attributes["axis"]

    def concat(plan: Plan, *parts: Tensor) -> Tensor:
        shape, ends = list(parts[0].shape), np.cumsum([each.shape[axis] for each in parts])
        shape[axis] = ends[-1]
        whole = plan.array(tuple(shape))
        for part, place in zip(parts, np.split(whole, ends[:-1], axis), strict=True):
            plan.copy(part, place)
        return whole

    return concat


def _relu(plan: Plan, x: Tensor) -> Tensor:
    return plan.apply(np.maximum, x, plan.array(x.shape))  # against one zero, NumPy is far slower


def _sigmoid(x: Tensor, out: Tensor) -> None:
    np.divide(1, 1 + np.exp(-np.maximum(x, -80)), out)


def _quantise(x: Tensor, scale: Tensor, zero: Tensor, out: Tensor) -> None:
    limits = np.iinfo(zero.dtype)
    np.clip(np.rint(x / scale) + zero, limits.min, limits.max, out=out)


def _dequantise(x: Tensor, scale: Tensor, zero: Tensor, out: Tensor) -> None:
    np.multiply(x - zero.astype(np.float32), scale, out)


def _linear(function: Callable[..., object], node: Node, _: dict[str, Tensor]) -> _Operation:
    """The scale and the zero point are one number, or one for each place along an axis."""
    (axis,) = node.attributes.get("axis", [1])

    def scaled(plan: Plan, x: Tensor, *mapping: Tensor) -> Tensor:
        shape = (-1, *[1] * (x.ndim - 1 - axis % x.ndim))
        scale, zero = (each.reshape(shape) for each in (*mapping, np.zeros(1, np.uint8))[:2])
        return plan.apply(function, x, scale, zero)

    return scaled


def _each(function: Callable[..., object]) -> Callable[..., _Operation]:
    return lambda *_: lambda plan, *inputs: plan.apply(function, *inputs)


OPERATORS: dict[str, Callable[[Node, dict[str, Tensor]], _Operation]] = {
    "Add": _each(np.add),
    "Concat": _concat,
    "Conv": _conv,
    "DequantizeLinear": partial(_linear, _dequantise),
    "Mul": _each(np.multiply),
    "QuantizeLinear": partial(_linear, _quantise),
    "Relu": lambda *_: _relu,
    "Sigmoid": _each(_sigmoid),
    "Slice": _slice,
}
