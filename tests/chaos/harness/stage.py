"""What a scenario works with: the faults, and ways to wait for their effects."""

import contextlib
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .backend import Backend
from .checker import MIN_GRANTS
from .clocks import Clocks
from .common import NODES, PATIENCE, WORKER_PROGRAM, WORKERS, now, wait_for
from .history import History, Lease, Span
from .ledger import Ledger
from .links import Link, Links
from .nodes import Nodes

T = TypeVar("T")

ORDERS = ("park", "ask", "hold", "sleep", "rush", "share", "halt", "unfenced")  # worker/main.cpp explains them.


@dataclass(frozen=True)
class Rig:
    """What all scenarios of a run share."""

    backend: Backend
    nodes: Nodes
    links: Links
    ledger: Ledger


class Stage:
    """One scenario's run. Each fault is a `with` block, and is undone at its end."""

    def __init__(self, rig: Rig, seed: str, ttl: float, expiry: str, say: Callable[[str], None]) -> None:
        self.backend, self.nodes, self.links, self._ledger = rig.backend, rig.nodes, rig.links, rig.ledger
        self.random = random.Random(seed)
        self.ttl = ttl
        self.say = say
        self._settings = {"REDLOCK_MAX_TTL": f"{ttl * 1000:.0f}ms", "REDLOCK_EXPIRY": expiry}
        self.clocks = Clocks(self.backend)
        self._movable_clocks = False
        self.history = History()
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

    def pick_nodes(self, count: int) -> list[str]:
        return self.random.sample(NODES, count)

    def pick_worker(self) -> str:
        return self.random.choice(WORKERS)

    # Faults.

    def fault(self, subjects: Sequence[str], state: str) -> contextlib.AbstractContextManager[None]:
        """Only records it."""
        return self._recorded([Span(subject, state, now()) for subject in subjects])

    @contextlib.contextmanager
    def _recorded(self, spans: list[Span]) -> Iterator[None]:
        self.history.faults += spans
        yield
        for span in spans:
            span.end = now()

    @contextlib.contextmanager
    def killed(self, nodes: Sequence[str]) -> Iterator[None]:
        with self.fault(nodes, "down"):
            self.backend.kill(*nodes)
            yield
            self.nodes.start(*nodes)

    @contextlib.contextmanager
    def frozen(self, services: Sequence[str]) -> Iterator[None]:
        with self.fault(services, "frozen"):
            self.backend.freeze(*services)
            try:
                yield
            finally:
                self.backend.thaw(*services)

    @contextlib.contextmanager
    def delayed(self, links: Sequence[Link], seconds: float | None) -> Iterator[None]:
        """None cuts the links."""
        state = "cut" if seconds is None else "slow"
        with self._recorded([Span(node, state, now(), client=client) for client, node in links if client in WORKERS]):
            self.links.set_delay(links, seconds)
            yield
            self.links.set_delay(links, 0)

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
