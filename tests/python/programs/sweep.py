"""Repeats a function that chooses its kernel by the batch size, and stores the result where the argument says."""

import json
import sys
from pathlib import Path

import samebits
from device import first, launch


def first_row(rows):
    return first(launch("small" if rows < 64 else "large", blocks=rows))


result = samebits.repeat(first_row, runs=2, sweep={"rows": [1, 8, 64]})
Path(sys.argv[1]).write_text(json.dumps(result.data))
