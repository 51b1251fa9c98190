# Sourced by every script. It moves to the project's root.
# shellcheck shell=bash

set -euo pipefail
script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

# Installs those of the named Debian packages that are missing. Without apt it only lists them.
require_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This needs your system's equivalents of these Debian packages: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing the missing packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install \
    --no-install-recommends "${missing[@]}" >/dev/null
}

# What it takes to build the library and to try it.
library_packages=(g++ cmake ninja-build ccache pkg-config redis-server
  libevent-dev libexpected-dev libfmt-dev libhiredis-dev liblua5.1-0-dev libssl-dev)

# What it takes to configure and build any target of the presets.
require_build_packages() {
  require_packages "${library_packages[@]}" \
    libcli11-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev libcurl4-openssl-dev \
    libboost-dev libgtest-dev libpq-dev librapidcheck-dev libspdlog-dev python3-cffi python3-dev
}

# configure PRESET [CMAKE_OPTION...]
configure() { cmake --preset "$@" --log-level=WARNING >/dev/null; }

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  [[ -f build/$preset/build.ninja ]] || configure "$preset"
  cmake --build --preset "$preset" --target "${@:-all}" >&2
}

# What the tests run, beside Redis.
require_test_packages() {
  require_build_packages
  require_packages mariadb-server openssl postgresql prometheus procps python3 python3-psycopg \
    python3-pymysql python3-pytest python3-redis python3-yaml util-linux wrk zsh \
    python3-celery python3-eventlet python3-gevent python3-gunicorn python3-prometheus-client python3-trio
}

# shellcheck disable=SC2034 # The scripts that source this file use them.
sanitizer_packages=(clang-19 libclang-rt-19-dev llvm-19) \
  lint_packages=(clang-format-19 clang-tidy-22 git python3 python3-venv shellcheck)

# require_python NAME REQUIREMENT...: puts a virtual environment with these packages first on the PATH.
require_python() {
  local venv=$PWD/build/venv/$1
  shift
  require_packages python3 python3-venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet "$@" >&2
  PATH=$venv/bin:$PATH
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^$/s/^# \?//p' "$script"; }
