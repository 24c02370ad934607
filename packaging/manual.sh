#!/usr/bin/env bash
# manual.sh PROGRAM PAGE writes the man page: manual.1.in, with each command as its --help describes it.
set -euo pipefail
program=$1 page=$2
version=$("$program" --version)

describe() {
    "$program" "$1" --help | sed 's/\\/\\e/g; s/-/\\-/g' | awk '
        /^Usage: / { print ".SS " substr($0, 8); next }
        /^Examples:/ { examples = 1; print ".PP\nExamples:\n.EX"; next }
        examples { print "\\&" $0; next }
        /^[A-Za-z ]*Options:$/ || /^$/ || /\\-\\-help / { next }
        /^  \\-/ {
            line = substr($0, 3); gap = index(line, "  "); text = substr(line, gap); sub(/^ +/, "", text)
            print ".TP\n\\fB" substr(line, 1, gap - 1) "\\fR\n\\&" text; next
        }
        { print "\\&" $0 }
        END { if (examples) print ".EE" }'
}

while IFS= read -r line; do
    if [[ $line == @COMMANDS@ ]]; then
        for command in $("$program" --help | sed -n '/^Examples/q; s/^  \([a-z]*\) .*/\1/p'); do
            describe "$command"
        done
    else
        printf '%s\n' "${line//@VERSION@/$version}"
    fi
done <"$(dirname "${BASH_SOURCE[0]}")/manual.1.in" >"$page.new"
mv "$page.new" "$page"
