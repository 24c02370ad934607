"""Views the arrays of NumPy, PyTorch, CuPy, JAX and other DLPack libraries as elements of samebits' types."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The element types by their names in NumPy and ml_dtypes. A complex number counts as two floats.
TYPES = {
    "bool": "u8",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"complex{2 * bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "float8_e4m3fn": "e4m3",
    "float8_e5m2": "e5m2",
}

# DLDataTypeCode and DLDeviceType in dlpack.h. The host can read kDLCPU and kDLCUDAHost memory.
_DLPACK_NAMES = {
    0: "int{}",
    1: "uint{}",
    2: "float{}",
    4: "bfloat{}",
    5: "complex{}",
    6: "bool",
    10: "float8_e4m3fn",
    12: "float8_e5m2",
}
_DLPACK_CPU = 1
_DLPACK_HOST_DEVICES = (_DLPACK_CPU, 3)

# How each package brings an array to the host. DLPack's own request for a copy is too recent for many installations,
# and it covers neither a tensor that needs a gradient nor a sharded array.
_HOST_COPIES: dict[str, Callable[[Any], Any]] = {
    "torch": lambda tensor: tensor.detach().resolve_conj().resolve_neg().cpu(),
    "cupy": lambda array: array.get(),
    "jax": np.asarray,
    "jaxlib": np.asarray,
}


@dataclass(frozen=True)
class HostArray:
    """An array in host memory, with the strides that it came with."""

    elements: NDArray[Any]
    """Only their size counts, since NumPy lacks some of the types."""
    dtype: str
    """A key of TYPES."""

    @property
    def type(self) -> str:
        return TYPES[self.dtype]

    @property
    def count(self) -> int:
        """Elements of `type`."""
        return self.elements.size * (2 if self.dtype.startswith("complex") else 1)

    def packed(self) -> memoryview:
        """The bytes of the elements in C order."""
        return np.ascontiguousarray(self.elements).reshape(-1).view(np.uint8).data


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not isinstance(value, type)


def is_on_host(array: Any) -> bool:
    return array.__dlpack_device__()[0] in _DLPACK_HOST_DEVICES


def to_host(value: Any, name: str) -> HostArray:
    """Takes an array or a number. Only an array on a device is copied. `name` is for the error."""
    for kind in type(value).__mro__:
        if copy := _HOST_COPIES.get(kind.__module__.partition(".")[0]):
            value = copy(value) if is_array(value) else value
            break
    if isinstance(value, np.ndarray | np.generic | int | float | complex):
        elements = np.asarray(value)
        array = HostArray(elements.astype(elements.dtype.newbyteorder("="), copy=False), elements.dtype.name)
    elif is_array(value):
        export = _Export(value)
        array = HostArray(np.asarray(export), export.dtype)
    else:
        raise TypeError(f"{name} is a {type(value).__name__}, which is neither an array nor a number")
    if array.dtype not in TYPES:
        raise TypeError(f"{name} has elements of type {array.dtype}; the types are {', '.join(TYPES)}")
    return array


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_tensor_in_capsule = ctypes.PYFUNCTYPE(ctypes.POINTER(_DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Export:
    """Shows NumPy the memory of a DLPack capsule. numpy.from_dlpack would refuse bfloat16 and the 8-bit floats."""

    def __init__(self, array: Any) -> None:
        # The capsule is never marked as used, so it releases the memory when the last view of this object goes.
        self._capsule = array.__dlpack__() if is_on_host(array) else array.__dlpack__(dl_device=(_DLPACK_CPU, 0))
        tensor = _tensor_in_capsule(self._capsule, b"dltensor").contents
        if tensor.device[0] not in _DLPACK_HOST_DEVICES:
            raise TypeError(f"a {type(array).__name__} did not copy itself to the host; copy it there first")
        known = _DLPACK_NAMES.get(tensor.code) if tensor.lanes == 1 else None
        self.dtype: str = known.format(tensor.bits) if known else f"{tensor.code} of DLPack, in {tensor.lanes} lanes"
        size = max(tensor.bits // 8, 1)
        self.__array_interface__ = {
            "version": 3,
            "typestr": f"V{size}",
            "shape": tuple(tensor.shape[: tensor.ndim]),
            "strides": tuple(size * stride for stride in tensor.strides[: tensor.ndim]) if tensor.strides else None,
            "data": (tensor.data + tensor.byte_offset, True) if tensor.data else b"",
        }
