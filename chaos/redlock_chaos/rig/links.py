"""Slows and cuts the links between clients and nodes, through fault_proxy.cpp."""

import os
from collections.abc import Iterable, Sequence

from ..common import NODES
from ..files import PROXY_PROGRAM
from .backend import Backend

Link = tuple[str, str]  # A client and a node.


def links_of(clients: Iterable[str], nodes: Sequence[str] = NODES) -> list[Link]:
    return [(client, node) for client in clients for node in nodes]


class Links:
    def __init__(self, backend: Backend, clients: Sequence[str], usual_delay: float) -> None:
        """A link that is in order takes `usual_delay` each way, with no jitter."""
        self._backend = backend
        self._all = links_of(clients)
        self.usual_delay = usual_delay
        self._broken: set[Link] = set()
        self._input = backend.folder("links") / "input"
        os.mkfifo(self._input)
        servers = [str(part) for _, node in self._all for part in backend.address(node)]
        # The proxy opens the pipe for writing too, so that its input does not end after the first order.
        backend.define("links", ["sh", "-c", 'exec "$@" <>input', "sh", PROXY_PROGRAM, backend.listen_host, *servers])
        backend.start("links")
        self._ports = dict(zip(self._all, backend.wait_for_line("links", 0).split(), strict=True))
        self._host = backend.ip("links")
        self._orders = 0
        self.mend()

    def nodes_for(self, client: str, host: str = "") -> str:
        """As REDLOCK_NODES takes them. `host` is the proxy's name, for a client on another network."""
        return ",".join(self.address(client, node, host) for node in NODES)

    def address(self, client: str, node: str, host: str = "") -> str:
        return f"{host or self._host}:{self._ports[client, node]}"

    def slow(self, links: Sequence[Link], seconds: float) -> None:
        """Each way takes from `seconds` to half as much again."""
        self._broken.update(links)
        self._order(links, seconds, seconds / 2)

    def cut(self, links: Sequence[Link]) -> None:
        self._broken.update(links)
        self._order(links, -1, 0)

    def mend(self, links: Sequence[Link] | None = None) -> None:
        self._broken.difference_update(self._all if links is None else links)
        self.set_usual_delay(self.usual_delay)

    def set_usual_delay(self, seconds: float) -> None:
        self.usual_delay = seconds
        self._order([link for link in self._all if link not in self._broken], seconds, 0)

    def _order(self, links: Iterable[Link], delay: float, jitter: float) -> None:
        line = " ".join(f"{self._all.index(link)} {delay * 1e6:.0f} {jitter * 1e6:.0f}" for link in links)
        # Opened for reading too, the pipe does not block if the proxy has died.
        with self._input.open("r+b", buffering=0) as pipe:
            pipe.write(line.encode() + b"\n")
        self._orders += 1
        self._backend.wait_for_line("links", self._orders)
