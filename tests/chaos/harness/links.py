"""Slows and cuts the links between clients and nodes, through tests/tools/fault_proxy.cpp."""

import os
from collections.abc import Iterable

from .backend import Backend
from .common import CLIENTS, NODES, PROXY_PROGRAM

Link = tuple[str, str]  # A client and a node.
ALL_LINKS = [(client, node) for client in CLIENTS for node in NODES]


class Links:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._input = backend.folder("links") / "input"
        os.mkfifo(self._input)
        servers = [str(part) for _, node in ALL_LINKS for part in backend.address(node)]
        # The proxy opens the pipe for writing too, so that its input does not end after the first order.
        backend.define("links", ["sh", "-c", 'exec "$@" <>input', "sh", PROXY_PROGRAM, backend.listen_host, *servers])
        backend.start("links")
        self._ports = dict(zip(ALL_LINKS, backend.wait_for_line("links", 0).split(), strict=True))
        self._host = backend.ip("links")
        self._orders = 0

    def nodes_for(self, client: str) -> str:
        """As REDLOCK_NODES takes them."""
        return ",".join(self.address(client, node) for node in NODES)

    def address(self, client: str, node: str) -> str:
        return f"{self._host}:{self._ports[client, node]}"

    def set_delay(self, links: Iterable[Link], seconds: float | None) -> None:
        """Each way takes from `seconds` to half as much again. None cuts the links, and zero mends them."""
        delay = -1 if seconds is None else round(seconds * 1e6)
        # Opened for reading too, the pipe does not block if the proxy has died.
        with self._input.open("r+b", buffering=0) as pipe:
            pipe.write(" ".join(f"{ALL_LINKS.index(link)} {delay}" for link in links).encode() + b"\n")
        self._orders += 1
        self._backend.wait_for_line("links", self._orders)
