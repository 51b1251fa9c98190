"""A holder of a lock, which both reports and errors name."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from ._values import read_bytes, read_name, read_time, read_word


@dataclass(frozen=True, kw_only=True)
class Holder:
    kind: Literal["exclusive", "shared", "permit"]
    permit: int
    """Which of a semaphore's places, from zero."""
    token: str
    host: str
    """`host`, `pid` and `since` are empty, zero or None if another library made the token."""
    pid: int
    since: datetime | None
    time_left: float
    nodes: int
    """How many nodes have the token. It takes a quorum to hold the lock."""
    record_only: int
    """How many of those nodes have only the lease's record, because its key was deleted or has expired."""
    payload: bytes


# This makes pickles say `libredlock.reports.Holder`, and not the name of this private module.
Holder.__module__ = "libredlock.reports"


def read_holder(holder: Any) -> Holder:
    return Holder(
        kind=read_word("redlock_kind", "REDLOCK_KIND_", holder.kind),
        permit=holder.permit,
        token=read_name(holder.token),
        host=read_name(holder.host),
        pid=holder.pid,
        since=read_time(holder.since_us) if holder.since_us else None,
        time_left=holder.time_left_ms / 1e3,
        nodes=holder.nodes,
        record_only=holder.record_only,
        payload=read_bytes(holder.payload),
    )
