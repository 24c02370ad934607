"""Marks the part of a script that `samebits check` and `samebits trace` are to examine."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .standin import find_standin, find_tracer
from .triton_ptx import share_with_standin


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    """Limits `check` and `trace` to what this process enqueues, from any thread, while a region is open.

    Without them it does nothing. Regions may nest and recur, and this also serves as a decorator.
    """
    label = name.encode(errors="replace")
    library = find_tracer() or find_standin()
    if library:
        share_with_standin()
        library.samebits_region_enter(label)
    try:
        yield
    finally:
        if library:
            library.samebits_region_leave()
