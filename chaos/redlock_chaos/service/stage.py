"""What a service's scenario works with: its replicas, what they hold, and ways to wait for that."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..common import NODES, PATIENCE, STANDBY_OF, Failure, expect, now
from ..leases import Span
from ..rig.clocks import Clocks
from ..rig.stage import NodeStage, Rig
from ..suite import Line
from .attempt import UNKNOWN
from .holdings import Holdings
from .pace import Pace
from .replica import Replica
from .watch import Watch

T = TypeVar("T")


class ReplicaFailed(Exception):
    """It ends the scenario. The replica has the problem."""


class Stage(NodeStage):
    def __init__(self, rig: Rig, clocks: Clocks, replicas: Sequence[Replica], seed: str, ttl: float) -> None:
        super().__init__(rig, seed, ttl)
        self._clocks = clocks
        self.replicas = {replica.name: replica for replica in replicas}
        self.paused: dict[str, Span] = {}
        self.events: list[Line] = []
        self.strikes = 0  # The faults that reached a holder.
        self.takeovers = 0  # Those after which another replica was granted its lock.
        self.uncontested: set[str] = set()  # The keys for which none came.
        # Tracing a process to its replica is slow, so each answer is kept for a second. No id is reused so soon.
        owner_of = functools.lru_cache(lambda host, pid, _second: self._owner_of(host, pid))
        self.holdings = Holdings(ttl, lambda host, pid: owner_of(host, pid, int(now())))
        self.watch = Watch(self.nodes, clocks, self.holdings, Pace(self.links, self.note))

    def note(self, text: str, at: float | None = None) -> None:
        self.events.append(Line(at or now(), text))

    def tally(self) -> str:
        return f"{len(self.holdings.grants):,} grants, {self.strikes} holders struck"

    def _owner_of(self, host: str, pid: int) -> str:
        return next((name for name, replica in self.replicas.items() if replica.has_made(host, pid)), UNKNOWN)

    # Faults of replicas.

    def pause(self, name: str) -> None:
        span = self.paused[name] = Span(name, "frozen", now())
        self.replicas[name].freeze()
        self.faults.append(span)

    def resume(self, name: str) -> None:
        self.end_pause(name)
        self.replicas[name].thaw()

    def end_pause(self, name: str) -> None:
        """For a replica that is about to run again, or to die."""
        self.paused.pop(name).end = now()
        self.holdings.end_forgotten(now(), self.paused)

    # Faults that take keys off nodes, of which the watch must be told.

    @contextlib.contextmanager
    def killed(self, nodes: Sequence[str]) -> Iterator[None]:
        with self.watch.losing_data(nodes, self.paused, servers=nodes), super().killed(nodes):
            yield

    def flush(self) -> None:
        with self.watch.losing_data(NODES, self.paused):
            super().flush()

    def promote_standby(self, node: str) -> None:
        with self.watch.losing_data([node], self.paused, servers=[STANDBY_OF[node]]):
            super().promote_standby(node)

    def cut_over(self) -> None:
        with self.watch.losing_data(NODES, self.paused, servers=list(STANDBY_OF.values())):
            super().cut_over()

    def roll_back(self, nodes: Sequence[str]) -> None:
        with self.watch.losing_data(nodes, self.paused):
            super().roll_back(nodes)

    def step_clocks(self, nodes: Sequence[str], seconds: int) -> None:
        with self.watch.losing_keys(nodes, self.paused), self.fault(nodes, "clock stepped"):
            self._clocks.step(nodes, seconds)
            for node in nodes:
                expect(self._clocks.has_followed(node, self.nodes.time(node)), f"the clock of {node} did not move")

    # Waits. The nodes are read only during these.

    def poll(self, probe: Callable[[], T | None], limit: float) -> T | None:
        """The probe runs after each report of a node, so that a fault can follow a grant at once."""
        deadline = now() + limit
        self.watch.read()
        while not (found := probe()) and (left := deadline - now()) > 0:
            if any(replica.problems for replica in self.replicas.values()):
                raise ReplicaFailed
            self.watch.read(min(left, 0.05))
        return found

    def wait_for(self, what: str, probe: Callable[[], T | None]) -> T:
        limit = PATIENCE + 3 * self.holdings.max_ttl
        if found := self.poll(probe, limit):
            return found
        raise Failure(f"waited {limit:.0f} s in vain for {what}")

    def wait(self, seconds: float) -> None:
        self.poll(lambda: None, seconds)

    def linger(self, ttls: float) -> None:
        self.wait(self.ttl * ttls)

    def wait_for_locking(self, when: str) -> None:
        """A leader takes no new lock, so a renewal counts too."""
        since, grants = now(), len(self.holdings.grants)

        def has_locked() -> bool:
            moment = now()
            renewed = any(attempt.is_held(moment, since) for attempt in self.holdings.held(moment))
            return renewed or len(self.holdings.grants) > grants

        self.wait_for(f"the service to take or renew a lock {when}", has_locked)

    def wait_for_guards(self) -> None:
        """The clients began to watch a little after we did."""
        self.wait(max(map(self.holdings.trusted_from, NODES)) + self.ttl / 4 - now())
