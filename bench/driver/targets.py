"""The targets, and whether a run met them. Each compares medians of that one run."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass

from .results import Results, contender_of

RELATIONS = {"at most": operator.le, "under": operator.lt, "at least": operator.ge}
REDLOCK_PEERS = ("rslock", "pottery", "redis-plus-plus")
P50, P99, RATE = "p50_us", "p99_us", "cycles_per_s"
ALLOCATIONS = "allocations_per_cycle"


@dataclass(frozen=True)
class Target:
    work: str
    measure: str
    relation: str
    limit: float
    reached: float | None
    unit: str = "x"
    rival: str = ""

    @property
    def verdict(self) -> str:
        if self.reached is None:
            return "not measured"
        return "met" if RELATIONS[self.relation](self.reached, self.limit) else "missed"


def quotient(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top is not None and bottom else None


@dataclass(frozen=True)
class Judge:
    results: Results
    work: str
    subject: str

    def ratio(self, measure: str, figure: str, relation: str, limit: float, *rivals: str) -> Target:
        """Against the rival that does best. A rival with no figure leaves the target unmet."""
        ratios = {
            rival: ratio
            for rival in rivals
            if (ratio := quotient(self.results.median(self.subject, figure), self.results.median(rival, figure)))
            is not None
        }
        if len(ratios) < len(rivals):
            return Target(self.work, measure, relation, limit, None)
        rival, worst = (min if relation == "at least" else max)(ratios.items(), key=operator.itemgetter(1))
        return Target(self.work, measure, relation, limit, worst, rival=contender_of(rival) if len(rivals) > 1 else "")

    def amount(self, measure: str, figure: str, relation: str, limit: float, unit: str = "") -> Target:
        return Target(self.work, measure, relation, limit, self.results.median(self.subject, figure), unit)

    def no_failures(self, measure: str) -> Target:
        counts = self.results.values(self.subject, "failures")
        return Target(self.work, measure, "at most", 0, sum(counts) if counts else None, "")


def peers(workload: str, *more: str) -> list[str]:
    return [f"{workload}/{name}" for name in (*REDLOCK_PEERS, *more)]


def latency(results: Results) -> Iterator[Target]:
    classic = Judge(results, "One caller", "single/ours-classic")
    yield classic.ratio("classic p50 / the floor's", P50, "at most", 1.2, "single/floor-classic")
    one = Judge(results, "One caller", "single/ours")
    yield one.ratio("p50 / any Redlock peer's", P50, "under", 1, *peers("single"))
    yield one.ratio("p50 / ZooKeeper's or etcd's", P50, "under", 1, "single/zookeeper", "single/etcd")
    for kind, setting in (("plain", ""), ("fenced", "-fenced"), ("waiting", "-waiting")):
        far = Judge(results, "1 ms each way", f"delay/ours{setting}")
        yield far.ratio(f"{kind} p50 / the floor's", P50, "at most", 1.08, f"delay/floor{setting}")
    for fault in ("dead", "frozen"):
        hurt = Judge(results, f"Two nodes {fault}", f"{fault}/ours")
        yield hurt.no_failures("failed calls")
        yield hurt.ratio("p50 / healthy", P50, "at most", 1, "single/ours")


def throughput(results: Results) -> Iterator[Target]:
    work = "1,024 async callers"
    for mode, setting in (("classic", "-classic"), ("confirmed", "")):
        ours, floor = Judge(results, work, f"async/ours{setting}"), f"async/floor{setting}"
        yield ours.ratio(f"{mode} client CPU / the floor's", "client_cpu_us", "at most", 3, floor)
        yield ours.ratio(f"{mode} cycles / the floor's", RATE, "at least", 0.85, floor)
    yield Judge(results, work, "async/ours").ratio("cycles / the first release's", RATE, "at least", 1, "async/first")
    for kind, limit in (("fenced", 0.7), ("waiting", 0.7), ("metrics", 0.95)):
        variant = Judge(results, work, f"async/ours-{kind}")
        yield variant.ratio(f"cycles, {kind} / plain", RATE, "at least", limit, "async/ours")
    yield Judge(results, work, "allocations/ours").amount("allocations per cycle", ALLOCATIONS, "at most", 6)
    threads = Judge(results, "64 threads", "threads/ours")
    yield threads.ratio("cycles / any Redlock peer's", RATE, "at least", 4, *peers("threads"))


def contention(results: Results) -> Iterator[Target]:
    hot = Judge(results, "16 contenders", "hot/ours")
    rivals = peers("hot", "rslock-eager", "redis-plus-plus-eager")
    yield hot.ratio("grants / a local mutex's", RATE, "at least", 0.65, "hot/mutex")
    yield hot.ratio("grants / PostgreSQL's", RATE, "at least", 1, "hot/postgres")
    yield hot.ratio("owner changes / any Redlock peer's", "owner_changes_per_s", "at least", 1.5, *rivals)
    yield hot.amount("grants out of turn", "out_of_turn_percent", "under", 1, "%")
    yield hot.amount("commands per grant", "commands_per_grant", "at most", 25)
    crowd = Judge(results, "160 contenders", "crowd/ours")
    yield crowd.ratio("commands per grant / those with 16", "commands_per_grant", "at most", 1.1, "hot/ours")


def footprint(results: Results) -> Iterator[Target]:
    held = Judge(results, "1,000,000 leases", "held1m/ours")
    yield held.no_failures("lost")
    yield held.amount("client CPU per renewal", "client_us_per_renewal", "at most", 3, " µs")
    yield held.amount("bytes each", "bytes_per_lease", "at most", 512)
    yield Judge(results, "Idle", "idle/ours").amount("share of a core", "client_core_percent", "at most", 0.03, "%")


def judge(results: Results) -> list[Target]:
    return [target for group in (latency, throughput, contention, footprint) for target in group(results)]
