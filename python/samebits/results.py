"""A stored result as typed objects. The fields have the names and meanings that docs/results.md gives them."""

from __future__ import annotations

import dataclasses
import functools
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

Verdict = Literal["error", "racy", "mismatch", "within-tolerance", "bitwise-reproducible", "no-defect-found"]
Contract = Literal["bitwise", "same-architecture", "run-to-run", "tolerance", "none"]
Check = Literal["done", "reduced", "unsupported", "off"]


@dataclass(frozen=True)
class Site:
    """A line of the user's code, with its callers, innermost first."""

    file: str = ""
    line: int = 0
    role: str = ""
    source: str = ""
    function: str = ""
    on_host: bool = False
    stack: tuple[Site, ...] = ()


@dataclass(frozen=True)
class Finding:
    """The evidence for one cause."""

    cause: str
    sites: tuple[Site, ...] = ()
    subject: str = ""
    param: str = ""
    values: tuple[float, ...] = ()
    message: str = ""
    why: str = ""
    repair: str = ""
    count: int = 0
    waiver: str = ""


@dataclass(frozen=True)
class Distribution:
    """One kind of error, over the elements that differ by a finite amount."""

    mean: float = 0.0
    deviation: float = 0.0
    median: float = 0.0
    p90: float = 0.0
    p99: float = 0.0
    max: float = 0.0
    first_bin: int = 0
    bins: tuple[int, ...] = ()


@dataclass(frozen=True)
class Element:
    """One element of one run, and the value that it was compared with."""

    run: int = 0
    index: int = 0
    got: str = ""
    want: str = ""


@dataclass(frozen=True)
class Errors:
    """How some runs differ from one array. Counts are of elements, summed over those runs."""

    compared: int = 0
    differing: int = 0
    outside: int = 0
    nans: int = 0
    infinities: int = 0
    worst: Element | None = None
    absolute: Distribution = Distribution()
    relative: Distribution = Distribution()
    ulp: Distribution = Distribution()


@dataclass(frozen=True)
class Frequency:
    """A digest, and how many runs gave it."""

    digest: str = ""
    runs: int = 0
    first_run: int = 0


@dataclass(frozen=True)
class Output:
    """One output in one cell."""

    name: str = ""
    type: str = ""
    count: int = 0
    distinct: int = 0
    digests: tuple[Frequency, ...] = ()
    nans: int = 0
    infinities: int = 0
    between_runs: Errors | None = None
    against_reference: Errors | None = None
    against_first_cell: Errors | None = None


@dataclass(frozen=True)
class Cell:
    """The runs under one set of conditions."""

    block: tuple[int, ...]
    arch: str
    device: str
    runs: int
    distinct: int
    sweep: Mapping[str, float] = field(default_factory=dict)
    skipped: str = ""
    digests: tuple[Frequency, ...] = ()
    outputs: tuple[Output, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Tolerance:
    """An element is close if `abs(got - want) <= atol + rtol * abs(want)`, or within `ulp`."""

    output: str = ""
    atol: float = 0.0
    rtol: float = 0.0
    ulp: int = 0
    basis: str = ""


@dataclass(frozen=True)
class Checks:
    """What was checked, and why not."""

    races: Check
    races_detail: str = ""


@dataclass(frozen=True)
class Variant:
    """A variant of an experiment, a kernel of a program or a repeated function, over all its cells."""

    experiment: str
    variant: str
    backend: str
    verdict: Verdict
    causes: tuple[str, ...]
    passed: bool
    contracts: Mapping[str, bool] = field(repr=False)
    checks: Checks = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    cells: tuple[Cell, ...] = field(repr=False)
    notes: tuple[Finding, ...] = field(default=(), repr=False)
    tolerances: tuple[Tolerance, ...] = field(default=(), repr=False)
    effects: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, repr=False)
class Result:
    """What one command found. It prints as the terminal's report, and a notebook shows it as the HTML report."""

    kernels: tuple[Variant, ...]
    passed: bool
    """The command's exit status was 0."""
    text: str
    html: str
    data: Mapping[str, Any]
    """The stored JSON, with the fields that have no attribute here too."""
    problems: tuple[str, ...] = ()
    regressions: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any], *, passed: bool, text: str, html: str) -> Result:
        """Takes the stored JSON, and what the command that wrote it made of it."""
        result: Result = _convert(cls, {**data, "passed": passed, "text": text, "html": html, "data": data})
        return result

    def __getitem__(self, name: str) -> Variant:
        """Returns the variant with this name, or with this `experiment/variant`."""
        names = [f"{kernel.experiment}/{kernel.variant}" for kernel in self.kernels]
        found = [kernel for kernel, full in zip(self.kernels, names, strict=True) if name in (full, kernel.variant)]
        if len(found) != 1:
            raise KeyError(f"{name} names {len(found)} variants; the result has {', '.join(names) or 'none'}")
        return found[0]

    def __iter__(self) -> typing.Iterator[Variant]:
        return iter(self.kernels)

    def __bool__(self) -> bool:
        """Is `passed`, so that `assert result` can fail."""
        return self.passed

    def __repr__(self) -> str:
        return self.text.rstrip()

    @property
    def only(self) -> Variant:
        """The variant of a result that has exactly one."""
        if len(self.kernels) != 1:
            raise ValueError(f"the result has {len(self.kernels)} variants; choose one with result[NAME]")
        return self.kernels[0]

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles out of the notebook, and its sandbox allows no scripts. Without the base,
        # a link within the page would load the notebook into the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        return f'<iframe sandbox="" title="samebits report" style="{style}" srcdoc="{escape(page)}"></iframe>'


_field_types = functools.cache(typing.get_type_hints)


def _convert(kind: Any, value: Any) -> Any:
    """Makes a value of an annotated type from JSON, and ignores the fields that the type lacks."""
    origin = typing.get_origin(kind)
    if origin is types.UnionType:
        return None if value is None else _convert(typing.get_args(kind)[0], value)
    if origin is tuple:
        return tuple(_convert(typing.get_args(kind)[0], item) for item in value)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        known = _field_types(kind)
        return kind(**{name: _convert(known[name], item) for name, item in value.items() if name in known})
    # Large counts, infinities and NaN are stored as strings.
    return kind(value) if kind in (int, float) else value
