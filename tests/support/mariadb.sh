#!/bin/sh
# mariadb.sh FOLDER [ARGUMENT...]: becomes a new MariaDB server that listens only on FOLDER/mysql.sock, for the user
# "root". The arguments override the settings below. SIGKILL ends it, and so does the death of its parent.
# If $REDLOCK_TEST_MYSQLD is set, it becomes that MySQL server instead.
set -eu
folder=$1
shift

PATH=$PATH:/usr/sbin
set -- --no-defaults --datadir="$folder/data" --tmpdir="$folder" --user="$(id -un)" --socket="$folder/mysql.sock" \
  --skip-networking --innodb-flush-log-at-trx-commit=0 --sync-binlog=0 "$@"
if [ -n "${REDLOCK_TEST_MYSQLD-}" ]; then
  "$REDLOCK_TEST_MYSQLD" "$@" --initialize-insecure
  exec setpriv --pdeathsig KILL "$REDLOCK_TEST_MYSQLD" "$@" --mysqlx=off
fi
mariadb-install-db --no-defaults --datadir="$folder/data" --auth-root-authentication-method=normal --skip-test-db \
  --innodb-flush-log-at-trx-commit=0
exec setpriv --pdeathsig KILL mariadbd "$@"
