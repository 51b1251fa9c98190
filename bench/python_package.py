"""Measures the Python package beside Pottery on the servers in $REDLOCK_NODES, and prints a Markdown table."""

import argparse
import asyncio
import itertools
import multiprocessing
import os
import statistics
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import libredlock

WARM_UP = 0.3
HOLD = 0.001


@dataclass(frozen=True)
class Case:
    title: str
    callers: int
    is_async: bool = False
    is_contended: bool = False


CASES = [
    Case("One caller", 1),
    Case("8 threads", 8),
    Case("One asyncio task", 1, is_async=True),
    Case("8 asyncio tasks", 8, is_async=True),
    Case("4 threads hold one name for 1 ms", 4, is_contended=True),
]

Locks = Callable[[str], Any]


def ours(case: Case) -> tuple[Locks, tuple[type[Exception], ...]]:
    client = libredlock.Client.from_env()
    client.wait_ready(10)
    return lambda name: client.lock(name, ttl=30, wait=30), (libredlock.Error,)


def pottery(case: Case) -> tuple[Locks, tuple[type[Exception], ...]]:
    # By name, so that checking this file's types does not need them installed.
    library, redis = import_module("pottery"), import_module("redis.asyncio" if case.is_async else "redis")
    masters = {redis.Redis.from_url(f"redis://{node}") for node in os.environ["REDLOCK_NODES"].split(",")}
    kind = library.AIORedlock if case.is_async else library.Redlock
    # Its SET can land after its release and block the name for a whole TTL, so a shared name gets a short one.
    ttl = 0.25 if case.is_contended else 30
    return lambda name: kind(key=name, masters=masters, auto_release_time=ttl), (library.PrimitiveError,)


class Run:
    """One library in one case. A cycle counts if it ends after the warm-up and before the end."""

    def __init__(self, library: Callable[[Case], Any], case: Case, seconds: float) -> None:
        self.case = case
        self.lock, self.errors = library(case)
        self.prefix = uuid.uuid4().hex
        self.start = time.perf_counter() + WARM_UP
        self.end = self.start + seconds
        self.latencies: list[float] = []
        self.failures: list[Exception] = []

    def names(self, caller: int) -> Iterator[str]:
        for turn in itertools.takewhile(lambda _: time.perf_counter() < self.end, itertools.count()):
            yield self.prefix if self.case.is_contended else f"{self.prefix}:{caller}:{turn}"

    def count(self, latency: float) -> None:
        if self.start <= time.perf_counter() < self.end:
            self.latencies.append(latency)

    def thread(self, caller: int) -> None:
        for name in self.names(caller):
            asked = time.perf_counter()
            try:
                with self.lock(name):
                    latency = time.perf_counter() - asked
                    if self.case.is_contended:
                        time.sleep(HOLD)
                self.count(latency)
            except self.errors as error:
                self.failures.append(error)

    async def task(self, caller: int) -> None:
        for name in self.names(caller):
            asked = time.perf_counter()
            try:
                async with self.lock(name):
                    latency = time.perf_counter() - asked
                self.count(latency)
            except self.errors as error:
                self.failures.append(error)

    async def tasks(self) -> None:
        await asyncio.gather(*map(self.task, range(self.case.callers)))


def measure(library: Callable[[Case], Any], case: Case, seconds: float) -> tuple[float, list[float], int]:
    """The cycles a second, the latencies of their acquires, and the number of failures."""
    run = Run(library, case, seconds)
    if case.is_async:
        asyncio.run(run.tasks())
    else:
        with ThreadPoolExecutor(case.callers) as pool:
            list(pool.map(run.thread, range(case.callers)))
    return len(run.latencies) / seconds, run.latencies, len(run.failures)


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):,.0f} ({min(values):,.0f} to {max(values):,.0f})" if values else "none"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-python", description=__doc__)
    parser.add_argument("--repeats", type=int, default=6)
    parser.add_argument("--seconds", type=float, default=1.2, help="the length of one run")
    options = parser.parse_args()
    if options.repeats < 1 or not 0 < options.seconds < 3600:
        parser.error("give at least one repeat, and a positive number of seconds below 3600")

    libraries = [("libredlock", ours), ("Pottery", pottery)]
    print("| Case | Library | Cycles a second | Median acquire, us | Slowest acquire, us | Failures |")
    print("|---|---|---|---|---|---|")
    # Each run has a new process, so that no library's threads or garbage slow the other.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for case in CASES:
            runs: dict[str, list[tuple[float, list[float], int]]] = {title: [] for title, _ in libraries}
            for repeat in range(options.repeats):
                for title, library in libraries[:: -1 if repeat % 2 else 1]:
                    runs[title].append(pool.submit(measure, library, case, options.seconds).result())
            for title, results in runs.items():
                rates, latencies, failures = zip(*results, strict=True)
                medians = [statistics.median(run) * 1e6 for run in latencies if run]
                slowest = [max(run) * 1e6 for run in latencies if run]
                cells = [case.title, title, spread(list(rates)), spread(medians), spread(slowest), str(sum(failures))]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
