"""Tells whether CUDA kernels are bitwise-reproducible, within tolerance, or racy.

This package runs the samebits program and gives its results as typed objects. It decides nothing itself.
"""

from .commands import load, run
from .optional import repeat, triton
from .program import Error, JobError, ProgramNotFoundError, find_program
from .regions import region
from .results import Cell, Errors, Finding, Output, Result, Site, Variant

__all__ = [
    "Cell",
    "Error",
    "Errors",
    "Finding",
    "JobError",
    "Output",
    "ProgramNotFoundError",
    "Result",
    "Site",
    "Variant",
    "find_program",
    "load",
    "region",
    "repeat",
    "run",
    "triton",
]
