#!/usr/bin/env bash
# test_aarch64.sh [REGEX] cross-builds samebits on Debian into build-aarch64/, and runs the tests whose names match under
# QEMU: by default the simulator's. The arm64 packages are only unpacked, into .deps/aarch64, and not installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck source=scripts/debian.sh
source scripts/debian.sh

tests=${1:-'^(isa|sim|tcgen05|tensor|texture|wgmma)\.'}
folder=$PWD/.deps/aarch64 build=$PWD/build-aarch64

unpack_libraries() {
    local package link
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$folder"
        -o Dir::State::status=/dev/null -o Dir::Cache="$folder")
    mkdir -p "$folder"/{lists,archives}/partial
    "${apt[@]}" update || true
    "${apt[@]}" install -y --download-only --no-install-recommends libc6-dev libstdc++6 "${debian_libraries[@]}"
    for package in "$folder"/archives/*.deb; do
        dpkg-deb --extract "$package" "$folder/root.new"
    done
    # An absolute link would lead to this machine's own files.
    find "$folder/root.new" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
        ln -sfn "$folder/root$(readlink "$link")" "$link"
    done
    mv "$folder/root.new" "$folder/root"
}

{ have aarch64-linux-gnu-gcc && have qemu-aarch64; } || apt_install gcc-aarch64-linux-gnu qemu-user
[[ -d $folder/root ]] || unpack_libraries

cmake -S . -B "$build" --log-level=WARNING -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64.cmake -DSAMEBITS_WERROR=ON
mapfile -t targets < <(ctest --test-dir "$build" --show-only --tests-regex "$tests" 2>/dev/null | sed -n 's/^ *Test *#[0-9]*: //p')
cmake --build "$build" --parallel "$(nproc)" --target samebits "${targets[@]}"

# The tests start the program themselves, which the kernel cannot do with a foreign one.
export SAMEBITS_PROGRAM=$build/emulated-samebits
printf '#!/usr/bin/env bash\nexec qemu-aarch64 -L %q %q "$@"\n' "$folder/root" "$build/samebits" >"$SAMEBITS_PROGRAM"
chmod +x "$SAMEBITS_PROGRAM"
ctest --test-dir "$build" --parallel "$(nproc)" --tests-regex "$tests" --output-on-failure --no-tests=error
