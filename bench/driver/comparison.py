"""Sets each figure of this library beside the first release's from the same run."""

from collections.abc import Iterator
from dataclasses import dataclass

from .results import Results, contender_of, workload_of
from .targets import ALLOCATIONS, P50, P99, RATE

# With fewer repeats, equal programs would often have ranges that do not overlap.
LEAST_REPEATS = 4


@dataclass(frozen=True)
class Measure:
    title: str
    figure: str
    more_is_better: bool = False


MEDIAN, TAIL = Measure("p50 µs", P50), Measure("p99 µs", P99)
CYCLES = Measure("cycles/s", RATE, more_is_better=True)
CLIENT, SERVERS = Measure("client µs", "client_cpu_us"), Measure("servers µs", "server_cpu_us")
CLIENT_SHARE = Measure("client, % of a core", "client_core_percent")
LATENCY = (MEDIAN, TAIL, CLIENT)
THROUGHPUT = (CYCLES, CLIENT, SERVERS)
CONTENTION = (CYCLES, TAIL, Measure("commands", "commands_per_grant"))
HELD = (Measure("bytes each", "bytes_per_lease"), CLIENT_SHARE, Measure("servers, % of a core", "server_core_percent"))
MEASURES = {
    "single": LATENCY,
    "dead": LATENCY,
    "frozen": LATENCY,
    "delay": LATENCY,
    "async": THROUGHPUT,
    "threads": THROUGHPUT,
    "hot": CONTENTION,
    "local": CONTENTION,
    "crowd": CONTENTION,
    "allocations": (Measure("allocations", ALLOCATIONS),),
    "idle": (CLIENT_SHARE,),
    "held100k": HELD,
    "held1m": HELD,
}


@dataclass(frozen=True)
class Comparison:
    ours: str
    first: str
    measure: Measure
    verdict: str


def verdict(ours: list[float], first: list[float], more_is_better: bool) -> str:
    """One is better only if its worst repeat beats the other's best."""
    if min(len(ours), len(first)) < LEAST_REPEATS:
        return "too few runs"
    if min(ours) <= max(first) and min(first) <= max(ours):
        return "within noise"
    return "better" if (ours[0] > first[0]) == more_is_better else "worse"


def compare(results: Results) -> Iterator[Comparison]:
    for ours in results.samples:
        if not contender_of(ours).startswith("ours"):
            continue
        first = ours.replace("/ours", "/first")
        for measure in MEASURES[workload_of(ours)]:
            now, before = results.values(ours, measure.figure), results.values(first, measure.figure)
            if now and before:
                yield Comparison(ours, first, measure, verdict(now, before, measure.more_is_better))
