#!/bin/sh
# start.sh SECRET_FOLDER [ARGUMENT...]: writes the ACL into the working directory, and becomes the Redis server.
#
# Each file of the Secret is a password of the user `locker`, so that two can be valid while clients change over.
set -eu
here=$(dirname "$0") secret=$1
shift
umask 077

# Prints a file's password as the ACL takes it. Clients drop a byte order mark and white space too.
hash_of() {
  password=$(LC_ALL=C sed "s/^$(printf '\357\273\277')//; s/^[[:space:]]*//; s/[[:space:]]*\$//; /^\$/d" "$1")
  if [ -z "$password" ] || [ "$(printf %s "$password" | wc -l)" -ne 0 ]; then
    echo "$1 must hold a password alone, on one line" >&2
    exit 1
  fi
  printf '#%.64s' "$(printf %s "$password" | sha256sum)"
}

locker=
for file in "$secret"/*; do
  locker="$locker $(hash_of "$file")"
done

# The probe has a password of its own, so that a change to the Secret cannot make every node unready.
head -c 32 /dev/urandom | sha256sum | cut -c 1-64 >probe-password
probe=$(hash_of probe-password)

# The hashes go in through a pipe, to keep them off the command line.
echo "s/ LOCKER_PASSWORDS/$locker/; s/PROBE_PASSWORD/$probe/" | sed -f /dev/stdin "$here/users.acl" >users.acl
exec redis-server "$here/redis.conf" "$@"
