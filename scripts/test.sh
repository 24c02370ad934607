#!/usr/bin/env bash
# Builds samebits and runs its tests. Those that need a GPU are skipped without one. Arguments go to CMake.
#
#   SAMEBITS_TEST_TOOLS=no   do not install the browser, the validators and Slurm
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck source=scripts/debian.sh
source scripts/debian.sh

# A test whose tool is missing is skipped, so a failure to install one is no reason to stop.
install_test_tools() {
    local tools=(python3-jsonschema python3-yaml libxml2-utils groff-base file chromium) missing=() tool
    ((EUID != 0)) || tools+=(slurmctld slurmd slurm-client iproute2)
    for tool in "${tools[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$tool" 2>/dev/null) == installed ]] || missing+=("$tool")
    done
    ((${#missing[@]} == 0)) || apt_install "${missing[@]}" || echo "Tests that need these are skipped: ${missing[*]}" >&2
}

[[ ${SAMEBITS_TEST_TOOLS:-} == no ]] || install_test_tools
scripts/build.sh -DSAMEBITS_TESTS=ON "$@"
[[ ! -e .deps/installed ]] || PATH=$PWD/.deps/env/bin:$PATH
ctest --test-dir "${SAMEBITS_BUILD:-build}" --parallel "$(nproc)" --output-on-failure --no-tests=error
