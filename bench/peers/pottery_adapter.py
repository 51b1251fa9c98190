"""Pottery, as bench/adapters/adapter.hpp specifies, with redis-py on hiredis."""

import itertools
import socket
import sys
import time
from array import array
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from importlib import import_module
from typing import Any

# By name, so that checking this file's types does not need them installed.
pottery = import_module("pottery")
redis = import_module("redis")


@dataclass(frozen=True)
class Job:
    masters: frozenset[Any]
    name: str
    hold: float
    serials: Iterator[int]

    def lock(self, serial: int) -> Any:
        # A call returns at a quorum and leaves its other commands to threads, so a SET can land after its release and
        # block the name for a whole TTL. A fresh name, or else a short TTL, spares Pottery that.
        key, ttl = (self.name, 0.25) if self.hold else (f"{self.name}:{serial}", 30)
        return pottery.Redlock(key=key, masters=self.masters, auto_release_time=ttl)


def release(lock: Any) -> bool:
    try:
        lock.release()
    except pottery.ReleaseUnlockedLock:
        return False
    return True


def run_cycle(job: Job, caller: int, due: int | None) -> bytes:
    lock = job.lock(next(job.serials))
    asked = due or time.monotonic_ns()
    held = lock.acquire(blocking=job.hold > 0)
    granted, releasing, released = time.monotonic_ns(), 0, 0
    if held:
        if job.hold:
            time.sleep(job.hold)
        releasing = time.monotonic_ns()
        released = time.monotonic_ns() if release(lock) else 0
    return array("q", (caller, asked, granted, releasing, released)).tobytes()


def run_closed(job: Job, caller: int, end: int, cycles: list[bytes]) -> None:
    cycles.append(run_cycle(job, caller, None))
    while time.monotonic_ns() < end:
        cycles.append(run_cycle(job, caller, None))


def run_open(job: Job, caller: int, due_times: Iterator[int], cycles: list[bytes]) -> None:
    for due in due_times:
        time.sleep(max(0, due - time.monotonic_ns()) / 1e9)
        cycles.append(run_cycle(job, caller, due))


def play(job: Job, threads: ThreadPoolExecutor, callers: int, turn: bytes) -> list[bytes]:
    start, end, gap, deadline = array("q", turn)
    cycles: list[bytes] = []
    if gap:
        due_times = iter(range(start, end, gap))
        running = [threads.submit(run_open, job, caller, due_times, cycles) for caller in range(callers)]
    else:
        running = [threads.submit(run_closed, job, caller, end, cycles) for caller in range(callers)]
    for finished in wait(running, timeout=(deadline - time.monotonic_ns()) / 1e9).done:
        finished.result()
    return cycles.copy()


def report(channel: socket.socket, cycles: list[bytes]) -> None:
    channel.sendall(array("q", [len(cycles)]).tobytes() + b"".join(cycles))


def challenge(job: Job) -> None:
    with job.lock(-1):
        if job.lock(-1).acquire(blocking=False):
            sys.exit("the lock did not exclude")


def main(servers: str, name: str, callers: str, hold_us: str, _variant: str, descriptor: str) -> None:
    masters = frozenset(redis.Redis.from_url(f"redis://{server}") for server in servers.split(","))
    job = Job(masters, name, int(hold_us) / 1e6, itertools.count())
    if not job.hold:
        challenge(job)
    channel, threads = socket.socket(fileno=int(descriptor)), ThreadPoolExecutor(int(callers))
    report(channel, [])
    while turn := channel.recv(32, socket.MSG_WAITALL):
        report(channel, play(job, threads, int(callers), turn))


if __name__ == "__main__":
    main(*sys.argv[1:])
