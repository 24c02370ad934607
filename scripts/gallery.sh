#!/usr/bin/env bash
# Builds samebits and runs the gallery: on the GPU if there is one, else on the simulator.
# Arguments go to `samebits run`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

SAMEBITS_TARGET=samebits scripts/build.sh >&2
exec "${SAMEBITS_BUILD:-build}/samebits" run experiments "$@"
