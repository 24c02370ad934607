#!/usr/bin/env bash
# Installs what is missing, then builds samebits. Arguments go to CMake. docs/setup.md has the details.
#
#   SAMEBITS_BUILD=FOLDER   where to build, instead of build/
#   SAMEBITS_TARGET=NAME    build only that target
#   SAMEBITS_DEPS=conda     take everything from conda-forge, even where the system has it
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build=${SAMEBITS_BUILD:-build}
conda_prefix=$PWD/.deps/env

debian_packages=(build-essential cmake pkg-config libglib2.0-dev libgsl-dev libxxhash-dev libyaml-dev libjansson-dev
    libiberty-dev libzstd-dev liblz4-dev file)
conda_packages=(cuda-nvcc cuda-nvrtc-dev cuda-cupti-dev gcc gxx cmake make pkg-config glib gsl xxhash yaml jansson zstd
    lz4-c)

# shellcheck source=scripts/debian.sh
source scripts/debian.sh

have_toolkit() {
    local nvcc root header
    nvcc=$(PATH=${CUDA_HOME:-${CUDA_PATH:-}}/bin:$PATH:/usr/local/cuda/bin command -v nvcc) || return 1
    root=$(dirname "$(realpath "$nvcc")")/..
    for header in "$root"/{.,targets/*,extras/CUPTI}/include/cupti.h; do
        [[ ! -f $header ]] || return 0
    done
    return 1
}

have_libraries() {
    have cc && have c++ && have make && have cmake && have pkg-config &&
        pkg-config --exists 'glib-2.0 >= 2.68' gsl 'libxxhash >= 0.8' yaml-0.1 jansson libzstd liblz4 &&
        [[ -f $(cc -print-file-name=libiberty.a) ]]
}

# A driver cannot load the PTX of a newer toolkit than itself.
toolkit_versions() {
    local driver
    driver=$(nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: \([0-9][0-9.]*\).*/\1/p') || true
    echo "cuda-version>=12${driver:+,<=$driver}"
}

install_from_conda() {
    local client
    for client in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
        have "$client" || continue
        echo "Installing from conda-forge into .deps/ (about 2 GB): ${conda_packages[*]}" >&2
        rm -rf "$conda_prefix"
        "$client" create --yes --prefix "$conda_prefix" --override-channels --channel conda-forge \
            "$(toolkit_versions)" "${conda_packages[@]}"
        echo "${conda_packages[*]}" >.deps/installed
        return
    done
    {
        have_toolkit || echo "No CUDA Toolkit with nvcc and CUPTI was found on PATH, in CUDA_HOME or in /usr/local/cuda."
        have_libraries || echo "Some of these packages are missing: ${debian_packages[*]}"
        echo "Install micromamba, mamba or conda, which need no root, and run this again to get it all from conda-forge."
    } >&2
    exit 2
}

settings=()
if [[ ${SAMEBITS_DEPS:-} == conda || -e .deps/installed ]] || ! have_toolkit ||
    ! { have_libraries || { apt_install "${debian_packages[@]}" && have_libraries; }; }; then
    [[ $(cat .deps/installed 2>/dev/null) == "${conda_packages[*]}" ]] || install_from_conda
    export PATH=$conda_prefix/bin:$PATH
    settings=(-DCMAKE_C_COMPILER="$conda_prefix/bin/gcc" -DCMAKE_PREFIX_PATH="$conda_prefix"
        -DCMAKE_BUILD_RPATH="$conda_prefix/lib" -DSAMEBITS_NVCC="$conda_prefix/bin/nvcc")
fi

cmake -S . -B "$build" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF "${settings[@]}" "$@"
cmake --build "$build" --parallel "$(nproc)" ${SAMEBITS_TARGET:+--target "$SAMEBITS_TARGET"}
