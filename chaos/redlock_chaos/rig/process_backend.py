"""Services as processes on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ..common import require_program
from .backend import Backend


class ProcessBackend(Backend):
    description = "local processes"
    listen_host = "127.0.0.1"

    def __init__(self, root: Path, extras: Sequence[str]) -> None:
        super().__init__(root, extras)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._ports: dict[str, socket.socket] = {}

    def open(self, needs: Callable[[], Iterable[Path]]) -> None:
        require_program("redis-server", "redis-server")
        require_program("setpriv", "util-linux")

    def close(self) -> None:
        self._kill(list(self._processes))
        for port in self._ports.values():
            port.close()

    def freeze(self, *services: str) -> None:
        self._signal(services, signal.SIGSTOP)

    def thaw(self, *services: str) -> None:
        self._signal(services, signal.SIGCONT)

    def address(self, service: str) -> tuple[str, int]:
        # A socket that is bound and never listens keeps the port from other programs while its server is down.
        if service not in self._ports:
            port = self._ports[service] = socket.socket()
            port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            port.bind((self.listen_host, 0))
        return self.listen_host, self._ports[service].getsockname()[1]

    def ip(self, service: str) -> str:
        return self.listen_host

    def _start(self, services: Sequence[str]) -> None:
        for service in services:
            self._processes[service] = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "sh", "start"],
                cwd=self.folder(service),
                env={name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ},
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )

    def _kill(self, services: Sequence[str]) -> None:
        for service in services:
            # SIGQUIT lets PostgreSQL end its children and free its shared memory.
            self._signal([service], signal.SIGQUIT if service == "ledger" else signal.SIGKILL)
        for service in services:
            self._processes.pop(service).wait()

    def _signal(self, services: Sequence[str], number: int) -> None:
        for service in services:
            process = self._processes[service]
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, number)

    def _alive(self) -> set[str]:
        return {service for service, process in self._processes.items() if process.poll() is None}
