#!/bin/sh
# Succeeds once clients have watched the server in the working directory for so long that each of them counts its vote.
# It reads their count from the stamp and keeps no state, so whatever starts a guard makes the pod unready again.
#
# It opens early for a client that is cut off for longer than it allows, or whose drift_factor is above the default.
# That can cost leases and calls, but gives no second holder, since each client keeps its own guard.
set -eu

# A running client counts from its own reconnection. It replaces a silent connection within 6 s, and its next try can
# hang for 4 s more.
reconnection=10

fail() {
  echo "$1"
  exit 1
}

unwatched() { fail "Nobody is watching this node: $1. Check the Deployment lock-watcher."; }

ask() { REDISCLI_AUTH=$(cat probe-password) redis-cli -s redis.sock --user probe "$@"; }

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
gate=$((max_ttl + drift + reconnection))

# The stamp is read first, so that INFO shows whatever may have brought it here. docs/format.md explains its fields.
stamp=$(ask GET "${REDLOCK_KEY_PREFIX-}__redlock__:stamp") || fail "Redis does not answer"
info=$(ask INFO all) || fail "Redis does not answer"
field() { echo "$info" | sed -En "s/^$1([[:alnum:]]+).*/\1/p"; }

run_id=$(field run_id:)
[ -n "$run_id" ] || fail "Redis does not give its run_id: $info"
moves=0
for command in swapdb replicaof slaveof; do
  calls=$(field "cmdstat_$command:calls=")
  moves=$((moves + ${calls:-0}))
done

read -r _ history _ _ _ _ watched _ <<END
$stamp
END
[ -n "$stamp" ] || unwatched "it has no stamp"
case $stamp in [!0-9]*) fail "The stamp cannot be read: $stamp" ;; esac
case $watched in '' | *[!0-9]*) fail "The stamp cannot be read: $stamp" ;; esac
[ "$history" = "$run_id:$moves" ] || unwatched "its stamp is void"
if [ "$watched" -ge $((gate * 1000)) ]; then
  exit 0
fi

progress="it has been watched for $((watched / 1000)) s of $gate s"
# The one client is this probe.
[ "$(field connected_clients:)" -gt 1 ] || unwatched "$progress, and no client is connected"
fail "Waiting out the restart guard: $progress. If that does not rise, check the Deployment lock-watcher."
