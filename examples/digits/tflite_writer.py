"""Writes TensorFlow Lite models, with nothing but NumPy.

A FlatBuffers table is given as a dictionary from field numbers to values: a NumPy scalar is stored
in the table, an array or a string as a vector, and a list as a vector of tables.
"""

import io
import struct
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Table = dict[int, Any]

TENSOR_TYPES = {"float32": 0, "int32": 2, "uint8": 3, "int64": 4, "int8": 9}
PADDINGS = {"SAME": 0, "VALID": 1}
ACTIVATIONS = {"NONE": 0, "RELU": 1, "RELU_N1_TO_1": 2, "RELU6": 3}

# The operator's code, and the type of its options.
OPERATORS = {
    "ADD": (0, 11),
    "AVERAGE_POOL_2D": (1, 5),
    "CONV_2D": (3, 1),
    "DEPTHWISE_CONV_2D": (4, 2),
    "FULLY_CONNECTED": (9, 8),
    "MAX_POOL_2D": (17, 5),
    "RESHAPE": (22, 17),
    "SOFTMAX": (25, 9),
    "MEAN": (40, 27),
    "SQUEEZE": (43, 30),
    "QUANTIZE": (114, 0),
}


class FlatBuffer:
    """Lays a table out front to back: each object comes before those that it points to."""

    def __init__(self, root: Table, identifier: bytes) -> None:
        self.data = bytearray(4) + identifier
        self._link(0, root)

    def _align(self, alignment: int, ahead: int = 0) -> None:
        self.data += bytes(-(len(self.data) + ahead) % alignment)

    def _link(self, slot: int, value: Any) -> None:
        start = self._table(value) if isinstance(value, dict) else self._vector(value)
        struct.pack_into("<I", self.data, slot, start - slot)

    def _vector(self, value: str | list[Table] | NDArray[Any]) -> int:
        if isinstance(value, str):
            count, contents = len(value.encode()), value.encode() + b"\0"
        elif isinstance(value, list):
            count, contents = len(value), bytes(4 * len(value))
        else:
            count, contents = value.size, value.tobytes()
        self._align(16, ahead=4)
        start = len(self.data)
        self.data += struct.pack("<I", count) + contents
        if isinstance(value, list):
            for index, table in enumerate(value):
                self._link(start + 4 + 4 * index, table)
        return start

    def _table(self, table: Table) -> int:
        offsets = [0] * (max(table, default=-1) + 1)
        for position, field in enumerate(table):
            offsets[field] = 4 + 4 * position
        self._align(4, ahead=2 * len(offsets))
        offsets_start = len(self.data)
        sizes = [4 + 2 * len(offsets), 4 + 4 * len(table)]
        self.data += np.array(sizes + offsets, "<u2").tobytes()

        start = len(self.data)
        self.data += struct.pack("<i", start - offsets_start)
        for value in table.values():
            self.data += (value.tobytes() if isinstance(value, np.generic) else b"").ljust(4, b"\0")
        for field, value in table.items():
            if not isinstance(value, np.generic):
                self._link(start + offsets[field], value)
        return start


def window_options(
    name: str,
    padding: str,
    stride: tuple[int, int],
    activation: str = "NONE",
    extent: tuple[int, int] = (1, 1),
    depth_multiplier: int = 1,
) -> Table:
    """Pairs are height, then width. `extent` is a convolution's dilation, or a pool's size."""
    start = [np.int8(PADDINGS[padding]), np.int32(stride[1]), np.int32(stride[0])]
    fused = [np.int8(ACTIVATIONS[activation])]
    sides = [np.int32(extent[1]), np.int32(extent[0])]
    if name == "CONV_2D":
        return dict(enumerate([*start, *fused, *sides]))
    if name == "DEPTHWISE_CONV_2D":
        return dict(enumerate([*start, np.int32(depth_multiplier), *fused, *sides]))
    return dict(enumerate([*start, *sides, *fused]))


class Model:
    """One subgraph. Tensors are known by their indices."""

    def __init__(self) -> None:
        self.tensors: list[Table] = []
        self.operators: list[Table] = []
        self.codes: list[Table] = []
        self.buffers: list[Table] = [{}]
        self.metadata: list[Table] = []

    def _buffer(self, contents: bytes) -> np.uint32:
        self.buffers.append({0: np.frombuffer(contents, np.uint8)})
        return np.uint32(len(self.buffers) - 1)

    def tensor(
        self, shape: Sequence[int], dtype: str, scale: ArrayLike, zero_point: int, axis: int = 0
    ) -> int:
        """With several scales, there is one for each index along `axis`."""
        scales = np.array(scale, "<f4").reshape(-1)
        table = {0: np.array(shape, "<i4"), 1: np.int8(TENSOR_TYPES[dtype])}
        quantization = {2: scales, 3: np.full(scales.size, zero_point, "<i8"), 6: np.int32(axis)}
        self.tensors.append({**table, 3: f"t{len(self.tensors)}", 4: quantization})
        return len(self.tensors) - 1

    def constant(
        self, values: NDArray[Any], scale: ArrayLike = (), zero_point: int = 0, axis: int = 0
    ) -> int:
        index = self.tensor(values.shape, values.dtype.name, scale, zero_point, axis)
        self.tensors[index][2] = self._buffer(values.tobytes())
        return index

    def operator(self, name: str, inputs: Sequence[int], output: int, options: Table) -> int:
        number, options_type = OPERATORS[name]
        code: Table = {0: np.int8(min(number, 127)), 3: np.int32(number)}
        if code not in self.codes:
            self.codes.append(code)
        table: Table = {0: np.uint32(self.codes.index(code))}
        table |= {1: np.array(inputs, "<i4"), 2: np.array([output], "<i4")}
        if options_type:
            table |= {3: np.uint8(options_type), 4: options}
        self.operators.append(table)
        return output

    def describe(self, mean: Sequence[float], std: Sequence[float], labels_name: str) -> None:
        """Records that the input is (pixel - mean) / std, and which file names the classes."""
        normalisation = {0: np.uint8(1), 1: {0: np.array(mean, "<f4"), 1: np.array(std, "<f4")}}
        labels = {0: labels_name, 2: np.int8(2)}
        subgraph = {2: [{4: [normalisation]}], 3: [{6: [labels]}]}
        record = FlatBuffer({3: [subgraph], 7: "1.0.0"}, b"M001")
        self.metadata.append({0: "TFLITE_METADATA", 1: self._buffer(bytes(record.data))})

    def encode(
        self, inputs: Sequence[int], outputs: Sequence[int], files: dict[str, str] | None = None
    ) -> bytes:
        """The whole file. Any `files` follow the model, in a ZIP archive."""
        ports: Table = {1: np.array(inputs, "<i4"), 2: np.array(outputs, "<i4")}
        root = {
            0: np.uint32(3),
            1: self.codes,
            2: [{0: self.tensors, **ports, 3: self.operators}],
            4: self.buffers,
            6: self.metadata,
        }
        stream = io.BytesIO(FlatBuffer(root, b"TFL3").data)
        for name, text in (files or {}).items():
            with zipfile.ZipFile(stream, "a") as archive:
                archive.writestr(zipfile.ZipInfo(name), text)
        return stream.getvalue()
