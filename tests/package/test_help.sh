#!/usr/bin/env bash
# Every command and option that --help shows is in the man page, and is offered by the completion.
set -euo pipefail
build=$1 tree=$(dirname "${BASH_SOURCE[0]}")/../..
program=$build/samebits
command -v groff >/dev/null || exit 77
# shellcheck source=packaging/completion.bash
source "$tree/packaging/completion.bash"

fail() {
    echo "$1" >&2
    exit 1
}

# offered WORD... prints the completions of the last word.
offered() {
    COMP_WORDS=("$program" "$@") COMP_CWORD=$#
    _samebits "$program" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    printf '%s\n' "${COMPREPLY[@]}"
}

manual=$(groff -man -ww -Tascii -P-cbou -rLL=300n "$build/packaging/samebits.1" 2>&1)
[[ $manual != *warning:* ]] || fail "$manual"

commands=$("$program" --help | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }')
[[ $commands == *doctor* ]] || fail "--help lists no commands"
checked=0
for command in $commands; do
    grep -qx -- "$command" <<<"$(offered "")" || fail "$command is not offered"
    section=$(awk -v name="$command" '/^   samebits / { inside = $2 == name } inside' <<<"$manual")
    [[ $section ]] || fail "the man page lacks $command"
    options=$(offered "$command" --)
    for option in $("$program" "$command" --help | grep -oP '^ +(-\w, )?\K--[\w-]+'); do
        grep -qx -- "$option" <<<"$options" || fail "$command $option is not offered"
        [[ $option == --help ]] || grep -qE -- "^ +(-., )?$option(=| |$)" <<<"$section" ||
            fail "the man page lacks $command $option"
        checked=$((checked + 1))
    done
done
((checked > 20)) || fail "only $checked options were found"

[[ $(offered run --backend s) == sim ]] || fail "--backend's values are not offered"
[[ $(offered run --backend = g) == gpu ]] || fail "values are not offered after ="
[[ $(offered run "$tree/experiments/su") == "$tree/experiments/sum.yaml" ]] || fail "files are not offered"
[[ -z $(offered run --runs "") ]] || fail "files are offered for a number"
