#!/usr/bin/env bash
# Builds samebits and runs the gallery: on the GPU if there is one, else on the simulator.
# Arguments go to `samebits run`, whose exit status is then passed on as it is.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

SAMEBITS_TARGET=samebits scripts/build.sh >&2
build=${SAMEBITS_BUILD:-build}
(($# == 0)) || exec "$build/samebits" run experiments "$@"

status=0
"$build/samebits" run experiments --json "$build/gallery.json" || status=$?
if ((status == 1)) && [[ $(grep -oE '"passed": ?false' "$build/gallery.json" | wc -l) == 1 ]]; then
    echo "The gallery ran as it should: failing_assert/broken fails on purpose."
    status=0
fi
exit "$status"
