#!/usr/bin/env python3
"""measure.py SAMEBITS prints how CPU time and peak memory grow with each size of a job, on the simulator."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

KERNEL = """
__global__ void scatter(const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&y[i / 4], x[i]);
}
"""
EXPERIMENT = """
source: scatter.cu
compiler: nvrtc
params: {{n: {elements}}}
runs: {runs}
blocks: {blocks}
buffers:
  x: {{type: f32, count: n, init: normal}}
  y: {{type: f32, count: n / 4, init: 0, output: true}}
launch: [{{kernel: scatter, threads: n, args: [x, y, n]}}]
variants: {{{variants}}}
"""
SMALLEST = {"elements": 256, "runs": 4, "cells": 1, "variants": 1, "experiments": 1}
SIZES = {
    "elements": [10**5, 10**6, 10**7],
    "runs": [10**3, 10**4, 10**5],
    "cells": [10, 100, 1000],
    "variants": [10, 100, 1000],
    "experiments": [100, 1000, 10000],
}
REPORTS = ["json", "html", "junit", "sarif", "markdown"]


def write_job(folder: Path, size: dict[str, int]) -> None:
    for old in folder.glob("*.yaml"):
        old.unlink()
    (folder / "scatter.cu").write_text(KERNEL)
    text = EXPERIMENT.format(
        elements=size["elements"],
        runs=size["runs"],
        blocks=[1024 - i for i in range(size["cells"])],
        variants=", ".join(f"v{i}: {{}}" for i in range(size["variants"])),
    )
    for i in range(size["experiments"]):
        (folder / f"e{i}.yaml").write_text(text)


def measure(samebits: str, folder: Path, size: dict[str, int]) -> str:
    write_job(folder, size)
    reports = [f"--{kind}={folder}/report.{kind}" for kind in REPORTS]
    run = subprocess.Popen(
        [samebits, "run", folder, "--backend=sim", *reports],
        env={
            **os.environ,
            "SAMEBITS_CACHE": f"{folder}/cache",
            "SAMEBITS_THREADS": "1",
        },
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(run.pid, 0)
    if status != 0:
        sys.exit(f"the job of {size} failed")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss // 1024} MiB"


def main() -> None:
    print("| what grows | from | x1 | x10 | x100 |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        # The first job fills the cache.
        measure(sys.argv[1], Path(name), SMALLEST)
        for axis, sizes in SIZES.items():
            costs = [measure(sys.argv[1], Path(name), {**SMALLEST, axis: n}) for n in sizes]
            print(f"| {axis} | {sizes[0]:,} | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    main()
