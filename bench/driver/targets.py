"""The targets, and whether a run met them. Each goes by the median of that one run's rounds."""

import operator
from dataclasses import dataclass

from .estimate import Estimate
from .results import Results

RELATIONS = {"at most": operator.le, "at least": operator.ge}
REDLOCK_PEERS = ("rslock", "redis-plus-plus", "pottery")
HAND_OVERS = {"handover4": "4 processes", "handover24": "24 processes"}
P50, RATE, CLIENT_CPU, HAND_OVER = "p50_us", "cycles_per_s", "client_cpu_us", "hand_over_round_trips"


@dataclass(frozen=True)
class Target:
    work: str
    relation: str
    limit: float
    reached: Estimate | None
    case: str = ""
    unit: str = "x"

    @property
    def verdict(self) -> str:
        if self.reached is None:
            return "not measured"
        return "met" if RELATIONS[self.relation](self.reached.median, self.limit) else "missed"


def highest(cases: dict[str, Estimate | None], required: list[str]) -> tuple[Estimate | None, str]:
    """The case that is worst for a target of "at most". There is none unless the required ones were measured."""
    measured = [(reached, case) for case, reached in cases.items() if reached]
    if not all(cases[case] for case in required):
        return None, ""
    return max(measured, key=lambda pair: pair[0].median)


def one_caller(results: Results) -> Target:
    """rslock is by far the fastest of the peers, so a verdict without it would flatter."""
    ratios = {peer: results.ratio("single/ours", f"single/{peer}", P50) for peer in REDLOCK_PEERS}
    return Target("One caller's p50, against the fastest Redlock peer", "at most", 1, *highest(ratios, ["rslock"]))


def hand_over(results: Results, work: str, contender: str) -> Target:
    cases = {case: results.figure(f"{workload}/{contender}", HAND_OVER) for workload, case in HAND_OVERS.items()}
    return Target(work, "at most", 1.25, *highest(cases, list(cases)), unit=" round trips")


def judge(results: Results) -> list[Target]:
    def rate(work: str, limit: float, ours: str, rival: str) -> Target:
        return Target(work, "at least", limit, results.ratio(ours, rival, RATE))

    cpu = results.ratio("async/ours", "async/floor", CLIENT_CPU)
    return [
        rate("1,024 async callers, against the first release", 0.9, "async/ours", "async/first"),
        rate("The same, both fenced", 1.2, "async/ours-fenced", "async/first-fenced"),
        rate("The same with `classic`, against the floor", 0.85, "async/ours-classic", "async/floor-classic"),
        one_caller(results),
        hand_over(results, "Hand-over between processes over 20 ms links, plain", "ours"),
        hand_over(results, "The same, fenced", "ours-fenced"),
        rate("One name, 16 contenders, 1 ms hold, against a local mutex", 0.75, "hot/ours", "hot/mutex"),
        Target("Client CPU for a cycle, against the floor", "at most", 3, cpu),
    ]
