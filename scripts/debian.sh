# shellcheck shell=bash
# What the other scripts share.

have() {
    command -v "$1" >/dev/null
}

# python_environment FOLDER ARGUMENT... makes a virtual environment, unless it is there, and has pip install into it.
python_environment() {
    [[ -x $1/bin/pip ]] || python3 -m venv "$1" || { apt_install python3-venv && python3 -m venv "$1"; } || return 1
    "$1/bin/pip" install --quiet --no-compile "${@:2}"
}

# Fails where there is no apt-get, or no way to be root.
apt_install() {
    local as_root=()
    have apt-get || return 1
    if ((EUID != 0)); then
        have sudo || return 1
        as_root=(sudo)
    fi
    echo "Installing with apt-get: $*" >&2
    # One unreachable repository should not stop the packages of the others.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}
