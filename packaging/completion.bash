# shellcheck shell=bash
# Completion for samebits. The commands and options are read from its --help, so they are those of the installed version.

_samebits_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

_samebits_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_samebits() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 help
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _samebits_words "$("$program" --help | sed -n '/^Examples/q; s/^  \([a-z]*\) .*/\1/p') --help --version" "$word"
        return
    fi
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return

    # Bash splits --option=value at the sign.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    local value=
    [[ $previous == --* && $help =~ " $previous="([A-Z]+) ]] && value=${BASH_REMATCH[1]}

    if [[ $previous == --backend ]]; then
        _samebits_words "auto gpu sim" "$word"
    elif [[ $value == FOLDER ]]; then
        _samebits_files -d -- "$word"
    elif [[ -z $value && $word == -* ]]; then
        _samebits_words "$(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")" "$word"
    elif [[ -z $value || $value == FILE ]]; then
        _samebits_files -f -- "$word"
    fi
}

complete -F _samebits samebits
