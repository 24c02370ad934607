"""The commands `run` and `report` as functions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

from .program import StrPath, call_for_result
from .results import Result

Backend = Literal["auto", "gpu", "sim"]


def run(
    *experiments: StrPath,
    backend: Backend = "auto",
    device: int | str | None = None,
    runs: int | None = None,
    seed: int | None = None,
    blocks: Iterable[int | tuple[int, ...]] | None = None,
    archs: str | Iterable[str] | None = None,
    params: Mapping[str, float | str] | None = None,
    variants: str | Iterable[str] = (),
    baseline: StrPath | None = None,
    verbose: bool = False,
) -> Result:
    """Runs experiments, or folders of them, as `samebits run` does. `params` is its `--set`."""
    options = {
        "backend": backend,
        "device": device,
        "runs": runs,
        "seed": seed,
        "blocks": None if blocks is None else ",".join(_block_text(block) for block in blocks),
        "archs": None if archs is None else ",".join(as_list(archs)),
        "set": [f"{name}={value}" for name, value in (params or {}).items()],
        "variant": as_list(variants),
        "baseline": baseline,
        "verbose": verbose,
    }
    return call_for_result("run", options, experiments)


def load(*results: StrPath, baseline: StrPath | None = None, verbose: bool = False) -> Result:
    """Reads a stored result, or merges several, as `samebits report` does."""
    return call_for_result("report", {"baseline": baseline, "verbose": verbose}, results)


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _block_text(block: int | tuple[int, ...]) -> str:
    return "x".join(map(str, block)) if isinstance(block, Iterable) else str(block)
