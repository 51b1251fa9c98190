#!/bin/sh
# settle.sh DAY: the job of main.cpp, with psql 15 or later.
set -eu
day=$(date -I -d "${1:?usage: settle.sh YYYY-MM-DD}") # Two spellings of a day would be two keys.

redlock run -w 30s settlement -- psql -qX --single-transaction -v ON_ERROR_STOP=1 -v day="$day" -f - <<'SQL'
\getenv fence REDLOCK_FENCE
SELECT redlock_enter('settlement', :fence);
SELECT pay_out(:'day') WHERE redlock_once('settlement:' || :'day');
SQL
