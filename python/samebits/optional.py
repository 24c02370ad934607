"""The functions that need NumPy or Triton. They import those when called, so that the package does without them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .commands import as_list
from .results import Contract

if TYPE_CHECKING:
    from .triton_check import TritonCheck


def triton(
    kernel: Any,
    *,
    arch: str = "sm_90",
    outputs: str | Iterable[str] | None = None,
    uninitialized: str | Iterable[str] = (),
    reference: Mapping[str, Any] | None = None,
    runs: int = 10,
    seed: int = 0,
    tolerance: Mapping[str, float] | None = None,
    contract: Contract | Iterable[Contract] = "tolerance",
    allow: Iterable[Mapping[str, str | int]] = (),
    timeout: float | None = None,
) -> TritonCheck:
    """Checks a Triton kernel on the simulator: `samebits.triton(kernel)[grid](x, y, n, BLOCK=128)` gives a Result.

    `outputs` names the array arguments that are compared, by default all. Those that `uninitialized` names start as
    unwritten memory, and `reference` gives the right values of some. The options from `runs` on are an experiment's
    keys. The arrays are left as they are.
    """
    from .triton_check import TritonCheck

    keys = {
        "runs": runs,
        "seed": seed,
        "tolerance": None if tolerance is None else dict(tolerance),
        "contract": as_list(contract),
        "allow": [dict(waiver) for waiver in allow],
        "timeout": timeout,
    }
    compared = None if outputs is None else as_list(outputs)
    return TritonCheck(kernel, arch, compared, as_list(uninitialized), reference or {}, keys)
