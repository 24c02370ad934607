#!/usr/bin/env bash
# Times a training run alone, replayed and recorded, from start to exit: overhead.sh SAMEBITS [OPTIONS OF train.py]
set -euo pipefail
samebits=$1
train=(python3 "$(dirname "${BASH_SOURCE[0]}")/train.py" "${@:2}")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

TIMEFORMAT='alone: %R s'
time "${train[@]}"
TIMEFORMAT='replayed: %R s'
time "$samebits" trace --contract none --json "$folder/result.json" -- "${train[@]}" | tail -n 1
TIMEFORMAT='recorded: %R s'
time "$samebits" trace --record "$folder/record" -- "${train[@]}"
du -m "$folder/record"
TIMEFORMAT='compared with itself: %R s'
time "$samebits" diff "$folder/record" "$folder/record"
