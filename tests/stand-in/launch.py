"""Calls launchers, with a stand-in for the little of torch that they use. card.cpp stands in for NVIDIA's libraries.

Standard input lists the calls as JSON: a file, its function, and for each tensor its type and its elements, with reals
as their bits. Standard output lists what each gave: its type and elements, or the name of its exception.
"""

from __future__ import annotations

import array
import contextlib
import ctypes
import functools
import json
import math
import runpy
import sys
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# A module that it compiles finds its block and thread here.
CARD = ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)
CARD.begin_capture.restype = ctypes.c_void_p


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    is_floating_point: bool = False


TYPES = {kind.name: kind for kind in [Type("int8", 8), Type("int32", 32), Type("int64", 64), Type("float32", 32, True)]}


class Tensor:
    """Flat. A real is held as its bits."""

    def __init__(self, dtype: Type, cells: memoryview) -> None:
        self.dtype = dtype
        self.cells = cells

    @staticmethod
    def of(dtype: Type, values: list[int]) -> Tensor:
        half = 1 << (dtype.bits - 1)
        code = {8: "b", 32: "i", 64: "q"}[dtype.bits]
        return Tensor(dtype, memoryview(array.array(code, [(value + half) % (2 * half) - half for value in values])))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, part: slice) -> Tensor:
        return Tensor(self.dtype, self.cells[part])

    def numel(self) -> int:
        return len(self)

    def data_ptr(self) -> int:
        return ctypes.addressof(ctypes.c_char.from_buffer(self.cells)) if len(self) else 0

    def is_floating_point(self) -> bool:
        return self.dtype.is_floating_point

    def tolist(self) -> list[int]:
        return list(self.cells)

    def reshape(self, size: int) -> Tensor:
        assert size == -1
        return self

    def view(self, dtype: Type) -> Tensor:
        assert dtype.bits == self.dtype.bits
        return Tensor(dtype, self.cells)

    def to(self, dtype: Type, copy: bool = False) -> Tensor:
        assert dtype.is_floating_point == self.dtype.is_floating_point, "that would convert values, and not keep bits"
        return Tensor.of(dtype, self.tolist()) if copy or dtype != self.dtype else self

    def float(self) -> Tensor:
        return self.to(TYPES["float32"])

    def clone(self) -> Tensor:
        return self.to(self.dtype, copy=True)

    def copy_(self, source: Tensor) -> None:
        self.cells[:] = source.to(self.dtype).cells

    def zero_(self) -> None:
        self.copy_(Tensor.of(self.dtype, [0] * len(self)))

    def isnan(self) -> Tensor:
        reals = self.cells.cast("B").cast("f") if self.is_floating_point() else []
        return Tensor.of(TYPES["int8"], [math.isnan(real) for real in reals])

    def any(self) -> bool:
        return any(self.cells)


class Stream:
    def __init__(self) -> None:
        self.cuda_stream = id(self)


STREAMS = [Stream()]


class Graph:
    handle: int

    def replay(self) -> None:
        assert CARD.replay(ctypes.c_void_p(self.handle)) == 0


@contextlib.contextmanager
def capture(graph: Graph, stream: Stream) -> Iterator[None]:
    STREAMS.append(stream)
    graph.handle = CARD.begin_capture(ctypes.c_void_p(stream.cuda_stream))
    yield
    CARD.end_capture()
    STREAMS.pop()


def zeros(count: int, dtype: Type, device: int) -> Tensor:
    assert device == 0
    CARD.make_context_current()
    return Tensor.of(dtype, [0] * count)


def stand_in_for_torch() -> types.ModuleType:
    cuda = types.SimpleNamespace(
        CUDAGraph=Graph,
        Stream=Stream,
        graph=capture,
        current_device=lambda: 0,
        current_stream=lambda: STREAMS[-1],
        get_device_capability=lambda _: (8, 0),
    )
    torch = types.ModuleType("torch")
    vars(torch).update(TYPES, Tensor=Tensor, zeros=zeros, cuda=cuda, version=types.SimpleNamespace(cuda="13.0"))
    return torch


@functools.cache
def load(file: str) -> dict[str, Any]:
    return runpy.run_path(file)


def call(file: str, function: str, tensors: list[tuple[str, list[int]]]) -> Tensor | Exception:
    try:
        result: Tensor = load(file)[function](*(Tensor.of(TYPES[name], values) for name, values in tensors))
    except (ArithmeticError, TypeError, ValueError) as error:
        return error
    return result


def main() -> None:
    sys.modules["torch"] = stand_in_for_torch()
    # No result is read until all are made, so that one which a later call overwrites is seen.
    results = [call(*each) for each in json.load(sys.stdin)]
    shown = [[each.dtype.name, each.tolist()] if isinstance(each, Tensor) else type(each).__name__ for each in results]
    json.dump(shown, sys.stdout)


if __name__ == "__main__":
    main()
