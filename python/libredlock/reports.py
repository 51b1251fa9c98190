"""What the client and the nodes report. Spans are seconds.

A report can be stale by the time it is read, so never decide from one whether work may run. Names, tokens, hosts
and payloads are whatever a node sent, so escape them before you show them. Bytes that are not UTF-8 are decoded with
"surrogateescape", so a name from a report can be given to any call.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ._errors import Error
from ._holder import Holder

__all__ = [
    "Diagnosis",
    "Event",
    "Finding",
    "Holder",
    "Leader",
    "LockReport",
    "NodeDiagnosis",
    "NodeStatus",
    "NodeView",
    "Stats",
    "Waiter",
]


@dataclass(frozen=True, kw_only=True)
class Leader:
    token: str
    host: str
    """This and `pid` are empty or zero if another library holds the name."""
    pid: int
    payload: bytes


Owners = tuple[Leader | None, ...]
"""The worker that has each partition, by its index, or None for a partition that has no owner."""


@dataclass(frozen=True, kw_only=True)
class NodeStatus:
    node: str
    """Its address, without credentials."""
    state: Literal["connecting", "voting", "guarded", "behind", "down", "misconfigured"]
    reason: str
    guard_left: float
    """How much longer the restart guard keeps it from voting."""
    latency: float


@dataclass(frozen=True, kw_only=True)
class Stats:
    """Totals since the client was opened, except that `held`, `waiting` and `disagreements` are current counts."""

    acquired: int
    acquire_failures: int
    contended: int
    renewals: int
    renewal_failures: int
    losses: int
    released: int
    release_failures: int
    dropped_events: int
    held: int
    waiting: int
    blocked_by_record: int
    disagreements: int
    nodes: tuple[NodeStatus, ...]


@dataclass(frozen=True, kw_only=True)
class Waiter:
    """The callers of one client that wait for the same thing."""

    shared: bool
    since: datetime
    kind: Literal["exclusive", "shared", "permit"]
    """What the first of them wants."""
    count: int
    """How many names or permits it wants at once."""
    waited: float
    callers: int
    host: str
    """This and `pid` are empty or zero for a client of release 0.2.0 or before."""
    pid: int


@dataclass(frozen=True, kw_only=True)
class NodeView:
    status: NodeStatus
    problem: str
    """Why the node could not be read. It is empty if the node answered."""
    has_data: bool
    """The key has no expiry, so it holds other data and not a lock."""
    holders: tuple[Holder, ...]
    waiters: tuple[Waiter, ...]


@dataclass(frozen=True, kw_only=True)
class LockReport:
    name: str
    state: Literal["free", "held", "partial", "data", "unknown"]
    quorum: int
    holders: tuple[Holder, ...]
    waiters: tuple[Waiter, ...]
    nodes: tuple[NodeView, ...]


@dataclass(frozen=True, kw_only=True)
class Finding:
    severity: Literal["warning", "misconfigured", "unsafe"]
    message: str


@dataclass(frozen=True, kw_only=True)
class NodeDiagnosis:
    status: NodeStatus
    usable: bool
    latency: float | None
    clock_offset: float | None
    """How far the node's clock is ahead of this machine's."""
    role: str
    eviction: str
    persistence: str
    findings: tuple[Finding, ...]


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    quorum: int
    usable: int
    nodes: tuple[NodeDiagnosis, ...]
    findings: tuple[Finding, ...]
    """The findings about the group as a whole. Each node has its own in `nodes`."""
    checked: tuple[str, ...]
    unchecked: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Event:
    kind: Literal[
        "acquired", "acquire_failed", "released", "renewal_failed", "lost", "node_changed", "disagreement", "detached"
    ]
    name: str
    """The lock's name, a node's address, or the hosts that disagree."""
    duration: float
    """For an acquire, the wait. For a lease, the time since its grant. For "detached", the validity that is left."""
    error: Error | None
    loss: Literal["expired", "taken", "max_hold", "closed"] | None
    time: datetime
    lock_kind: Literal["exclusive", "shared", "permit"] | None
    names: tuple[str, ...]
    context: str
    token: str
    fence: int | None
    permits: tuple[int, ...]
    previous_token: str
    """In a hand-over, the token of the lease that had the lock before."""
