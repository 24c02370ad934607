"""Checks a Triton kernel: writes its PTX and its arguments as an experiment, and runs that."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import is_array, is_on_host, to_host
from .commands import run
from .results import Result
from .triton_buffers import Buffer, lay_out
from .triton_compile import Pointer, calls, compile_call, jit_function

Grid = Sequence[int] | Callable[[Mapping[str, Any]], Sequence[int]]
SCRATCH = "triton_scratch"


@dataclass(frozen=True)
class TritonCheck:
    """A kernel and what to ask of it. Index it with a grid and call that, as for a launch."""

    kernel: Any
    arch: str
    outputs: Sequence[str] | None
    uninitialized: Sequence[str]
    reference: Mapping[str, Any]
    keys: Mapping[str, object]
    """Further keys of the experiment."""

    def __getitem__(self, grid: Grid) -> Callable[..., Result]:
        def check(*args: Any, **kwargs: Any) -> Result:
            folder = Path(tempfile.mkdtemp(prefix="samebits-triton-"))
            try:
                experiment = self._write_experiment(folder, grid, args, kwargs)
            except BaseException:
                shutil.rmtree(folder)
                raise
            result = run(experiment, backend="sim")
            # The report of a failure names the experiment, in its errors and in the command that replays a finding.
            if result.passed:
                shutil.rmtree(folder)
            return result

        return check

    def _write_experiment(self, folder: Path, grid: Grid, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Path:
        function = jit_function(self.kernel)
        target = re.fullmatch(r"sm_(\d{2,3})a?", self.arch)
        if not target:
            raise ValueError(f"arch is {self.arch!r}; give one such as sm_90")
        if len(args) > len(function.arg_names):
            raise TypeError(f"{function.__name__} takes {len(function.arg_names)} arguments, but got {len(args)}")
        positional = {name: _plain(value) for name, value in zip(function.arg_names, args, strict=False)}
        keywords = {name: _plain(value) for name, value in kwargs.items()}
        buffers = self._buffers({**positional, **keywords})
        pointers = {name: _pointer(buffer, name) for buffer in buffers for name in buffer.arrays}

        variants = {}
        for number, call in enumerate(calls(self.kernel, positional, keywords)):
            compiled = compile_call(call, pointers, grid, int(target[1]))
            (folder / f"{number}.ptx").write_text(compiled.ptx, encoding="utf-8")
            variant: dict[str, object] = {"source": f"{number}.ptx", "launch": [compiled.launch]}
            if compiled.scratch_size:
                variant["buffers"] = {SCRATCH: {"type": "u8", "count": compiled.scratch_size}}
                compiled.launch["args"].append(SCRATCH)
            # Configurations may differ in what the name leaves out, such as `maxnreg`.
            name = call.config or "default"
            variants[f"{name} ({number})" if name in variants else name] = variant
        references = self._write_references(folder, buffers)
        experiment = {
            "name": function.__name__,
            **self.keys,
            "buffers": {buffer.name: self._write_buffer(folder, buffer) for buffer in buffers},
            "reference": {"files": references} if references else None,
            "variants": variants,
        }
        path = folder / "experiment.yaml"
        path.write_text(json.dumps(experiment, indent=2, ensure_ascii=False, default=str), encoding="utf-8")
        return path

    def _buffers(self, arguments: Mapping[str, Any]) -> list[Buffer]:
        given = {name: value for name, value in arguments.items() if is_array(value)}
        for option, names in {
            "outputs": self.outputs or (),
            "uninitialized": self.uninitialized,
            "reference": self.reference,
        }.items():
            if unknown := [name for name in names if name not in given]:
                raise ValueError(f"{option} names {unknown[0]}, but the array arguments are {', '.join(given)}")
        # A copy from a device may have other strides than those that the kernel is given.
        if elsewhere := [name for name, value in given.items() if not is_on_host(value)]:
            raise ValueError(f"{elsewhere[0]} is on a device; pass arrays in host memory, with their own strides")
        return lay_out({name: to_host(value, name) for name, value in given.items()})

    def _write_buffer(self, folder: Path, buffer: Buffer) -> dict[str, object]:
        is_output = self.outputs is None or _any_in(buffer, [*self.outputs, *self.reference])
        count = (buffer.end - buffer.start) // buffer.element_size
        keys: dict[str, object] = {"type": buffer.type, "count": count, "output": is_output and count > 0}
        if not _any_in(buffer, self.uninitialized):
            (folder / f"{buffer.name}.bin").write_bytes(buffer.contents())
            return {**keys, "file": f"{buffer.name}.bin"}
        if len(buffer.arrays) > 1 or buffer.first.count != count:
            raise ValueError(f"{buffer.name} has gaps or overlaps another argument, so it cannot be uninitialized")
        return keys

    def _write_references(self, folder: Path, buffers: Iterable[Buffer]) -> dict[str, str]:
        files = {}
        for buffer in buffers:
            names = [name for name in buffer.arrays if name in self.reference]
            if names:
                values = {name: to_host(self.reference[name], f"the reference for {name}") for name in names}
                files[buffer.name] = f"{buffer.name}.reference.bin"
                (folder / files[buffer.name]).write_bytes(buffer.contents_with(values))
        return files


def _plain(value: Any) -> Any:
    """Triton takes Python's numbers, and not NumPy's."""
    return value.item() if isinstance(value, np.generic) else value


def _any_in(buffer: Buffer, names: Iterable[str]) -> bool:
    return any(name in buffer.arrays for name in names)


def _pointer(buffer: Buffer, name: str) -> Pointer:
    offset = buffer.byte_offset(name)
    return Pointer(buffer.arrays[name].dtype, f"{buffer.name} + {offset // buffer.element_size}", offset)
