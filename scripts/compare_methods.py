#!/usr/bin/env python3
"""Counts what each kind of evidence finds in the labelled cases, on a GPU. Prints a Markdown table."""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

DEFECTS = {
    "data-race",
    "missing-fence",
    "barrier-divergence",
    "uninitialized-read",
    "unwritten-output",
}
WORST_FIRST = ["error", "racy", "mismatch", "within-tolerance", "bitwise-reproducible"]
METHODS = {
    "plain": ["--backend=gpu", "--no-sim", "--no-disturb", "--runs=1000"],
    "sanitizer": [
        "--backend=gpu",
        "--no-sim",
        "--no-disturb",
        "--runs=2",
        "--sanitize",
    ],
    "disturbed": ["--backend=gpu", "--no-sim", "--runs=100"],
    "simulator": ["--backend=sim"],
    "default": ["--backend=gpu"],
}

Record = dict[str, Any]


def run(samebits: str, case: Path, options: list[str]) -> dict[str, Record]:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.json"
        command = [
            samebits,
            "run",
            str(case / "experiment.yaml"),
            "--json",
            str(result),
            *options,
        ]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"{case.name} could not be run:\n{done.stderr}{done.stdout}")
        return {record["variant"]: record for record in json.loads(result.read_text())["kernels"]}


def credited(method: str, record: Record) -> list[Record]:
    """The findings that count for the method: the sanitizer gets no credit for the two plain runs beside it."""
    return [f for f in record["findings"] if method != "sanitizer" or "compute-sanitizer" in f["evidence"]]


def measure(samebits: str, cases: list[Path], method: str, jobs: int) -> str:
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda case: run(samebits, case, METHODS[method]), cases))
    defects = caught = located = others = worse = 0
    for case, records in zip(cases, results):
        for variant, label in json.loads((case / "expected.json").read_text()).items():
            record, name = records[variant], f"{case.name}/{variant}"
            if label.get("cause") not in DEFECTS:
                others += 1
                if WORST_FIRST.index(record["verdict"]) < WORST_FIRST.index(label["verdict"]) or DEFECTS & set(
                    record["causes"]
                ):
                    worse += 1
                    print(
                        f"{method}: {name} is wrongly {record['verdict']} {record['causes']}",
                        file=sys.stderr,
                    )
                continue
            defects += 1
            findings = credited(method, record)
            if record["verdict"] != "racy" or not findings:
                print(f"{method}: missed {name} ({record['verdict']})", file=sys.stderr)
                continue
            caught += 1
            located += any(site["line"] in label.get("lines", []) for f in findings for site in f["sites"])
    options = " ".join(METHODS[method])
    return f"| {method} | `{options}` | {caught} of {defects} | {located} | {worse} of {others} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samebits")
    parser.add_argument("--cases", type=Path, default=Path(__file__).parent.parent / "tests" / "cases")
    parser.add_argument(
        "--method",
        action="append",
        choices=list(METHODS),
        help="only this one; may be repeated",
    )
    parser.add_argument("--jobs", type=int, default=1, help="cases at a time")
    arguments = parser.parse_args()
    cases = sorted(path.parent for path in arguments.cases.glob("*/expected.json"))
    print("| method | options | defects called `racy` | with a labelled line | others judged worse |")
    print("|---|---|---|---|---|")
    for method in arguments.method or METHODS:
        print(measure(arguments.samebits, cases, method, arguments.jobs), flush=True)


if __name__ == "__main__":
    main()
