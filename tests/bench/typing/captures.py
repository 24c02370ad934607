#!/usr/bin/env python3
"""captures.py SAMEBITS FOLDER COMMAND... captures a program's kernels, and runs their experiments on the simulator.

FOLDER is a scratch copy of the program's sources, from which the program was built. After the first run, every kernel in
it is made to return at once, and the experiments run again; then the sources are put back.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

KERNEL_HEAD = re.compile(rb"__global__[^;{]*\{")


def run_captured(samebits: str, folder: Path) -> dict[str, dict[str, Any]]:
    result = folder / "run.json"
    result.unlink(missing_ok=True)
    command = [samebits, "run", str(folder / "captured"), "--backend=sim", "--runs=2", f"--json={result}"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    kernels = json.loads(result.read_text())["kernels"] if result.exists() else []
    return {kernel["experiment"]: kernel for kernel in kernels}


def run_edited(samebits: str, folder: Path) -> dict[str, dict[str, Any]]:
    originals = {path: path.read_bytes() for path in folder.rglob("*.cu*")}
    try:
        for path, text in originals.items():
            path.write_bytes(KERNEL_HEAD.sub(rb"\g<0> return;", text))
        return run_captured(samebits, folder)
    finally:
        for path, text in originals.items():
            path.write_bytes(text)


def agreement(kernel: dict[str, Any]) -> str:
    """The reference of a capture is what the program got."""
    errors = [output.get("against_reference") for cell in kernel["cells"] for output in cell["outputs"]]
    if not errors or not all(errors):
        return "no reference"
    return "other bits" if any(error["differing"] for error in errors) else "the program's bits"


def digests(kernel: dict[str, Any]) -> list[str]:
    return [entry["digest"] for cell in kernel["cells"] for entry in cell["digests"]]


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    samebits, folder = sys.argv[1], Path(sys.argv[2])
    options = ["--backend=sim", "--timeout=60", f"--capture={folder / 'captured'}", f"--json={folder / 'check.json'}"]
    subprocess.run([samebits, "check", *options, "--", *sys.argv[3:]], stdout=subprocess.DEVNULL, check=False)
    first, edited = run_captured(samebits, folder), run_edited(samebits, folder)
    for name, kernel in first.items():
        effect = (
            "did not run" if name not in edited else "same" if digests(edited[name]) == digests(kernel) else "other"
        )
        print(f"{name}: {kernel['verdict']} {kernel['causes']}, {agreement(kernel)}; edited: {effect}")


if __name__ == "__main__":
    main()
