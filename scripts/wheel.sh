#!/usr/bin/env bash
# wheel.sh FOLDER builds a manylinux_2_28 wheel for this machine's processor, and leaves it in FOLDER.
# Further arguments go to CMake. It keeps its tools in .deps/wheel. docs/installing.md has the details.
set -euo pipefail
if (($# == 0)) || [[ $1 == -* ]]; then
    echo "usage: $0 FOLDER [CMAKE_OPTION...]" >&2
    exit 2
fi
mkdir -p "$1"
destination=$(realpath "$1")
shift
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck source=scripts/debian.sh
source scripts/debian.sh

tools=$PWD/.deps/wheel
prefix=$tools/env python=$tools/python
sysroot=sysroot_linux-$(uname -m | sed s/x86_//)
# Every CUDA from 12.0 on accepts GCC 12.
packages=("$sysroot=2.28" gcc=12 gxx=12 binutils pkg-config "${conda_libraries[@]}")
requirements=(scikit-build-core cmake ninja auditwheel patchelf wheel)
settings=(-DCMAKE_C_COMPILER="$prefix/bin/gcc" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib"
    -DSAMEBITS_STATIC_GSL=ON "$@")
have_toolkit || requirements+=("$pypi_package")

if [[ $(cat "$tools/installed" 2>/dev/null) != "${packages[*]}" ]]; then
    client=$(conda_client) || {
        echo "A wheel's compiler and libraries come from conda-forge. Install micromamba, mamba or conda." >&2
        exit 2
    }
    echo "Installing from conda-forge into .deps/wheel (about 1 GB): ${packages[*]}" >&2
    rm -rf "$prefix" "$tools/installed" "$tools/build"
    "$client" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
    echo "${packages[*]}" >"$tools/installed"
fi
python_environment "$python" "${requirements[@]}"
have_toolkit || settings+=(-DSAMEBITS_NVCC="$(echo "$python"/lib/python3*/site-packages/nvidia/cu13/bin/nvcc)")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$python/bin:$prefix/bin:$PATH
PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig PKG_CONFIG_PATH='' \
    SKBUILD_BUILD_DIR=$tools/build SKBUILD_CMAKE_ARGS=$(IFS=';' && echo "${settings[*]}") \
    pip wheel --quiet --no-build-isolation --no-deps --wheel-dir "$work/built" .

# manylinux promises a GLib, but one too old for us. Under the name of its real file, auditwheel copies in ours.
wheel unpack --dest "$work/plain" "$work"/built/*.whl >/dev/null
patchelf --replace-needed libglib-2.0.so.0 "$(basename "$(realpath "$prefix/lib/libglib-2.0.so.0")")" \
    "$work"/plain/*/samebits/bin/samebits
wheel pack --dest-dir "$work/built" "$work"/plain/* >/dev/null

# This fails if the program needs a newer glibc.
auditwheel repair --plat "manylinux_2_28_$(uname -m)" --only-plat --wheel-dir "$work/repaired" "$work"/built/*.whl
wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl >/dev/null
python packaging/wheel/add_notices.py "$prefix" "$work"/unpacked/*
wheel pack --dest-dir "$destination" "$work"/unpacked/*
