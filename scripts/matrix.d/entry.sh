# Sourced by each script that scripts/matrix runs. Their arguments are the entry's name and then options for CTest.
# shellcheck shell=bash

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../lib/common.sh"

entry=$1
ctest_options=("${@:2}")
folder=$PWD/build/matrix/${entry/=/-}

# Adds lines of the form "name version" to the summary.
note_versions() { cat >>"$folder/versions"; }

# note_packages PACKAGE...: notes the upstream version of each Debian package.
note_packages() {
  dpkg-query -W -f '${Package} ${Version}\n' "$@" | sed -E 's/(-dev)? ([0-9]+:)?([0-9.]*[0-9]).*/ \3/' |
    note_versions
}

# conda create|install OPTION...: runs micromamba on the entry's prefix.
conda() {
  command -v micromamba >/dev/null || die "this needs micromamba. Install it from conda-forge."
  micromamba "$@" --quiet --yes --override-channels --channel conda-forge --prefix "$folder/prefix"
}

# build_entry [CMAKE_OPTION...]: builds what the preset `release` does, but for the benchmarks and the Python package.
build_entry() {
  configure release -B "$folder/build" -UPython_EXECUTABLE \
    -DREDLOCK_BUILD_BENCH=OFF -DREDLOCK_BUILD_PYTHON=OFF "$@"
  nice cmake --build "$folder/build" -j "$(nproc)" -- -k 0 >&2
}

# test_in BUILD_FOLDER [CTEST_OPTION...]
test_in() { ctest --test-dir "$@" -j 4 --timeout 300 --output-on-failure --no-tests=error "${ctest_options[@]}"; }
