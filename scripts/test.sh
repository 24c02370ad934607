#!/usr/bin/env bash
# Builds samebits and runs its tests. Those that need a GPU are skipped without one. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/build.sh -DSAMEBITS_TESTS=ON "$@"
[[ ! -e .deps/installed ]] || PATH=$PWD/.deps/env/bin:$PATH
ctest --test-dir "${SAMEBITS_BUILD:-build}" --parallel "$(nproc)" --output-on-failure --no-tests=error
