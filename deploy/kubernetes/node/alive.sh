#!/bin/sh
# Only silence fails this probe, by its time limit. A server that is full, busy or out of connections answers with an
# error, and one that has died ends its container.
redis-cli -s redis.sock PING || true
