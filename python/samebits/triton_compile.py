"""Compiles a Triton kernel for a target without a GPU, and specialises it for its arguments as a launch would."""

# Triton has no annotations, and need not be installed.
# mypy: disable-error-code="import-untyped,import-not-found"

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.jit import JITFunction, create_function_from_signature

from .triton_ptx import without_assembly_lines

WARP_SIZE = 32
_SCALAR_TYPES = {"u1": "u8", "i1": "u8", "fp16": "f16", "fp32": "f32", "fp64": "f64"}


@dataclass(frozen=True)
class Pointer:
    """Takes the place of a tensor, of which Triton reads only the type and the address's alignment."""

    dtype: str
    expression: str
    """As an experiment writes it: `x + 4`."""
    byte_offset: int

    def data_ptr(self) -> int:
        return self.byte_offset


@dataclass(frozen=True)
class Call:
    """A kernel with all its arguments and options, by name."""

    function: Any
    arguments: Mapping[str, Any]
    config: str
    """The autotuner's choices; empty without one."""


@dataclass(frozen=True)
class Compiled:
    ptx: str
    launch: dict[str, Any]
    """The keys of an experiment's launch, without the scratch pointer that Triton appends to `args`."""
    scratch_size: int


def jit_function(kernel: Any) -> Any:
    """Returns the function under the kernel's `autotune` and `heuristics`."""
    while isinstance(kernel, Autotuner | Heuristics):
        kernel = kernel.fn
    if not isinstance(kernel, JITFunction):
        raise TypeError(f"a {type(kernel).__name__} cannot be compiled; use @triton.jit, and unset TRITON_INTERPRET")
    return kernel


def calls(kernel: Any, positional: Mapping[str, Any], keywords: Mapping[str, Any], config: str = "") -> Iterator[Call]:
    """Yields a call for each configuration that the autotuner may choose, with the heuristics applied."""
    if isinstance(kernel, Heuristics):
        keywords = dict(keywords)
        for name, heuristic in kernel.values.items():
            keywords[name] = heuristic({**positional, **keywords})
        yield from calls(kernel.fn, positional, keywords, config)
    elif isinstance(kernel, Autotuner):
        prune = kernel.early_config_prune
        for choice in prune(kernel.configs, positional, **keywords) if prune else kernel.configs:
            if choice.pre_hook:
                raise ValueError("a configuration has a pre_hook, which is not run; check kernel.fn with its values")
            values = {**choice.kwargs, "num_warps": choice.num_warps, "num_stages": choice.num_stages}
            label = ",".join(filter(None, [config, *(f"{name}={value}" for name, value in values.items())]))
            yield from calls(kernel.fn, positional, dict(**keywords, **choice.all_kwargs()), label)
    else:
        defaults = {param.name: param.default for param in kernel.params if param.has_default}
        yield Call(kernel, {**defaults, **dict(**positional, **keywords)}, config)


def compile_call(
    call: Call,
    pointers: Mapping[str, Pointer],
    grid: Sequence[int] | Callable[[Mapping[str, Any]], Sequence[int]],
    capability: int,
) -> Compiled:
    function, target = call.function, GPUTarget("cuda", capability, WARP_SIZE)
    backend = make_backend(target)
    # These are the steps of JITFunction.run, which asks a driver for the target. Triton's own binder decides which
    # arguments become constants and which are known to be aligned, and both change the code.
    arguments = {"debug": bool(function.debug or triton.knobs.runtime.debug), **call.arguments, **pointers}
    bound, specialization, extra = create_function_from_signature(function.signature, function.params, backend)(
        **arguments
    )
    options, signature, constants, attributes = function._pack_args(backend, extra, bound, specialization, extra)
    args = [word for name, kind in signature.items() for word in _launch_arguments(name, kind, bound[name])]
    source = ASTSource(function, signature, constants, attributes)
    kernel = triton.compile(source, target=target, options=options.__dict__)

    facts = kernel.metadata
    extents = grid(call.arguments) if callable(grid) else grid
    if not isinstance(extents, Sequence) or not 1 <= len(extents) <= 3:
        raise TypeError(f"the grid is {extents!r}; give a tuple of one to three counts, as in kernel[(4,)]")
    x, y, z = (*map(int, extents), 1, 1)[:3]
    launch = {
        "kernel": facts.name,
        "grid": [x * facts.num_ctas, y, z],
        "block": facts.num_warps * WARP_SIZE,
        "shared": facts.shared,
        "cooperative": facts.launch_cooperative_grid,
        "cluster": facts.num_ctas if facts.num_ctas > 1 else None,
        "args": args,
    }
    scratch_size = facts.global_scratch_size * x * y * z * facts.num_ctas
    return Compiled(without_assembly_lines(kernel.asm["ptx"]), launch, scratch_size)


def _launch_arguments(name: str, kind: Any, value: Any) -> Iterator[object]:
    if isinstance(kind, tuple):
        for item_kind, item in zip(kind, value, strict=True):
            yield from _launch_arguments(name, item_kind, item)
    elif kind == "constexpr":
        return
    elif isinstance(value, Pointer):
        yield value.expression
    elif isinstance(value, int | float) and not kind.startswith("*"):
        yield {_SCALAR_TYPES.get(kind, kind): str(int(value) if isinstance(value, int) else float(value))}
    else:
        raise TypeError(f"{name} is a {kind} to Triton, but only arrays, numbers and tuples of numbers can be passed")
