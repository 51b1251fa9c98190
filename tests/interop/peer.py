"""Usage: peer.py pottery|redis-py try|hold|count NAME FOLDER. interop.cpp describes the three actions."""

import os
import sys
import time
from pathlib import Path

import pottery
import redis

library, action, name = sys.argv[1:4]
folder = Path(sys.argv[4])
nodes = [redis.Redis.from_url(f"redis://{node}") for node in os.environ["REDLOCK_NODES"].split(",")]
ttl = 60 if action == "hold" else 10

if library == "pottery":
    lock = pottery.Redlock(key=name, masters=nodes, auto_release_time=ttl)
else:
    lock = nodes[0].lock(name, timeout=ttl)

if action == "count":
    increments = 0
    while not (folder / "stop").exists():
        if lock.acquire(blocking=False):
            value = int((folder / "counter").read_text())
            time.sleep(0.002)
            (folder / "counter").write_text(str(value + 1))
            increments += 1
            lock.release()
        time.sleep(0.005)
    (folder / "increments").write_text(str(increments))
elif lock.acquire(blocking=False):
    (folder / "held").write_text("yes")
    while action == "hold" and not (folder / "stop").exists():
        time.sleep(0.005)
    lock.release()
else:
    sys.exit(75)
