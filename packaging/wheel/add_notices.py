"""add_notices.py PREFIX FOLDER gives an unpacked wheel the licence notices of the libraries that it holds.

PREFIX is the conda environment that they came from. A library with no notice is an error.
"""

import json
import re
import shutil
import sys
from pathlib import Path

# These are inside the program or its injected libraries, so no file of the wheel shows them.
LINKED_STATICALLY = ["lib/libgsl.a", "lib/libelf.a", "lib/libxxhash.a"]
# GCC's package has no notice for its libiberty. Binutils' has, since it contains the same library.
STANDS_FOR_LIBIBERTY = "binutils_impl_"


def copy_notices(prefix: Path, record: Path, destination: Path) -> None:
    package = json.loads(record.read_bytes())
    notices = Path(package["link"]["source"], "info", "licenses")
    if not notices.is_dir():
        sys.exit(f"{record.stem} has no licence notices in {notices}")
    shutil.copytree(notices, destination / record.stem, dirs_exist_ok=True)
    # PCRE2's notice only points to such a file.
    for file in package["files"]:
        if re.fullmatch(r"share/doc/[^/]+/LICEN[CS]E[^/]*", file):
            shutil.copy(prefix / file, destination / record.stem)


def main() -> None:
    prefix, wheel = (Path(argument) for argument in sys.argv[1:])
    [destination] = wheel.glob("*.dist-info/licenses")
    records = sorted(prefix.glob("conda-meta/*.json"))
    owners = {file: record for record in records for file in json.loads(record.read_bytes())["files"]}
    # auditwheel puts a digest into the name of each library that it copies.
    copied = [
        "lib/" + re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name) for library in (wheel / "samebits.libs").iterdir()
    ]
    for file in LINKED_STATICALLY + copied:
        if file not in owners:
            sys.exit(f"{file} is from no package of {prefix}")
        copy_notices(prefix, owners[file], destination)
    [binutils] = (each for each in records if each.name.startswith(STANDS_FOR_LIBIBERTY))
    copy_notices(prefix, binutils, destination)


if __name__ == "__main__":
    main()
