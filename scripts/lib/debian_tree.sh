# Makes and enters Debian systems in folders, so that a test can use another release, or one with nothing installed.
# It needs root. Source it after common.sh.
# shellcheck shell=bash

# in_tree FOLDER COMMAND...: runs the command in the tree, with none of the caller's environment. The project has the
# same path there and is the working folder, the network is this machine's, and no process outlives the command.
in_tree() {
  bwrap --bind "$1" / --dev /dev --proc /proc --ro-bind /sys /sys --perms 1777 --tmpfs /tmp \
    --ro-bind /etc/hosts /etc/hosts --ro-bind /etc/resolv.conf /etc/resolv.conf --bind "$PWD" "$PWD" --chdir "$PWD" \
    --unshare-pid --die-with-parent --cap-add ALL \
    --clearenv --setenv PATH /usr/sbin:/usr/bin:/sbin:/bin --setenv HOME /root --setenv LANG C.UTF-8 -- "${@:2}"
}

# require_tree FOLDER RELEASE: makes a minimal system of a release such as trixie, unless the folder has one.
require_tree() {
  local tree=$1 release=$2
  ((EUID == 0)) || die "only root can make or enter a Debian tree"
  require_packages bubblewrap debian-archive-keyring debootstrap
  [[ ! -d $tree ]] || return 0
  say "Making a Debian $release tree in $tree"
  # It gets its name last, so that an interrupted run leaves nothing that looks complete. What debootstrap mounts
  # ends with its namespace.
  rm -rf "$tree.part"
  mkdir -p "$tree.part"
  unshare --mount debootstrap --variant=minbase "$release" "$tree.part" >/dev/null ||
    die "debootstrap failed. See $tree.part/debootstrap/debootstrap.log."
  # Packages must not start their servers, and a tree that can be made again need not wait for the disk.
  install /dev/stdin "$tree.part/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
  echo force-unsafe-io >"$tree.part/etc/dpkg/dpkg.cfg.d/unsafe-io"
  mv "$tree.part" "$tree"
}

# require_tree_packages FOLDER PACKAGE...: installs those that the tree lacks.
require_tree_packages() {
  in_tree "$1" bash -c 'source scripts/lib/common.sh && require_packages "$@"' scripts/lib/common.sh "${@:2}"
}
