"""Workers that share partitions, and ways to wait until they have settled."""

import contextlib
from collections.abc import Iterator, Sequence

from ..common import expect, now
from ..leases import Lease
from .checker import uneven_shares
from .history import Sharing
from .stage import Stage

LAG_SECONDS = 0.2  # An owner's history shows only a moment later that it was still the owner.


def wait_for_even_shares(stage: Stage, workers: Sequence[str], lasting: float = 0) -> None:
    """The checker judges the last time that was looked at, so after a wait in vain it says who had what."""
    since = now()
    looked_at = Sharing(tuple(workers), since, since)
    stage.history.sharings.append(looked_at)

    def is_even() -> bool:
        looked_at.end = now() - LAG_SECONDS
        looked_at.start = looked_at.end - lasting
        return looked_at.start > since and not uneven_shares(stage.history.leases, looked_at)

    stage.wait_for(f"{', '.join(workers)} to have even shares", is_even)


def wait_for_writes(stage: Stage, workers: Sequence[str]) -> None:
    """Until each of the workers has paid under every partition that it holds."""

    def unused() -> list[Lease]:
        return [
            lease for worker in workers for lease in held_by(stage, worker) if "written" not in lease.orders.values()
        ]

    stage.wait_for("a payment under each partition", lambda: not unused())


def held_by(stage: Stage, worker: str) -> list[Lease]:
    """The partitions that the worker's latest process has not given up."""
    return [
        lease
        for lease in stage.history.granted_since(stage.history.started[worker])
        if (lease.kind, lease.worker) == ("partition", worker) and lease.given_up > now()
    ]


@contextlib.contextmanager
def paused_before_a_write(stage: Stage, worker: str) -> Iterator[None]:
    """Freezes the worker between a read and a write under a partition. That write must be refused after the block."""
    stage.history.parked.pop(worker, None)  # Its other partitions parked too, if an earlier round paused it.
    with stage.ordered(worker, "halt"):
        lease = stage.wait_for_parked(worker)
        late = len(lease.orders)
        with stage.frozen([worker]):
            yield
            stage.wait_for_successor(lease)
    outcome = stage.wait_for(f"{worker} to try its write", lambda: list(lease.orders.values())[late:])[0]
    expect(outcome == "stale", "the ledger took the write of a partition's owner that had a successor")
