#!/usr/bin/env bash
# Builds samebits and runs the gallery: on the GPU if there is one, else on the simulator.
# Arguments go to `samebits run`, whose exit status is then passed on as it is.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

SAMEBITS_TARGET=samebits scripts/build.sh >&2
build=${SAMEBITS_BUILD:-build}
experiments=(experiments/*.yaml)
if capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader --id=0 2>/dev/null) && [[ $capability != 9.0 ]]; then
    echo "tma_pipeline needs a Hopper GPU. Simulate it: $build/samebits run experiments/tma_pipeline.yaml --backend sim" >&2
    mapfile -t experiments < <(printf '%s\n' "${experiments[@]}" | grep -v tma_pipeline)
fi
(($# == 0)) || exec "$build/samebits" run "${experiments[@]}" "$@"

status=0
"$build/samebits" run "${experiments[@]}" --json "$build/gallery.json" || status=$?
if ((status == 1)) && [[ $(grep -oE '"passed": ?false' "$build/gallery.json" | wc -l) == 1 ]]; then
    echo "The gallery ran as it should: failing_assert/broken fails on purpose."
    status=0
fi
exit "$status"
