"""Pottery, as bench/adapters/adapter.hpp specifies, with redis-py on hiredis."""

import signal
import sys
import threading
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

# By name, so that checking this file's types does not need them installed.
pottery = import_module("pottery")
redis = import_module("redis")


@dataclass(frozen=True)
class Job:
    masters: frozenset[Any]
    name: str
    hold: float
    stopping: threading.Event

    def lock(self, caller: int, turn: int) -> Any:
        # A call returns at a quorum and leaves its other commands to threads, so a SET can land after its release and
        # block the name for a whole TTL. A fresh name, or else a short TTL, spares Pottery that.
        key, ttl = (self.name, 0.25) if self.hold else (f"{self.name}:{caller}:{turn}", 30)
        return pottery.Redlock(key=key, masters=self.masters, auto_release_time=ttl)


def release(lock: Any) -> bool:
    try:
        lock.release()
    except pottery.ReleaseUnlockedLock:
        return False
    return True


def run_caller(job: Job, caller: int) -> bytes:
    cycles = array("q")
    while not job.stopping.is_set():
        lock = job.lock(caller, len(cycles))
        asked = time.monotonic_ns()
        held = lock.acquire(blocking=job.hold > 0)
        granted = time.monotonic_ns()
        if held:
            if job.hold:
                time.sleep(job.hold)
            cycles.extend((caller, asked, granted, time.monotonic_ns()))
        if not held or not release(lock):
            cycles.extend((caller, asked, granted, 0))
    return cycles.tobytes()


def challenge(job: Job) -> None:
    with job.lock(0, -1):
        if job.lock(0, -1).acquire(blocking=False):
            sys.exit("the lock did not exclude")


def main(servers: str, name: str, callers: str, hold_us: str, _variant: str, output: str) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    masters = frozenset(redis.Redis.from_url(f"redis://{server}") for server in servers.split(","))
    job = Job(masters, name, int(hold_us) / 1e6, threading.Event())
    if not job.hold:
        challenge(job)
    with ThreadPoolExecutor(int(callers)) as threads:
        running = [threads.submit(run_caller, job, caller) for caller in range(int(callers))]
        Path(output).touch()
        signal.sigwait({signal.SIGTERM})
        job.stopping.set()
        Path(output).write_bytes(b"".join(caller.result() for caller in running))


if __name__ == "__main__":
    main(*sys.argv[1:])
