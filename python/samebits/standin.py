"""The libraries that `samebits check` and `samebits trace` load into this process."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Mapping

SOCKET_VARIABLE = "SAMEBITS_DEVICE_SOCKET"
TRACER_VARIABLE = "SAMEBITS_TRACER_SETTINGS"


@functools.cache
def find_standin() -> ctypes.CDLL | None:
    """Returns the stand-in for CUDA, which is preloaded wherever the device is simulated."""
    process = ctypes.CDLL(None)
    return process if hasattr(process, "samebits_verdict") else None


@functools.cache
def find_tracer() -> ctypes.CDLL | None:
    """Returns the tracer. The driver loads the same file, but not before the program first uses CUDA."""
    path = os.environ.get("CUDA_INJECTION64_PATH")
    return ctypes.CDLL(path) if path and TRACER_VARIABLE in os.environ else None


def without_standin(environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment for a child that is to see the real machine, and not the simulated device."""
    plain = dict(environment)
    folder = os.path.dirname(plain.pop(SOCKET_VARIABLE, ""))
    for name in ("LD_PRELOAD", "LD_LIBRARY_PATH") if folder else ():
        kept = [path for path in plain.pop(name, "").split(":") if folder not in (path, os.path.dirname(path))]
        if any(kept):
            plain[name] = ":".join(kept)
    return plain
