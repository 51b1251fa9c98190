"""Judges a run from its history and its ledger, and from nothing else."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..leases import Lease, Pair, Span, by_name, conflicts
from .history import TRANSFER_KINDS, History, Sharing
from .names import PARTITIONS

MIN_GRANTS = 20

# A holder that was halted this shortly before its lease ended had no fair chance to hear of it.
NOTICE_SECONDS = 1.0


@dataclass(frozen=True)
class Books:
    """The ledger at the end. Every account opened at zero."""

    balances: dict[str, int]
    transfers: dict[str, tuple[str | None, str, int]]  # The payer, the payee and the amount, by order id.

    @property
    def deposits(self) -> list[int]:
        """A deposit has no payer."""
        return [amount for payer, _, amount in self.transfers.values() if payer is None]

    @property
    def conserves_money(self) -> bool:
        return sum(self.balances.values()) == sum(self.deposits)

    def __str__(self) -> str:
        return (
            f"{len(self.transfers) - len(self.deposits):,} transfers and {len(self.deposits):,} deposits; "
            f"{sum(self.deposits):,} was paid in, and the balances add up to {sum(self.balances.values()):,}"
        )


@dataclass(frozen=True)
class Findings:
    grants: Counter[str]  # By kind.
    overlaps: list[Pair]
    untold: list[Pair]  # The first was running, and still relied on its lease, when the second was granted.
    inversions: list[Pair]
    uneven_shares: list[str]
    lost_updates: list[str]
    conserves_money: bool
    stale_writes: int
    longest_outage: float
    p99: float


def check(history: History, books: Books, start: float, end: float) -> Findings:
    """Safety is judged on the whole history, and the outage between `start` and `end`."""
    leases = sorted(history.leases, key=lambda lease: lease.granted)
    # One that ran out on its way to a paused holder was never valid, and its place in the order is unknown.
    valid = [lease for lease in leases if lease.end > lease.granted]
    moments = [start, *(lease.granted for lease in valid if start < lease.granted < end), end]
    return Findings(
        grants=Counter(lease.kind for lease in leases),
        overlaps=conflicts(valid, lambda lease: lease.end),
        untold=conflicts(valid, lambda lease: _relied_on_until(lease, history.faults)),
        inversions=_inversions(valid),
        uneven_shares=[problem for sharing in history.sharings for problem in uneven_shares(valid, sharing)],
        lost_updates=list(_lost_updates(leases, books)),
        conserves_money=books.conserves_money,
        stale_writes=sum(outcome == "stale" for lease in leases for outcome in lease.orders.values()),
        longest_outage=max(later - earlier for earlier, later in pairwise(moments)),
        p99=p99_wait(lease for lease in leases if lease.kind in TRANSFER_KINDS),
    )


def p99_wait(leases: Iterable[Lease]) -> float:
    waits = sorted(lease.granted - lease.asked for lease in leases)
    return waits[math.ceil(len(waits) * 0.99) - 1] if waits else 0.0


def uneven_shares(leases: Iterable[Lease], sharing: Sharing) -> list[str]:
    """A partition that changed hands in that time, or that another worker had, counts as having no owner."""
    owners = {
        lease.names[0]: lease.worker
        for lease in leases
        if lease.kind == "partition"
        and lease.worker in sharing.workers
        and lease.granted <= sharing.start
        and lease.end > sharing.end
    }
    shares = {worker: list(owners.values()).count(worker) for worker in sharing.workers}
    found = []
    if unowned := [name for name in PARTITIONS if name not in owners]:
        found.append(f"none of {', '.join(sharing.workers)} kept {', '.join(unowned)}")
    if max(shares.values()) - min(shares.values()) > 1:
        found.append(f"the shares differ by more than one: {shares}")
    return found


def complaints(
    findings: Findings, kinds: Sequence[str], expect_overlap: bool, expect_wrong_total: bool = False
) -> list[str]:
    """Empty if the run gave its expected result. It must have granted each of `kinds`."""
    found = [f"no {kind} lease was granted" for kind in kinds if not findings.grants[kind]]
    if findings.grants.total() < MIN_GRANTS:
        found.append(f"only {findings.grants.total()} grants, and {MIN_GRANTS} are needed")
    found += findings.uneven_shares
    if expect_overlap and not findings.overlaps:
        found.append("two holders were expected, and none were seen")
    if not expect_overlap:
        found += _describe("two holders", findings.overlaps)
        found += _describe("a running holder was not told before its successor was granted", findings.untold)
        found += _describe("a fence did not rise", findings.inversions)
    if expect_wrong_total:
        return found + (["a wrong total was expected, and the money was conserved"] if findings.conserves_money else [])
    if not findings.conserves_money:
        found.append("the balances do not add up to the deposits")
    return found + findings.lost_updates[:5]


def _describe(problem: str, pairs: list[Pair]) -> list[str]:
    return [f"{problem}: {first}, then {second}" for first, second in pairs[:1]]


def _relied_on_until(lease: Lease, faults: Sequence[Span]) -> float:
    """A holder that is paused or dead cannot be told, so from then on only its lease's validity counts."""
    if lease.given_up <= lease.until:
        return lease.given_up
    notice_due = max(lease.granted, lease.until - NOTICE_SECONDS)
    # A worker that is started again is another process, so a kill counts however soon that happens.
    halts = (
        fault.start
        for fault in faults
        if fault.subject == lease.worker and fault.end > (lease.granted if fault.state == "down" else notice_due)
    )
    return min(lease.given_up, max(lease.until, min(halts, default=math.inf)))


def _inversions(leases: Sequence[Lease]) -> list[Pair]:
    found: dict[str, Pair] = {}
    for group in by_name([lease for lease in leases if lease.fence]):
        highest = group[0]
        for lease in group[1:]:
            if lease.fence > highest.fence:
                highest = lease
            else:
                found.setdefault(lease.id, (highest, lease))
    return list(found.values())


def _lost_updates(leases: Sequence[Lease], books: Books) -> Iterator[str]:
    for lease in leases:
        for order, outcome in lease.orders.items():
            if outcome == "written" and order not in books.transfers:
                yield f"order {order} was confirmed, and is not in the ledger"
            if outcome == "stale" and order in books.transfers:
                yield f"order {order} was refused, and is in the ledger"
    due: Counter[str | None] = Counter()
    for payer, payee, amount in books.transfers.values():
        due[payer] -= amount
        due[payee] += amount
    for account, balance in books.balances.items():
        if balance != due[account]:
            yield f"{account} has {balance}, and its transfers add up to {due[account]}"
