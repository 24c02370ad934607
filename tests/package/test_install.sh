#!/usr/bin/env bash
# An installed samebits does its job after it has been moved, from each package, and in a user's CTest.
set -euxo pipefail
build=$1 work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

finds_the_race() {
    "$1/bin/samebits" run "$1/share/samebits/experiments/missing_barrier.yaml" --backend sim --variant broken \
        --blocks 64 --archs sm_80 --runs 2 >report.txt
    grep 'data-race (bug)' report.txt
    for file in man/man1/samebits.1 bash-completion/completions/samebits doc/samebits/copyright \
        samebits/schemas/result.schema.json; do
        test -s "$1/share/$file"
    done
}

prefix="$work/moved é"
cmake --install "$build" --prefix "$work/first" >/dev/null
mv first "$prefix"
finds_the_race "$prefix"

mkdir "a project"
cp -r "$prefix/share/samebits/kernels" "$prefix/share/samebits/experiments" "a project"
cat >"a project/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES NONE)
find_package(samebits 0.1 REQUIRED)
enable_testing()
foreach(variant repaired broken)
    samebits_add_test(${variant} EXPERIMENTS experiments/failing_assert.yaml
                      ARGS --variant ${variant} --backend sim --blocks 64 --archs sm_80 --runs 2)
endforeach()
END
cmake -S "a project" -B user -DCMAKE_PREFIX_PATH="$prefix"
ctest --test-dir user -R repaired --no-tests=error --output-on-failure
ctest --test-dir user -R broken && exit 1
grep -q '"causes":\["assert"' user/broken.json
grep -q '1 of 1 variant passed' user/repaired.html

cpack --config "$build/CPackConfig.cmake" -B packages
tar -xf packages/*.tar.gz
finds_the_race samebits-*
if grep -q '^set(CPACK_GENERATOR .*DEB' "$build/CPackConfig.cmake"; then
    dpkg-deb --field packages/*.deb Depends | grep libc6
    dpkg-deb --extract packages/*.deb deb
    finds_the_race deb/usr
fi
