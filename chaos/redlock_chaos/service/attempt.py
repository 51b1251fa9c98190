"""One token on one key, and when that made a lease."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..common import NODES
from ..leases import Lease

QUORUM = len(NODES) // 2 + 1
UNKNOWN = "other"  # The owner of a token that no replica made.


def process_of(token: str) -> tuple[str, int]:
    """The host and the process id of whoever made it."""
    _, host, pid, _ = token.split(":")
    return host, int(pid)


@dataclass(slots=True)
class Vote:
    """A time in which one node kept the key for the token."""

    node: str
    start: float
    written: float  # When it was last set or renewed.
    end: float
    is_forgotten: bool = False  # The node may have lost the key, and the holder may not know.


@dataclass(slots=True, eq=False)
class Attempt:
    key: str
    token: str
    owner: str
    is_shared: bool
    votes: list[Vote] = field(default_factory=list)
    releases: dict[str, float] = field(default_factory=dict)  # By node.
    granted: float = math.inf

    @property
    def released(self) -> float:
        """A holder ends its lease before it tells any node, so the first node to hear of it is enough."""
        return min(self.releases.values(), default=math.inf)

    def vote_at(self, node: str, moment: float) -> Vote | None:
        return next((vote for vote in reversed(self.votes) if vote.node == node and vote.end > moment), None)

    def is_held(self, moment: float, since: float = -math.inf) -> bool:
        """With `since`, a quorum must also have granted or renewed it after that."""
        votes = sum(vote.start <= moment < vote.end and vote.written > since for vote in self.votes)
        return votes >= QUORUM and moment < self.released

    def stretches(self) -> Iterator[tuple[float, float]]:
        """The times in which a quorum kept it. Nodes report out of step, so this is worked out anew each time."""
        steps = sorted(step for vote in self.votes for step in ((vote.start, 1), (vote.end, -1)))
        count, start = 0, math.inf
        for moment, change in steps:
            count += change
            if count == QUORUM and change > 0:
                start = moment
            elif count == QUORUM - 1 and change < 0 and start < min(moment, self.released):
                yield start, min(moment, self.released)

    @property
    def name(self) -> str:
        """As its users know it."""
        prefix, _, permit = self.key.partition("__redlock__:permit:")
        name = "{}{} #{}".format(prefix, *permit.rsplit(":", 1)) if permit else self.key
        return name.encode("latin-1").decode(errors="backslashreplace")

    def leases(self) -> Iterator[Lease]:
        kind = "shared" if self.is_shared else "exclusive"
        for start, end in self.stretches():
            yield Lease(f"{self.token} {start}", self.owner, kind, (self.name,), granted=start, until=end)
