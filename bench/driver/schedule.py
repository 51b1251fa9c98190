"""Decides what runs when."""

import contextlib
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace

from . import machine
from .harness import ADAPTERS, Harness
from .profile import profile
from .results import BenchError, Results, contender_of, workload_of
from .services import SERVICES, Service

PARKED = ("idle", "held100k", "held1m")
PROFILED = (
    "single/floor",
    "single/ours",
    "async/floor",
    "async/ours",
    "async/ours-classic",
    "async/ours-fenced",
    "threads/ours",
    "hot/ours",
    "held1m/ours",
)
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


def alternate(benchmarks: list[str], repeats: int) -> list[str]:
    """Forwards, then backwards, so that a machine that drifts favours nobody."""
    return [name for repeat in range(repeats) for name in (reversed(benchmarks) if repeat % 2 else benchmarks)]


@contextlib.contextmanager
def step(results: Results, name: str) -> Iterator[None]:
    """One failure is reported, and does not cost the rest of the run."""
    print(name, file=sys.stderr)
    try:
        yield
    except BenchError as error:
        print(f"  failed: {error}", file=sys.stderr)
        results.errors.append(f"{name}: {error}")


def start_services(stack: contextlib.ExitStack, harness: Harness, results: Results) -> dict[str, Service]:
    services = {}
    for name in SERVICES.keys() & {contender_of(benchmark) for benchmark in results.samples}:
        services[name] = SERVICES[name](stack, harness.scratch / name)
        services[name].start()
    if "zookeeper" in services:
        with step(results, "warming up ZooKeeper's JIT compiler"):
            replace(harness, seconds=12 * harness.seconds).measure("threads/zookeeper", services["zookeeper"].flags())
    return services


def run(harness: Harness, benchmarks: list[str], repeats: int, profiled: bool) -> Results:
    contenders = list(dict.fromkeys(map(contender_of, benchmarks)))
    results = Results(skipped=[name for name in contenders if not installed(name)])
    results.samples = {name: [] for name in benchmarks if contender_of(name) not in results.skipped}
    setting = machine.describe([name for name in contenders if name not in results.skipped], harness.scratch)
    results.method = f"Each figure is the median of {repeats} × {harness.seconds:g} s, ± half the range. {setting}"
    parked = [name for name in results.samples if workload_of(name) in PARKED]
    turns = alternate([name for name in results.samples if name not in parked], repeats)

    def measure(benchmark: str, progress: str, service: Service | None = None) -> None:
        with step(results, f"{benchmark} ({progress})"):
            results.samples[benchmark].append(harness.measure(benchmark, service.flags() if service else []))

    with contextlib.ExitStack() as stack:
        services = start_services(stack, harness, results)
        for turn, benchmark in enumerate(turns, start=1):
            measure(benchmark, f"{turn} of {len(turns)}", services.get(contender_of(benchmark)))
    for benchmark in parked:
        measure(benchmark, "once")
    for benchmark in PROFILED:
        if profiled and benchmark in results.samples and shutil.which("perf"):
            # Many systems let only root profile, and the figures stand without it.
            try:
                results.profiles[benchmark] = profile(harness, benchmark)
            except BenchError as error:
                print(f"No profile of {benchmark}: {error}", file=sys.stderr)
    return results
