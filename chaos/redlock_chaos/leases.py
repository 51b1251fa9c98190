"""Leases and faults, in seconds on one clock, and which leases conflict."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field


@dataclass
class Lease:
    id: str
    worker: str  # Or the replica.
    kind: str = ""
    names: tuple[str, ...] = ()
    permits: int = 1
    fence: int = 0  # Zero if it has none.
    asked: float = math.inf
    granted: float = math.inf
    until: float = -math.inf  # The furthest validity that its holder saw.
    lost: float = math.inf
    released: float = math.inf
    # The ledger's answer to each order: "written", "stale", or "disconnected". Only a partition has several.
    orders: dict[str, str] = field(default_factory=dict)

    @property
    def outcome(self) -> str:
        """Of its latest order, if it has had one."""
        return next(reversed(self.orders.values()), "")

    @property
    def given_up(self) -> float:
        """When its holder stopped relying on it."""
        return min(self.lost, self.released)

    @property
    def end(self) -> float:
        """When it stopped being valid."""
        return min(self.until, self.given_up)


@dataclass
class Span:
    """A time in which a node or a client was in some state."""

    subject: str
    state: str
    start: float
    end: float = math.inf
    client: str | None = None  # Set if the node was in that state for this client alone.


Pair = tuple[Lease, Lease]  # The earlier one first.


def by_name(leases: Sequence[Lease]) -> Iterator[list[Lease]]:
    groups: dict[tuple[str, bool], list[Lease]] = defaultdict(list)
    for lease in leases:
        for name in lease.names:
            groups[name, lease.kind == "permit"].append(lease)  # A semaphore is apart from the lock of its name.
    yield from groups.values()


def conflicts(leases: Sequence[Lease], end_of: Callable[[Lease], float]) -> list[Pair]:
    """Each lease that was granted while others should have kept it out, with the oldest of those."""
    found: dict[str, Pair] = {}
    for group in by_name(leases):
        holders: list[Lease] = []
        for lease in group:
            holders = [holder for holder in holders if end_of(holder) > lease.granted]
            rivals = [holder for holder in holders if not holder.kind == lease.kind == "shared"]
            if len(rivals) >= lease.permits:
                found.setdefault(lease.id, (rivals[0], lease))
            holders.append(lease)
    return list(found.values())
