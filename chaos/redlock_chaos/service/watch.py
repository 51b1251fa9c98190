"""Reads the writes of all nodes into the holdings."""

import contextlib
import select
import time
from collections.abc import Container, Iterator, Sequence

from ..common import NODES, expect, now
from ..rig.clocks import Clocks
from ..rig.nodes import Nodes
from .holdings import Holdings
from .monitor import Monitor
from .pace import Pace

TOO_FAST = "the service takes more locks than this machine can follow: give it less load, or fewer --replicas"
MAX_LAG_SECONDS = 30


class Watch:
    """It reads only when it is asked to. Meanwhile the nodes keep their reports, which carry their times."""

    def __init__(self, nodes: Nodes, clocks: Clocks, holdings: Holdings, pace: Pace) -> None:
        self._nodes, self._clocks, self._holdings, self._pace = nodes, clocks, holdings, pace
        self._monitors: dict[str, Monitor] = {}
        self._servers: dict[str, str] = {}  # The one that has each node's address.
        self._leads: dict[str, float] = {}  # How far each node's wall clock is ahead of ours.
        self._struck: set[str] = set()
        self._tidied = now()
        for node in NODES:
            self._connect(node, node)

    def read(self, timeout: float = 0) -> None:
        """Waits that long for anything to arrive, and then takes in all that has."""
        ready = self._select(timeout)
        start = now()
        while ready:
            for node, monitor in ready.items():
                self._read_from(node, monitor)
            expect(now() - start < MAX_LAG_SECONDS, TOO_FAST)
            ready = self._select(0) if any(monitor.is_behind for monitor in ready.values()) else {}
        if start - self._tidied > 1:
            self._holdings.tidy(start)
            self._tidied = start

    @contextlib.contextmanager
    def losing_data(self, nodes: Sequence[str], paused: Container[str], servers: Sequence[str] = ()) -> Iterator[None]:
        """`servers` are new ones that have the nodes' addresses after the fault, as after a restart."""
        with self.losing_keys(nodes, paused):
            yield
            self.read()
            for node, server in zip(nodes, servers, strict=False):
                self._monitors[node].close()
                self._connect(node, server)
            for node in nodes:
                self._holdings.start_guard(node, now())

    @contextlib.contextmanager
    def losing_keys(self, nodes: Sequence[str], paused: Container[str]) -> Iterator[None]:
        """For a fault that takes keys off these nodes, with no write to show it."""
        self.read()
        self._struck.update(nodes)
        for node in nodes:
            self._holdings.forget(node, now(), paused)
        yield
        self.read()
        for node in nodes:
            self._set_lead(node)
            self._holdings.resume(node, now())
        self._struck.difference_update(nodes)

    def close(self) -> None:
        for monitor in self._monitors.values():
            monitor.close()

    def _select(self, timeout: float) -> dict[str, Monitor]:
        ready = select.select([each for each in self._monitors.values() if each.is_open], [], [], timeout)[0]
        return {node: monitor for node, monitor in self._monitors.items() if monitor in ready}

    def _connect(self, node: str, server: str) -> None:
        self._monitors[node], self._servers[node] = Monitor(self._nodes.socket(server)), server
        self._set_lead(node)

    def _set_lead(self, node: str) -> None:
        """A standby's clock is never stepped."""
        self._leads[node] = time.time() + (self._clocks.shift(node) if self._servers[node] == node else 0) - now()

    def _read_from(self, node: str, monitor: Monitor) -> None:
        writes, arrived = monitor.read(), now()
        for write in writes:
            self._holdings.add(node, min(write.time - self._leads[node], arrived), write)
        self._pace.adjust()
        # A node drops a reader for which it has kept 32 MB.
        expect(
            monitor.is_open or node in self._struck, f"{node} has stopped reporting. Either it has died, or {TOO_FAST}"
        )
