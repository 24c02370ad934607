#!/usr/bin/env bash
# check_release.sh [GIT_URL] clones the project, builds and packs a static samebits, and runs it from the clone and,
# once the clone is gone, from each package. The default is this repository's last commit. The packages are left in
# the current folder.
set -euo pipefail

url=${1:-file://$(git -C "$(dirname "${BASH_SOURCE[0]}")" rev-parse --show-toplevel)}
destination=$PWD work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

finds_the_race() {
    echo "== $1"
    SAMEBITS_CACHE=$(mktemp -d -p "$work") "$1" run "$2/experiments/missing_barrier.yaml" --json result.json
    grep -q '"causes":\["data-race"' result.json
}

git clone --quiet --depth 1 "$url" clone
SAMEBITS_BUILD=build clone/scripts/build.sh -DSAMEBITS_STATIC=ON -DSAMEBITS_TESTS=OFF
finds_the_race clone/build/samebits clone

cpack --config clone/build/CPackConfig.cmake -B packages
rm -rf clone
mkdir tarball
tar -xf packages/*.tar.gz -C tarball --strip-components 1
finds_the_race tarball/bin/samebits tarball/share/samebits
dpkg-deb --extract packages/*.deb deb
finds_the_race deb/usr/bin/samebits deb/usr/share/samebits
cp -v packages/*.tar.gz packages/*.deb "$destination"
