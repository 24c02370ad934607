#!/usr/bin/env bash
# On a GPU, traces the programs beside this script, and leaves what was observed in FOLDER.
#
#   capture.sh SAMEBITS FOLDER cuda          the *.log files of tests/trace/captured, when a replay's frames change
#   capture.sh SAMEBITS FOLDER frameworks    PyTorch, Triton, CuPy and JAX
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
samebits=$(realpath "$1")
mkdir -p "$2"
cd "$2"

# NAME.untraced and NAME.traced get what the program prints, NAME.json the result, and NAME.log the tracer's own logs.
replay() {
    local name=$1
    shift
    "$@" >"$name.untraced" 2>/dev/null &
    # shellcheck disable=SC2016
    local keep='"$@" >"$0.traced"; status=$?; cd "${SAMEBITS_TRACER_SETTINGS%/*}" || exit
        for log in replay*; do cp "$log" "$OLDPWD/$0.log${log#replay}"; done; exit $status'
    "$samebits" trace --timeout "${timeout:-5}" --json "$name.json" -- sh -c "$keep" "$name" "$@" >"$name.report" 2>&1 || true
    wait $! || true
}

record() {
    "$samebits" trace --record "$1.record" -- "${@:2}" >"$1.report" 2>&1 || true
}

cuda() {
    nvcc -arch=native -w "$here/programs/scenes.cu" -o scenes -lcuda &
    # For nvcc's default target, so that the driver compiles it from PTX.
    nvcc "$here/programs/steps.cu" -o steps &
    nvcc -arch=native -rdc=true "$here/programs/linked.cu" -o linked &
    wait
    for scene in verdicts hidden threads allocators entries killed faults children; do
        replay "$scene" ./scenes "$scene" &
    done
    replay linked ./linked &
    replay steps ./steps 5 none 1 &
    timeout=2 replay unsafe ./scenes unsafe &
    record steady ./steps 40 none 1 &
    for fault in none data scalar clock kernel crash; do
        record "$fault" ./steps 40 "$fault" 2 &
    done
    for run in 1 2; do
        record "threads$run" ./scenes threads &
        record "children$run" ./scenes children &
        record "entries$run" ./scenes entries &
    done
    "$samebits" trace --record rare.record --until-diff 1m -- ./steps 40 rare 1 >rare.report 2>&1 || true
    wait
    # One at a time, since they take all the memory there is.
    ./scenes crowded >crowded.untraced
    "$samebits" trace --json crowded.json -- sh -c './scenes crowded >crowded.traced' >crowded.report 2>&1 || true
    "$samebits" trace --json full.json -- ./scenes full >full.report 2>&1 || true
}

frameworks() {
    local train=(python3 "$here/../../bench/trace/train.py" --deterministic --steps 100)
    replay torch python3 "$here/programs/operations.py" &
    XLA_PYTHON_CLIENT_MEM_FRACTION=.25 replay jax python3 "$here/programs/jax_operations.py" &
    record train "${train[@]}" &
    record train-again "${train[@]}" --leftovers &
    record train-fault "${train[@]}" --leftovers --fault rate &
    wait
}

"$3"
