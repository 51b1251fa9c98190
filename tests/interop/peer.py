"""Usage: peer.py LIBRARY ACTION NAME FOLDER. peers.hpp describes the actions."""

import asyncio
import inspect
import logging
import os
import sys
import time
from pathlib import Path

import pottery
import redis
import redis.asyncio
import redis_lock

library, action, name = sys.argv[1:4]
folder = Path(sys.argv[4])
connect = redis.asyncio.Redis.from_url if library.endswith("Asyncio") else redis.Redis.from_url
nodes = [connect(f"redis://{node}") for node in os.environ["REDLOCK_NODES"].split(",")]
ttl = 60 if action in ("hold", "extend") else 10
loop = asyncio.new_event_loop()

# python-redis-lock logs a warning for each try that is refused.
logging.getLogger("redis_lock").setLevel(logging.ERROR)

LOCKS = {
    "Pottery": lambda: pottery.Redlock(key=name, masters=nodes, auto_release_time=ttl),
    "PotteryAsyncio": lambda: pottery.AIORedlock(key=name, masters=nodes, auto_release_time=ttl),
    "RedisPy": lambda: nodes[0].lock(name, timeout=ttl),
    "RedisPyAsyncio": lambda: nodes[0].lock(name, timeout=ttl),
    "RedisPyNoExpiry": lambda: nodes[0].lock(name),
    "PythonRedisLock": lambda: redis_lock.Lock(nodes[0], name, expire=ttl),
    "PythonRedisLockNoExpiry": lambda: redis_lock.Lock(nodes[0], name),
    "PythonRedisLockRenewing": lambda: redis_lock.Lock(nodes[0], name, expire=2, auto_renewal=True),
}
NOT_HELD = (
    pottery.ExtendUnlockedLock,
    pottery.ReleaseUnlockedLock,
    redis.exceptions.LockNotOwnedError,
    redis_lock.NotAcquired,
)


def done(result):
    return loop.run_until_complete(result) if inspect.isawaitable(result) else result


def was_held(call):
    try:
        done(call())
    except NOT_HELD:
        return False
    return True


def wait_for(file):
    while not (folder / file).exists():
        time.sleep(0.005)


def count(lock):
    increments = 0
    while not (folder / "stop").exists():
        if done(lock.acquire(blocking=False)):
            value = int((folder / "counter").read_text())
            time.sleep(0.002)
            (folder / "counter").write_text(str(value + 1))
            increments += 1
            done(lock.release())
        time.sleep(0.005)
    (folder / "increments").write_text(str(increments))


def take(lock):
    if not done(lock.acquire(blocking=action == "wait")):
        return 75
    (folder / "held").write_text("yes")
    if action == "extend":
        wait_for("extend")
        extend = lock.extend if library.startswith("Pottery") else lambda: lock.extend(ttl)
        (folder / "extended").write_text("yes" if was_held(extend) else "no")
    if action in ("hold", "extend"):
        wait_for("stop")
    return 0 if was_held(lock.release) else 76


if action == "reset":
    redis_lock.reset_all(nodes[0])
elif action == "count":
    count(LOCKS[library]())
else:
    sys.exit(take(LOCKS[library]()))
