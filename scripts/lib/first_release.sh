# Builds the first release from this repository's history, for tests/compat and the benchmarks. Source it after common.sh.
# shellcheck shell=bash

first_release_commit=55cb4767e911b5109add0d5c25802ca86f00b120

# first_release.cmake reads the same folder.
first_release=$PWD/build/first-release

# Fails, and says what to do, if the history does not reach the first release.
find_first_release() {
  if [[ -d $first_release ]] || git cat-file -e "$first_release_commit^{commit}" 2>/dev/null; then
    return 0
  fi
  say "The first release is commit $first_release_commit, and this copy of the project does not have it."
  if [[ $(git rev-parse --is-shallow-repository 2>/dev/null) == true ]]; then
    say "This clone is shallow. Run: git fetch --unshallow"
  else
    say "Install git, and work in a full clone of the repository."
  fi
  return 1
}

# Leaves its sources in $first_release, and its libraries, headers and command in $first_release/installed.
build_first_release() {
  find_first_release || die "the first release cannot be built"
  if [[ ! -d $first_release ]]; then
    # It gets its name last, so that an interrupted run leaves nothing that looks complete.
    rm -rf "$first_release.part"
    mkdir -p "$first_release.part"
    git archive "$first_release_commit" | tar -x -C "$first_release.part"
    mv "$first_release.part" "$first_release"
  fi
  local folder=$first_release/build/release
  # It is optimised as the preset `bench` is. A later compiler's new warnings must not stop it.
  cmake -S "$first_release" -B "$folder" -G Ninja --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_INSTALL_PREFIX="$first_release/installed" -DCMAKE_INSTALL_LIBDIR=lib \
    -DREDLOCK_BUILD_TESTS=OFF -DREDLOCK_BUILD_BENCH=OFF -DREDLOCK_BUILD_PROMETHEUS=ON >/dev/null
  cmake --build "$folder" >&2
  cmake --install "$folder" >/dev/null
}
