#!/bin/sh
# postgres.sh FOLDER: becomes a new PostgreSQL server that listens only on a socket in FOLDER, for the user "postgres".
# SIGQUIT ends it, and so does the death of its parent.
set -eu
folder=$1

# Debian keeps the server's programs off the PATH.
for bin in /usr/lib/postgresql/*/bin; do
  PATH=$bin:$PATH
done

set -- setpriv --pdeathsig QUIT
if [ "$(id -u)" = 0 ]; then # PostgreSQL refuses to run as root.
  chown 65534 "$folder"
  set -- "$@" --reuid 65534 --regid 65534 --clear-groups
fi

cd "$folder"
"$@" initdb --pgdata data --username postgres --auth trust --no-locale --encoding UTF8 --no-sync
exec "$@" postgres -D data -c listen_addresses= -c unix_socket_directories="$folder" -c port=5432 \
  -c unix_socket_permissions=0700 -c fsync=off -c jit=off
