"""Decides what runs when."""

import contextlib
import sys
import time

from . import machine
from .harness import ADAPTERS, Harness
from .results import BenchError, Results, contender_of, workload_of
from .services import SERVICES, Service

ADAPTER_OF_PEER = {
    "rslock": "rslock",
    "pottery": "pottery",
    "redis-plus-plus": "redis_plus_plus",
    "zookeeper": "zookeeper",
    "etcd": "etcd",
    "postgres": "postgres",
}


def is_peer(contender: str) -> bool:
    return contender.removesuffix("-eager") in ADAPTER_OF_PEER


def installed(contender: str) -> bool:
    if contender.startswith("first"):
        return (ADAPTERS / "first").exists()
    if contender in SERVICES and not SERVICES[contender].installed():
        return False
    adapter = ADAPTER_OF_PEER.get(contender.removesuffix("-eager"))
    return adapter is None or (ADAPTERS / adapter).exists()


class Services:
    """Starts each group of servers when it is first needed, so that the workloads before that have a quiet machine."""

    def __init__(self, stack: contextlib.ExitStack, harness: Harness) -> None:
        self.stack = stack
        self.harness = harness
        self.started: dict[str, Service] = {}

    def flag_for(self, name: str) -> str:
        if name not in self.started:
            self.started[name] = SERVICES[name](self.stack, self.harness.scratch / name)
            self.started[name].start()
            if name == "zookeeper":
                # Its JIT compiler needs some seconds of load.
                self.harness.measure("threads", [name], [self.flag_for(name), "--rounds=1", "--slice-seconds=2.5"])
        return f"--servers={name}/{self.started[name].locate()}"


def measure(results: Results, harness: Harness, services: Services, workload: str, contenders: list[str]) -> None:
    """One failure is reported, and does not cost the rest of the run."""
    print(f"{workload}: {', '.join(contenders)}", end=" ", file=sys.stderr, flush=True)
    start = time.monotonic()
    try:
        found = harness.measure(
            workload, contenders, [services.flag_for(name) for name in contenders if name in SERVICES]
        )
    except BenchError as error:
        found = Results(errors=[f"{workload}: {error}"])
    print(f"({time.monotonic() - start:.0f} s)", *found.errors, sep="\n  failed: ", file=sys.stderr)
    results.samples |= found.samples
    results.errors += found.errors


def run(harness: Harness, benchmarks: list[str]) -> Results:
    contenders = list(dict.fromkeys(map(contender_of, benchmarks)))
    results = Results(skipped=[name for name in contenders if not installed(name)])
    results.method = machine.describe([name for name in contenders if name not in results.skipped], harness.scratch)
    workloads: dict[str, list[str]] = {}
    for benchmark in benchmarks:
        if contender_of(benchmark) not in results.skipped:
            workloads.setdefault(workload_of(benchmark), []).append(contender_of(benchmark))
    with contextlib.ExitStack() as stack:
        services = Services(stack, harness)
        for workload, entrants in workloads.items():
            measure(results, harness, services, workload, entrants)
    return results
