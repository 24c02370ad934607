#!/usr/bin/env python3
"""drafts.py SAMEBITS FOLDER SOURCE... drafts an experiment for each source, and runs it unedited on the simulator.

A draft counts if every one of its kernels runs to its end, writes an output, and executes at least four fifths of its
lines that access memory or synchronise. The toolkit's lines are not recorded, so a kernel that has no others does not
count. The drafts and their results are left in FOLDER.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

ENOUGH_LINES = 0.8


def lines_run(kernel: dict[str, Any]) -> tuple[int, int]:
    lines = kernel.get("coverage", {}).get("lines", [])
    return sum(line.get("ran", False) for line in lines), len(lines)


def is_exercised(kernel: dict[str, Any]) -> bool:
    ran, lines = lines_run(kernel)
    has_output = kernel.get("coverage", {}).get("outputs") == "written"
    return kernel["verdict"] != "error" and has_output and ran >= ENOUGH_LINES * lines > 0


def try_source(samebits: str, folder: Path, source: Path) -> bool:
    draft, result = folder / f"{source.stem}.yaml", folder / f"{source.stem}.json"
    result.unlink(missing_ok=True)
    with draft.open("w") as text:
        subprocess.run([samebits, "init", source.resolve()], stdout=text, check=False)
    run = subprocess.run(
        [samebits, "run", draft, "--backend=sim", "--runs=2", "--json", result], stdout=subprocess.DEVNULL, check=False
    )
    kernels = json.loads(result.read_text())["kernels"] if result.exists() else []
    counts = run.returncode < 2 and all(map(is_exercised, kernels))
    print(f"{source.stem}: {'counts' if counts else 'does not count'}, exit status {run.returncode}")
    for kernel in kernels:
        ran, lines = lines_run(kernel)
        print(f"  {kernel['variant']}: {kernel['verdict']} {' '.join(kernel['causes'])}, {ran} of {lines} lines")
    sys.stdout.flush()
    return counts


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    samebits, folder, *sources = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    print(f"{sum(try_source(samebits, Path(folder), Path(source)) for source in sources)} of {len(sources)} count")


if __name__ == "__main__":
    main()
