"""The functions that need NumPy or Triton. They import those when called, so that the package does without them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .commands import as_list
from .program import StrPath
from .results import Contract, Result

if TYPE_CHECKING:
    from .triton_check import TritonCheck


def repeat(
    function: Callable[..., object],
    *,
    runs: int = 100,
    sweep: Mapping[str, Iterable[float]] | None = None,
    tolerance: Mapping[str, float] | None = None,
    contract: Contract | Iterable[Contract] = "tolerance",
    name: str | None = None,
    device: str | None = None,
    baseline: StrPath | None = None,
    verbose: bool = False,
) -> Result:
    """Calls a function many times, and classifies what it returns. This checks no races.

    It may return arrays and numbers, and tuples, lists, dicts and dataclasses of them. With a `sweep`, it is called
    `runs` times for each combination of the values, which it gets as keyword arguments. `name` and `device` label the
    result.
    """
    from .repetition import classify_calls

    keys = {
        "name": name or getattr(function, "__name__", type(function).__name__),
        "device": device,
        "tolerance": None if tolerance is None else dict(tolerance),
    }
    options = {"contract": as_list(contract), "baseline": baseline, "verbose": verbose}
    return classify_calls(
        function, runs, {param: list(values) for param, values in (sweep or {}).items()}, keys, options
    )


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
