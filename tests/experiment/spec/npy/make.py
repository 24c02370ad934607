"""Writes the files beside it, which test_array.c reads. They were last written with NumPy 2.4."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
CUBE = np.arange(24).reshape(2, 3, 4)

ARRAYS = {
    "f32": CUBE.astype("<f4"),
    "f16-big-endian": CUBE.astype(">f2"),
    "f64-big-endian-fortran": np.asfortranarray(CUBE.astype(">f8")),
    "i8-fortran": np.asfortranarray(CUBE.astype("i1")),
    "u64-transposed": np.ascontiguousarray(CUBE.T.astype("<u8")).T,
    "bool": CUBE % 2 == 1,
    "scalar": np.float64(0),
    "empty": np.zeros((3, 0), "<f4"),
    "opaque": CUBE.astype("<u2").view("V2"),
    "complex": np.zeros(1, "<c8"),
    "long-double": np.zeros(0, np.longdouble),
    "strings": np.array(["one"]),
    "dates": np.zeros(1, "datetime64[s]"),
    "objects": np.array([None]),
    "structured": np.zeros(1, [("größe", "<f4"), ("descr", "<i4")]),
}

for name, array in ARRAYS.items():
    np.save(HERE / f"{name}.npy", array)
for version in (2, 3):
    with open(HERE / f"i32-version-{version}.npy", "wb") as file:
        np.lib.format.write_array(file, CUBE.astype("<i4"), (version, 0))
with open(HERE / "archive.npy", "wb") as file:
    np.savez(file, CUBE[0, 0])
with open(HERE / "two-arrays.npy", "wb") as file:
    np.save(file, CUBE[0, 0])
    np.save(file, CUBE[0, 1])
