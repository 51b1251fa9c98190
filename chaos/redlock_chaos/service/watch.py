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

TOO_FAST = "the service takes more locks than this machine can follow: give it less load, or fewer --replicas"
MAX_LAG_SECONDS = 5


class Watch:
    """It reads only when it is asked to. Meanwhile the nodes keep their reports, which carry their times."""

    def __init__(self, nodes: Nodes, clocks: Clocks, holdings: Holdings) -> None:
        self._nodes, self._clocks, self._holdings = nodes, clocks, holdings
        self._monitors: dict[str, Monitor] = {}
        self._leads: dict[str, float] = {}  # How far each node's wall clock is ahead of ours.
        self._struck: set[str] = set()
        self._tidied = now()
        for node in NODES:
            self._connect(node, node)

    def read(self, timeout: float = 0) -> None:
        """Waits that long for anything to arrive, and then takes in all that has."""
        start = now()
        while ready := select.select([each for each in self._monitors.values() if each.is_open], [], [], timeout)[0]:
            for node, monitor in self._monitors.items():
                if monitor in ready:
                    self._read_from(node, monitor)
            expect(now() - start < MAX_LAG_SECONDS, TOO_FAST)
            timeout = 0
        if start - self._tidied > 1:
            self._holdings.tidy(start)
            self._tidied = start

    @contextlib.contextmanager
    def losing_keys(
        self, nodes: Sequence[str], paused: Container[str], *, with_data: bool = True, moved_to: Sequence[str] = ()
    ) -> Iterator[None]:
        """For a fault that takes keys off these nodes. `moved_to` are the servers that take their addresses."""
        self.read()
        self._struck.update(nodes)
        for node in nodes:
            self._holdings.forget(node, now(), paused)
        yield
        self.read()
        for node, server in zip(nodes, moved_to or nodes, strict=True):
            if server != node or not self._monitors[node].is_open:
                self._monitors[node].close()
                self._connect(node, server)
            self._leads[node] = self._lead_of(server)
            self._holdings.resume(node, now(), with_data)
        self._struck.difference_update(nodes)

    def close(self) -> None:
        for monitor in self._monitors.values():
            monitor.close()

    def _connect(self, node: str, server: str) -> None:
        self._monitors[node] = Monitor(self._nodes.socket(server))
        self._leads[node] = self._lead_of(server)

    def _lead_of(self, server: str) -> float:
        return time.time() + (self._clocks.shift(server) if server in NODES else 0) - now()

    def _read_from(self, node: str, monitor: Monitor) -> None:
        writes, arrived = monitor.read(), now()
        for write in writes:
            self._holdings.add(node, min(write.time - self._leads[node], arrived), write)
        # A node drops a reader for which it has kept 32 MB.
        expect(
            monitor.is_open or node in self._struck, f"{node} has stopped reporting. Either it has died, or {TOO_FAST}"
        )
