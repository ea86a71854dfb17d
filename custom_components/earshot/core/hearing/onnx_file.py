"""Read the parts of an ONNX file that running it needs. The `onnx` package has no musl wheels.

Field numbers are those of onnx.proto.
"""

from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.errors import ModelError

Tensor = NDArray[Any]
_Message = defaultdict[int, list[Any]]

_ELEMENT_TYPES = {1: "<f4", 2: "u1", 3: "i1", 6: "<i4", 7: "<i8"}
_FIXED_SIZES = {1: 8, 5: 4}


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: list[str]
    output: str
    attributes: dict[str, list[int]]


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    initializers: list[_Message]
    inputs: dict[str, tuple[int, ...]]
    """Shapes by name. A dimension that varies is 0."""
    outputs: list[str]
    metadata: dict[str, str]
    checksum: str

    @property
    def constants(self) -> dict[str, Tensor]:
        return {_text(each[8][0]): _tensor(each) for each in self.initializers}


def read_graph(data: bytes) -> Graph:
    """Raise ValueError, LookupError or TypeError if `data` is not an ONNX model."""
    model = _message(memoryview(data))
    graph = _message(model[7][0])
    return Graph(
        nodes=[_node(each) for each in _messages(graph[1])],
        initializers=_messages(graph[5]),
        inputs={_text(each[1][0]): _shape(each) for each in _messages(graph[11])},
        outputs=[_text(each[1][0]) for each in _messages(graph[12])],
        metadata={_text(each[1][0]): _text(each[2][0]) for each in _messages(model[14])},
        checksum=sha256(model[7][0]).hexdigest(),
    )


def _node(node: _Message) -> Node:
    attributes = {_text(each[1][0]): each[8] or each[3] for each in _messages(node[5])}
    return Node(_text(node[4][0]), [_text(name) for name in node[1]], _text(node[2][0]), attributes)


def _tensor(tensor: _Message) -> Tensor:
    """Its numbers are raw bytes, a list of floats or a list of whole numbers."""
    if not (dtype := _ELEMENT_TYPES.get(tensor[2][0])):
        raise ModelError("it holds numbers that are neither 32-bit floats nor integers")
    if raw := tensor[9] or tensor[4]:
        return np.frombuffer(raw[0], dtype).reshape(tensor[1])
    (packed,), numbers, position = tensor[5] or tensor[7], [], 0
    while position < len(packed):
        number, position = _varint(packed, position)
        numbers.append(number)
    return np.array(numbers, dtype).reshape(tensor[1])


def _shape(value: _Message) -> tuple[int, ...]:
    tensor_type = _message(_message(value[2][0])[1][0])
    return tuple(sum(each[1]) for each in _messages(_message(tensor_type[2][0])[1]))


def _text(data: memoryview) -> str:
    return str(data, "utf-8")


def _messages(items: list[memoryview]) -> list[_Message]:
    return [_message(item) for item in items]


def _message(data: memoryview) -> _Message:
    """Split a protocol buffer into its fields: whole numbers, or bytes yet to be read."""
    fields: _Message = defaultdict(list)
    position = 0
    while position < len(data):
        key, position = _varint(data, position)
        field, wire_type = divmod(key, 8)
        if wire_type == 0:
            number, position = _varint(data, position)
            fields[field].append(number)
            continue
        size, start = (
            _varint(data, position) if wire_type == 2 else (_FIXED_SIZES[wire_type], position)
        )
        position = start + size
        if not start <= position <= len(data):
            raise ValueError("the data is cut short")
        fields[field].append(data[start:position])
    return fields


def _varint(data: memoryview, position: int) -> tuple[int, int]:
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number - (number >> 63 << 64), position + index + 1
    raise ValueError("a number does not end")
