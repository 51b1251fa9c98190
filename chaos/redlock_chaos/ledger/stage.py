"""What a ledger's scenario works with: the workers' faults, and ways to wait for their effects."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from ..common import NODES, PATIENCE, WORKERS, now, wait_for
from ..files import WORKER_PROGRAM
from ..leases import Lease
from ..rig.clocks import Clocks
from ..rig.stage import NodeStage, Rig
from .checker import MIN_GRANTS
from .database import Ledger
from .history import History

T = TypeVar("T")

ORDERS = ("park", "ask", "hold", "sleep", "rush", "share", "halt", "unfenced")  # worker/main.cpp explains them.


class Stage(NodeStage):
    def __init__(
        self, rig: Rig, ledger: Ledger, seed: str, ttl: float, expiry: str, say: Callable[[str], None]
    ) -> None:
        super().__init__(rig, seed, ttl)
        self._ledger = ledger
        self.say = say
        self._settings = {"REDLOCK_MAX_TTL": f"{ttl * 1000:.0f}ms", "REDLOCK_EXPIRY": expiry}
        self.clocks = Clocks(self.backend)
        self._movable_clocks = False
        self.history = History(faults=self.faults)
        for worker in WORKERS:
            (self.backend.folder(worker) / "output").write_bytes(b"")
            for order in ORDERS:
                (self.backend.folder(worker) / order).unlink(missing_ok=True)

    def start_all(self, settings: Mapping[str, str] = {}, movable_clocks: bool = False) -> None:
        """Starts the nodes and the workers. The settings also hold for clients that start later."""
        self._settings.update(settings)
        self._movable_clocks = movable_clocks
        self.nodes.define(self.clocks if movable_clocks else None)
        self.nodes.start(*NODES)
        self.start_workers(WORKERS)
        self.settle()

    @property
    def has_guard(self) -> bool:
        return self._settings.get("REDLOCK_RESTART_GUARD") != "0"

    def settings_for(self, client: str) -> dict[str, str]:
        return self.settings_with(self.links.nodes_for(client))

    def settings_with(self, nodes: str) -> dict[str, str]:
        return {"REDLOCK_NODES": nodes, **self._settings}

    def start_workers(self, workers: Sequence[str], *flags: str, settings: Mapping[str, str] = {}) -> None:
        for worker in workers:
            clock = self.clocks.environment(worker) if self._movable_clocks else {}
            environment = {**self._ledger.environment, **clock, **self.settings_for(worker), **settings}
            self.backend.define(worker, [WORKER_PROGRAM, str(self.random.getrandbits(31)), *flags], environment)
        self.backend.start(*workers)

    def pick_worker(self) -> str:
        return self.random.choice(WORKERS)

    # Faults.

    @contextlib.contextmanager
    def standing_by(self, nodes: Sequence[str]) -> Iterator[list[str]]:
        with super().standing_by(nodes) as standbys:
            yield standbys
            since = now()
        if self.has_guard:
            self.wait_for_state(nodes, ["guarded"], since)

    @contextlib.contextmanager
    def ordered(self, worker: str, order: str) -> Iterator[None]:
        file = self.backend.folder(worker) / order
        file.touch()
        yield
        file.unlink()

    @contextlib.contextmanager
    def all_ordered(self, order: str, workers: Sequence[str] = WORKERS) -> Iterator[None]:
        with contextlib.ExitStack() as orders:
            for worker in workers:
                orders.enter_context(self.ordered(worker, order))
            yield

    def park(self, worker: str) -> None:
        """Makes the worker stop between the read and the write of its next transfer."""
        (self.backend.folder(worker) / "park").touch()

    def unpark(self, worker: str) -> None:
        (self.backend.folder(worker) / "park").unlink()

    def wait_for_parked(self, worker: str) -> Lease:
        lease = self.wait_for(f"{worker} to park on a lease", lambda: self.history.parked.get(worker))
        del self.history.parked[worker]
        return lease

    @contextlib.contextmanager
    def parked(self, worker: str) -> Iterator[Lease]:
        """Gives the lease that the worker sits on. Its write goes to the ledger when the block ends."""
        self.park(worker)
        lease = self.wait_for_parked(worker)
        yield lease
        self.unpark(worker)
        self.wait_for(f"{worker} to try its write", lambda: lease.outcome)

    # Effects. A wait that fails, fails the scenario, so a fault that did not take effect cannot pass.

    def read_history(self) -> None:
        for worker in WORKERS:
            self.history.read(worker, self.backend.folder(worker) / "output")

    def wait_for(self, what: str, probe: Callable[[], T | None]) -> T:
        def read_and_probe() -> T | None:
            self.read_history()
            return probe()

        return wait_for(what, read_and_probe, self.backend.check, PATIENCE + (3 * self.ttl))

    def linger(self, ttls: float) -> None:
        time.sleep(self.ttl * ttls)

    def wait_for_state(
        self, nodes: Sequence[str], states: Sequence[str], since: float, seen_by: Sequence[str] = WORKERS
    ) -> None:
        """Until each worker has seen each node in one of the states."""

        def seen(worker: str, node: str) -> bool:
            return any(span.state in states and span.end > since for span in self.history.views[worker, node])

        what = f"{', '.join(seen_by)} to see {', '.join(nodes)} as {' or '.join(states)}"
        self.wait_for(what, lambda: all(seen(worker, node) for worker in seen_by for node in nodes))

    def wait_for_grants(self, workers: Sequence[str] = WORKERS) -> None:
        since = now()
        self.wait_for(
            f"grants to {', '.join(workers)}",
            lambda: {lease.worker for lease in self.history.granted_since(since)}.issuperset(workers),
        )

    def wait_for_successor(self, lease: Lease) -> None:
        """Until another worker has written to the account that the lease's holder pays from."""

        def succeeds(other: Lease) -> bool:
            return other.outcome == "written" and other.worker != lease.worker and lease.names[0] in other.names

        self.wait_for(
            f"a successor to {lease.worker}", lambda: any(map(succeeds, self.history.granted_since(lease.granted)))
        )

    def wait_for_enough_grants(self, kinds: Sequence[str] = ()) -> None:
        """So that a short run on a slow machine is longer, not void."""
        leases = self.history.leases
        self.wait_for(
            f"{MIN_GRANTS} grants, with every kind of lock",
            lambda: len(leases) >= MIN_GRANTS and {lease.kind for lease in leases}.issuperset(kinds),
        )

    def settle(self) -> None:
        """Until all nodes vote and all workers are served."""
        self.wait_for_state(NODES, ["voting"], now())
        self.wait_for_grants()
