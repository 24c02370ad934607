#!/usr/bin/env bash
# Traces the programs beside this script, and leaves what was observed in FOLDER.
#
#   capture.sh SAMEBITS FOLDER cuda          the *.log files of tests/trace/captured, when a replay's frames change
#   capture.sh SAMEBITS FOLDER frameworks    PyTorch, Triton, CuPy and JAX
#   capture.sh SAMEBITS FOLDER simulated     without a GPU; FOLDER has simulated.cu's program as scenes and as steps
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
samebits=$(realpath "$1")
mkdir -p "$2"
cd "$2"
trace=("$samebits" trace --backend gpu)
untraced=()

# NAME.untraced and NAME.traced get what the program prints, NAME.json the result, and NAME.log the tracer's own logs.
replay() {
    local name=$1
    shift
    # shellcheck disable=SC2016
    "${untraced[@]}" sh -c '"$@" >"$0.untraced"' "$name" "$@" >/dev/null 2>&1 &
    # shellcheck disable=SC2016
    local keep='"$@" >"$0.traced"; status=$?; cd "${SAMEBITS_TRACER_SETTINGS%/*}" || exit
        for log in replay*; do cp "$log" "$OLDPWD/$0.log${log#replay}"; done; exit $status'
    "${trace[@]}" ${timeout:+--timeout "$timeout"} ${runs:+--runs "$runs"} --json "$name.json" \
        -- sh -c "$keep" "$name" "$@" >"$name.report" 2>&1 || true
    wait $! || true
}

record() {
    "${trace[@]}" ${is_simulated:+--seed "${seed:-0}"} --record "$1.record" -- "${@:2}" >"$1.report" 2>&1 || true
}

# Its argument is the number of steps.
records() {
    record steady ./steps "$1" none 1 &
    for fault in none data scalar clock kernel crash; do
        record "$fault" ./steps "$1" "$fault" 2 &
    done
    for run in 1 2; do
        seed=$run record "threads$run" ./scenes threads &
        seed=$run record "children$run" ./scenes children &
        seed=$run record "entries$run" ./scenes entries &
    done
    "${trace[@]}" --record rare.record --until-diff 5m -- ./steps "$1" rare 1 >rare.report 2>&1 || true
    wait
}

cuda() {
    nvcc -arch=native -w "$here/programs/scenes.cu" -o scenes -lcuda &
    # For nvcc's default target, so that the driver compiles it from PTX.
    nvcc "$here/programs/steps.cu" -o steps &
    nvcc -arch=native -rdc=true "$here/programs/linked.cu" -o linked &
    wait
    for scene in verdicts hidden wide threads allocators entries killed faults children; do
        replay "$scene" ./scenes "$scene" &
    done
    replay linked ./linked &
    replay steps ./steps 5 none 1 &
    timeout=2 replay unsafe ./scenes unsafe &
    records 40
    # One at a time, since they take all the memory there is.
    ./scenes crowded >crowded.untraced
    "$samebits" trace --json crowded.json -- sh -c './scenes crowded >crowded.traced' >crowded.report 2>&1 || true
    "$samebits" trace --json full.json -- ./scenes full >full.report 2>&1 || true
}

simulated() {
    trace=("$samebits" trace --backend sim)
    is_simulated=1
    untraced=("$samebits" check --kernel '^$' --)
    runs=8 replay verdicts ./scenes verdicts &
    for scene in hidden wide threads allocators entries killed faults children; do
        runs=2 replay "$scene" ./scenes "$scene"
    done
    runs=2 timeout=0.2 replay unsafe ./scenes unsafe
    records 4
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
