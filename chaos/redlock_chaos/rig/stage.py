"""The faults of nodes and links, which the ledger's stage and the service's stage share."""

import contextlib
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..common import GUEST, NODES, STANDBY_OF, at_once, now
from ..leases import Span
from .backend import Backend
from .links import Link, Links
from .nodes import Nodes


@dataclass(frozen=True)
class Rig:
    """What all scenarios of a run share."""

    backend: Backend
    nodes: Nodes
    links: Links


class NodeStage:
    """One scenario's run. Each fault is a `with` block, and is undone at its end."""

    def __init__(self, rig: Rig, seed: str, ttl: float) -> None:
        self.backend, self.nodes, self.links = rig.backend, rig.nodes, rig.links
        self.random = random.Random(seed)
        self.ttl = ttl
        self.faults: list[Span] = []

    def pick_nodes(self, count: int) -> list[str]:
        return self.random.sample(NODES, count)

    def fault(self, subjects: Sequence[str], state: str) -> contextlib.AbstractContextManager[None]:
        """Only records it."""
        return self._recorded([Span(subject, state, now()) for subject in subjects])

    @contextlib.contextmanager
    def _recorded(self, spans: list[Span]) -> Iterator[None]:
        self.faults += spans
        yield
        for span in spans:
            span.end = now()

    @contextlib.contextmanager
    def killed(self, nodes: Sequence[str]) -> Iterator[None]:
        with self.fault(nodes, "down"):
            self.backend.kill(*nodes)
            yield
            self.nodes.start(*nodes)

    def restart_empty(self, nodes: Sequence[str]) -> None:
        for node in nodes:
            self.nodes.mark(node, "old")
        with self.killed(nodes):
            for node in nodes:
                self.nodes.wipe(node)
        for node in nodes:
            self.nodes.expect_mark(node, "")

    def restart_from_snapshot(self, nodes: Sequence[str]) -> None:
        with self.killed(nodes):
            for node in nodes:
                self.nodes.restore_snapshot(node)
        for node in nodes:
            self.nodes.expect_snapshot(node)

    def flush(self) -> None:
        with self.fault(NODES, "flushed"):
            for node in NODES:
                self.nodes.command(node, "FLUSHALL")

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
        with self._recorded([Span(node, state, now(), client=client) for client, node in links if client != GUEST]):
            if seconds is None:
                self.links.cut(links)
            else:
                self.links.slow(links, seconds)
            yield
            self.links.mend(links)

    # Each node has a standby server, which has no port until it takes over that node's address.

    @contextlib.contextmanager
    def standing_by(self, nodes: Sequence[str]) -> Iterator[list[str]]:
        """Gives their standbys, which are empty. In the end fresh servers take the nodes' addresses."""
        standbys = [STANDBY_OF[node] for node in nodes]
        for standby in standbys:
            self.nodes.define_standby(standby)
        self.nodes.start(*standbys)
        yield standbys
        with self.killed(nodes):
            self.backend.kill(*standbys)
            for node in nodes:
                self.nodes.wipe(node)

    def copy_to_standby(self, node: str) -> None:
        """Leaves the standby a replica that gets no later write."""
        self.nodes.replicate(node, STANDBY_OF[node], ["127.0.0.1", self._port_of(node)])
        self.nodes.cut_replication(node, STANDBY_OF[node])

    def promote_standby(self, node: str) -> None:
        with self.fault([node], "promoted"):
            self.nodes.command(STANDBY_OF[node], "REPLICAOF", "NO", "ONE")
            self._move_address(node)

    def cut_over(self) -> None:
        with self.fault(NODES, "cut over"):
            at_once(self._move_address, NODES)

    def roll_back(self, nodes: Sequence[str]) -> None:
        with self.fault(nodes, "rolled back"):
            at_once(self.nodes.reload_snapshot, nodes)

    def _move_address(self, node: str) -> None:
        """The old server only leaves its port, since a container's address would end with it."""
        self.nodes.command(node, "CONFIG", "SET", "port", "0")
        self.nodes.command(node, "CLIENT", "KILL", "SKIPME", "yes")
        self.nodes.command(STANDBY_OF[node], "CONFIG", "SET", "port", self._port_of(node))

    def _port_of(self, node: str) -> str:
        return str(self.backend.address(node)[1])
