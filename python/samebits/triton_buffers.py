"""Turns a kernel's array arguments into an experiment's buffers.

A kernel addresses memory through strides, so each buffer is a copy of the memory as it lies, gaps included. Arrays that
overlap share one buffer, or a race between them would be missed.
"""

from __future__ import annotations

import ctypes
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .arrays import HostArray

# The names to which an experiment's expressions give a meaning.
_RESERVED = re.compile(r"block(_[xyz])?|sm_count|(?i:nan|inf|true|false|null)")


@dataclass
class Buffer:
    """A stretch of host memory, named after the argument at its start."""

    arrays: dict[str, HostArray]
    start: int
    end: int

    @property
    def name(self) -> str:
        first = next(iter(self.arrays))
        return f"{first}_" if _RESERVED.fullmatch(first) else first

    @property
    def first(self) -> HostArray:
        return next(iter(self.arrays.values()))

    @property
    def type(self) -> str:
        return self.first.type

    @property
    def element_size(self) -> int:
        return self.first.elements.itemsize

    def byte_offset(self, name: str) -> int:
        return self.arrays[name].elements.ctypes.data - self.start

    def contents(self) -> bytes:
        return ctypes.string_at(self.start, self.end - self.start)

    def contents_with(self, values: Mapping[str, HostArray]) -> bytearray:
        """The contents, with other values in the place of some of the arrays."""
        contents = bytearray(self.contents())
        opaque = np.dtype(f"V{self.element_size}")
        for name, value in values.items():
            array = self.arrays[name]
            if (value.dtype, value.elements.shape) != (array.dtype, array.elements.shape):
                raise ValueError(
                    f"the reference for {name} is {value.dtype} {value.elements.shape}, "
                    f"but the argument is {array.dtype} {array.elements.shape}"
                )
            place = np.ndarray(array.elements.shape, opaque, contents, self.byte_offset(name), array.elements.strides)
            place[...] = value.elements.view(opaque)
        return contents


def _bounds(array: HostArray) -> tuple[int, int]:
    elements = array.elements
    start = elements.ctypes.data
    if elements.size == 0:
        return start, start
    reaches = [stride * (extent - 1) for stride, extent in zip(elements.strides, elements.shape, strict=True)]
    return start + sum(min(r, 0) for r in reaches), start + sum(max(r, 0) for r in reaches) + elements.itemsize


def lay_out(arrays: Mapping[str, HostArray]) -> list[Buffer]:
    """Returns the buffers in the order of the arguments."""
    buffers: list[Buffer] = []
    for name, array in sorted(arrays.items(), key=lambda item: _bounds(item[1])):
        start, end = _bounds(array)
        if not buffers or start >= buffers[-1].end:
            buffers.append(Buffer({name: array}, start, end))
            continue
        shared = buffers[-1]
        if array.type != shared.type or (start - shared.start) % shared.element_size:
            raise ValueError(f"{name} and {shared.name} overlap, so they must have the same elements")
        shared.arrays[name] = array
        shared.end = max(shared.end, end)
    order = list(arrays)
    return sorted(buffers, key=lambda buffer: min(map(order.index, buffer.arrays)))
