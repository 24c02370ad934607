#!/usr/bin/env python3
"""Time the simulator beside Oclgrind, both detecting races, on one core. Prints a Markdown table."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
THREADS = 2**20
BLOCK = 256
RUNS = 2  # the fewest that samebits accepts

# Each buffer's threads per element, and its initial value.
KERNELS = {
    "vector_add": [(1, 1), (1, 2), (1, 0)],
    "tree_reduction": [(1, 1), (BLOCK, 0)],
}


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float  # user and system time of the whole process, per run
    mebibytes: float  # peak resident memory


def measure(command: list[str], runs: int) -> tuple[Cost, str]:
    """Run a command to its end, and return its cost and what it printed."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=FOLDER)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        printed = log.read()
    if status != 0:
        sys.exit(f"{' '.join(command)} failed:\n{printed}")
    return Cost((usage.ru_utime + usage.ru_stime) / runs, usage.ru_maxrss / 1024), printed


def measure_samebits(samebits: Path, kernel: str, threads: int, scratch: Path) -> Cost:
    result = scratch / "result.json"
    options = [
        "--backend",
        "sim",
        "--runs",
        str(RUNS),
        "--set",
        f"n={threads}",
        "--json",
        str(result),
    ]
    cost, printed = measure([str(samebits), "run", f"{kernel}.yaml", *options], RUNS)
    found = json.loads(result.read_text())["kernels"][0]
    if found["verdict"] != "bitwise-reproducible" or found["checks"]["races"] != "done":
        sys.exit(f"samebits did not check all of {kernel}:\n{printed}")
    return cost


def measure_oclgrind(kernel: str, scratch: Path) -> Cost:
    buffers = [f"<size={4 * THREADS // share} fill={value} float>" for share, value in KERNELS[kernel]]
    lines = [
        "kernels.cl",
        kernel,
        f"{THREADS} 1 1",
        f"{BLOCK} 1 1",
        *buffers,
        f"<size=4 int> {THREADS}",
    ]
    launch = scratch / "launch.sim"
    launch.write_text("\n".join(lines) + "\n")
    cost, printed = measure(["oclgrind-kernel", "--data-races", "--num-threads", "1", str(launch)], 1)
    if printed.strip():
        sys.exit(f"Oclgrind complained about {kernel}:\n{printed}")
    return cost


def compare(samebits: Path, kernel: str, repeats: int, scratch: Path) -> str:
    measure_samebits(samebits, kernel, BLOCK, scratch)  # fills the compiler's cache
    ours = min(measure_samebits(samebits, kernel, THREADS, scratch) for _ in range(repeats))
    larger = min(measure_samebits(samebits, kernel, 10 * THREADS, scratch) for _ in range(repeats))
    theirs = min(measure_oclgrind(kernel, scratch) for _ in range(repeats))
    return (
        f"| {kernel} | {theirs.seconds:.2f} s, {theirs.mebibytes:.0f} MiB"
        f" | {ours.seconds:.3f} s, {ours.mebibytes:.0f} MiB | {theirs.seconds / ours.seconds:.0f}x"
        f" | {larger.seconds:.2f} s ({larger.seconds / ours.seconds:.1f}x), {larger.mebibytes:.0f} MiB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samebits", type=Path, help="the program to time, such as build/samebits")
    parser.add_argument(
        "--repeats",
        type=int,
        default=3,
        help="keep the fastest of this many (default: 3)",
    )
    arguments = parser.parse_args()
    if not shutil.which("oclgrind-kernel"):
        sys.exit("oclgrind-kernel was not found; on Debian, install the package oclgrind")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| kernel | Oclgrind | samebits | faster by | samebits, ten times the threads |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for kernel in KERNELS:
            print(
                compare(
                    arguments.samebits.resolve(),
                    kernel,
                    arguments.repeats,
                    Path(scratch),
                ),
                flush=True,
            )


if __name__ == "__main__":
    main()
