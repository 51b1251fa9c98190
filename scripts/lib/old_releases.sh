# Builds earlier releases from this repository's history, for tests/compat and the benchmarks. Source it after common.sh.
# shellcheck shell=bash

declare -A release_commits=(
  [0.1.0]=55cb4767e911b5109add0d5c25802ca86f00b120
  [0.2.0]=29e3644f3d897e708f8b39fc3e8be8fd9e0c7d70
)

# old_releases.cmake reads the same folder.
old_releases=$PWD/build/old-releases

# find_old_release VERSION: fails, and says what to do, if the history does not reach that release.
find_old_release() {
  local commit=${release_commits[$1]}
  if [[ -d $old_releases/$1/source ]] || git cat-file -e "$commit^{commit}" 2>/dev/null; then
    return 0
  fi
  say "Release $1 is commit $commit, and this copy of the project does not have it."
  if [[ $(git rev-parse --is-shallow-repository 2>/dev/null) == true ]]; then
    say "This clone is shallow. Run: git fetch --unshallow"
  else
    say "Install git, and work in a full clone of the repository."
  fi
  return 1
}

# build_old_release VERSION PURPOSE: leaves the sources in $old_releases/VERSION/source, and installs the release in
# $old_releases/VERSION/PURPOSE. For `bench` it is the library alone, optimised as the preset of that name is. For
# `tests` it has the command too, and is built in the least time.
build_old_release() {
  local version=$1 purpose=$2 folder=$old_releases/$1 options
  find_old_release "$version" || die "release $version cannot be built"
  if [[ ! -d $folder/source ]]; then
    # It gets its name last, so that an interrupted run leaves nothing that looks complete.
    rm -rf "$folder/source.part"
    mkdir -p "$folder/source.part"
    git archive "${release_commits[$version]}" | tar -x -C "$folder/source.part"
    mv "$folder/source.part" "$folder/source"
  fi
  case $purpose in
    bench) options=(-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DREDLOCK_BUILD_CLI=OFF) ;;
    tests)
      options=(-DCMAKE_CXX_FLAGS_RELEASE=-O0)
      # The first release's private names collide in a unity build.
      [[ $version == 0.1.0 ]] || options+=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
      ;;
    *) die "no old release is built for $purpose" ;;
  esac
  # Warnings are no errors, so that a later compiler's new ones do not stop it.
  cmake -S "$folder/source" -B "$folder/build/$purpose" -G Ninja --log-level=WARNING "${options[@]}" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_INSTALL_PREFIX="$folder/$purpose" -DCMAKE_INSTALL_LIBDIR=lib \
    -DREDLOCK_BUILD_TESTS=OFF -DREDLOCK_BUILD_BENCH=OFF -DREDLOCK_BUILD_PROMETHEUS=ON >/dev/null
  cmake --build "$folder/build/$purpose" >&2
  cmake --install "$folder/build/$purpose" >/dev/null
}
