#!/bin/sh
# postgres.sh FOLDER [ARGUMENT...]: becomes a new PostgreSQL server that listens only on a socket in FOLDER, for the user
# "postgres". The arguments override the settings below. SIGQUIT ends it, and so does the death of its parent.
set -eu
folder=$1
shift

# Debian keeps the server's programs off the PATH.
for bin in /usr/lib/postgresql/*/bin; do
  PATH=$bin:$PATH
done

launch="setpriv --pdeathsig QUIT"
if [ "$(id -u)" = 0 ]; then # PostgreSQL refuses to run as root.
  chown 65534 "$folder"
  launch="$launch --reuid 65534 --regid 65534 --clear-groups"
fi

cd "$folder"
$launch initdb --pgdata data --username postgres --auth trust --no-locale --encoding UTF8 --no-sync
exec $launch postgres -D data -c listen_addresses= -c unix_socket_directories="$folder" -c port=5432 \
  -c unix_socket_permissions=0700 -c fsync=off -c jit=off "$@"
