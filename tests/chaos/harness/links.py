"""Slows and cuts the links between clients and nodes, through proxy.py."""

import json
import socket
import sys
from collections.abc import Iterable

from .backend import Backend
from .common import CLIENTS, NODES, PATIENCE, PROXY_SCRIPT, wait_for

Link = tuple[str, str]  # A client and a node.
ALL_LINKS = [(client, node) for client in CLIENTS for node in NODES]


class Links:
    def __init__(self, backend: Backend) -> None:
        self._control = backend.folder("links") / "control"
        routes = {f"{client} {node}": backend.address(node) for client, node in ALL_LINKS}
        backend.define("links", [sys.executable, "-IB", PROXY_SCRIPT, backend.listen_host, json.dumps(routes)])
        backend.start("links")
        self._ports = wait_for("the links to start", self._try_ports, backend.check)
        self._host = backend.ip("links")

    def nodes_for(self, client: str) -> str:
        """As REDLOCK_NODES takes them."""
        return ",".join(f"{self._host}:{self._ports[f'{client} {node}']}" for node in NODES)

    def set_delay(self, links: Iterable[Link], seconds: float | None) -> None:
        """Each way takes from `seconds` to half as much again. None cuts the links, and zero mends them."""
        self._send({f"{client} {node}": seconds for client, node in links})

    def _try_ports(self) -> dict[str, int] | None:
        try:
            return self._send({})
        except OSError:
            return None

    def _send(self, delays: dict[str, float | None]) -> dict[str, int]:
        with socket.socket(socket.AF_UNIX) as control:
            control.settimeout(PATIENCE)
            control.connect(str(self._control))
            control.sendall(json.dumps(delays).encode() + b"\n")
            with control.makefile() as answer:
                return dict(json.load(answer))
