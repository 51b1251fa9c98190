"""What the harness needs from wherever its services run."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from ..common import NODES, PATIENCE, STANDBY_OF, Failure, wait_for


class Backend(ABC):
    """Runs services. A service is a folder with a `start` script, which it sees under the same path as the harness."""

    description: str
    listen_host: str

    def __init__(self, root: Path, extras: Sequence[str]) -> None:
        """`extras` are the services that it runs beside the nodes, their standbys and their links."""
        self.root = root
        self.services = (*NODES, "links", *extras)
        self.started: set[str] = set()
        for service in (*self.services, *STANDBY_OF.values()):
            self.folder(service).mkdir()

    def folder(self, service: str) -> Path:
        return self.root / service

    def define(self, service: str, command: Sequence[str | Path], environment: Mapping[str, str] = {}) -> None:
        """Sets what the next start runs. Its output goes to the files `output` and `errors`."""
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in environment.items())
        script = f"{exports}exec {shlex.join(map(str, command))} >>output 2>>errors\n"
        (self.folder(service) / "start").write_text(script)

    def start(self, *services: str) -> None:
        self.started.update(services)
        self._start(services)

    def kill(self, *services: str) -> None:
        if services:
            self._kill(services)
            self.started.difference_update(services)

    def check(self) -> None:
        """Fails if a service has ended by itself."""
        ended = sorted(self.started - self._alive())
        self.started.difference_update(ended)
        if ended:
            raise Failure(f"{', '.join(ended)} ended unasked: {self.last_words(ended[0])}")

    def last_words(self, service: str) -> str:
        for name in ("errors", "output"):
            path = self.folder(service) / name
            if path.exists() and (lines := path.read_text(errors="replace").strip().splitlines()):
                # Redis gives the number of a bad line of settings, then quotes it, password and all.
                return " ".join(line for line in lines[-6:] if not line.startswith(">>>"))
        return "it printed nothing"

    def wait_for_line(self, service: str, index: int, limit: float = PATIENCE) -> str:
        """A whole line of the service's output, counted from 0."""
        path = self.folder(service) / "output"
        path.touch()
        lines = wait_for(f"{service} to answer", lambda: path.read_text().split("\n")[index:-1], self.check, limit)
        return lines[0]

    def share(self, file: Path) -> Path:
        """Where every service finds a file of this machine, whatever its image."""
        return file

    @abstractmethod
    def open(self, needs: Callable[[], Iterable[Path]]) -> None:
        """`needs` lists the files of this machine that the extra services run or read."""

    @abstractmethod
    def close(self) -> None:
        """Removes all that was started, also after an `open` that failed."""

    @abstractmethod
    def freeze(self, *services: str) -> None: ...

    @abstractmethod
    def thaw(self, *services: str) -> None: ...

    @abstractmethod
    def address(self, service: str) -> tuple[str, int]:
        """Where other services find a Redis server, across its restarts."""

    @abstractmethod
    def ip(self, service: str) -> str:
        """The address of a running service, good on this machine too."""

    @abstractmethod
    def _start(self, services: Sequence[str]) -> None: ...

    @abstractmethod
    def _kill(self, services: Sequence[str]) -> None: ...

    @abstractmethod
    def _alive(self) -> set[str]: ...
