#!/bin/sh
# Succeeds once the server in the working directory has been up for so long that every client counts its vote.
# It asks the server and keeps no state, so a container that is restarted in place is unready again.
#
# It sees only uptime. So it misses a guard that a flush began, and a client that is cut off for longer than it allows.
# It opens early if the host's clock steps forward, or if drift_factor is above the default. That can cost leases and
# calls, but gives no second holder, since each client keeps its own guard.
set -eu

# A client whose connection fell silent replaces it within 6 s, and its next try can hang for 4 s more.
reconnection=10
# A new process learns the start of the guard from other clients' health checks, which takes up to two of them.
new_process=4
# Redis can overstate its uptime by a second.
rounding=1

fail() {
  echo "$1"
  exit 1
}

number=${REDLOCK_MAX_TTL%%[!0-9]*}
case $REDLOCK_MAX_TTL in
  [!1-9]* | '') max_ttl= ;;
  "${number}ms") max_ttl=$(((number + 999) / 1000)) ;;
  "$number" | "${number}s") max_ttl=$number ;;
  "${number}m") max_ttl=$((number * 60)) ;;
  "${number}h") max_ttl=$((number * 3600)) ;;
  *) max_ttl= ;;
esac
[ -n "$max_ttl" ] || fail "REDLOCK_MAX_TTL must be a whole number of ms, s, m or h, such as 90s"
drift=$((max_ttl / 100 + 1))
gate=$((max_ttl + drift + reconnection + new_process + rounding))

uptime=$(REDISCLI_AUTH=$(cat probe-password) redis-cli -s redis.sock --user probe INFO server |
  sed -n 's/^uptime_in_seconds:\(-*[0-9]*\).*/\1/p')
[ -n "$uptime" ] || fail "Redis does not give its uptime"
[ "$uptime" -ge "$gate" ] || fail "Waiting out the restart guard, until Redis has been up for $gate s"
