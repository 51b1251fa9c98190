#!/bin/sh
# redis.sh FOLDER HOST PORT [ARGUMENT...]: becomes a Redis server on that address and on the socket FOLDER/redis.sock.
# The program is $REDLOCK_TEST_SERVER, or else redis-server. It needs nothing else, so it runs in any image of Redis.
#
# FOLDER/redis.conf is read first, and without one the server saves nothing. The settings below override that file,
# since callers depend on them. The arguments override both.
set -eu
folder=$1 host=$2 port=$3
shift 3

[ -e "$folder/redis.conf" ] || echo 'save ""' >"$folder/redis.conf"
exec "${REDLOCK_TEST_SERVER:-redis-server}" "$folder/redis.conf" --bind "$host" --port "$port" --protected-mode no \
  --unixsocket "$folder/redis.sock" --unixsocketperm 700 --dir "$folder" --pidfile "$folder/pid" --logfile "" \
  --requirepass "" --daemonize no "$@"
