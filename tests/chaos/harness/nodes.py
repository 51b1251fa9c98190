"""The Redis servers: their settings, their data and their clocks."""

import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from .backend import Backend
from .common import CLOCK_LIBRARY, NODES, PATIENCE, REDIS_SCRIPT, Failure, expect, output_of, wait_for
from .history import Lease

MARK = "chaos:mark"  # A key that tells which of its data a node came back with.


class Nodes:
    def __init__(self, backend: Backend, user_settings: str) -> None:
        self._backend = backend
        self._user_settings = user_settings

    def define(self, movable_clocks: bool = False) -> None:
        """Gives every node its settings, and an empty disk."""
        library = self._backend.share(CLOCK_LIBRARY)
        for node in NODES:
            self._clock(node).write_text("0")
            clock = {"LD_PRELOAD": str(library), "CLOCK_SHIFT_FILE": str(self._clock(node))}
            self._define(node, self._user_settings, environment=clock if movable_clocks else {})

    def define_replica(self) -> None:
        """It has no port, until it takes that of a node."""
        self._define("replica", self._user_settings, "--port", "0")

    def define_sentinel(self, settings: str) -> None:
        self._define("sentinel", settings, "--sentinel")

    def start(self, *nodes: str) -> None:
        self._backend.start(*nodes)
        wait_for(f"{', '.join(nodes)} to answer", lambda: all(map(self.answers, nodes)), self._backend.check)

    def command(self, node: str, *words: str) -> str:
        """Through the node's own socket, which no fault cuts."""
        return output_of("redis-cli", "-e", "-s", self._backend.folder(node) / "redis.sock", *words).strip()

    def answers(self, node: str) -> bool:
        try:
            return self.command(node, "PING") == "PONG"
        except Failure:
            return False

    def has_key(self, node: str, lease: Lease) -> bool:
        return self.command(node, "GET", lease.names[0]).startswith(lease.id)

    def uptime(self, node: str) -> int:
        return int(self.command(node, "INFO", "server").partition("uptime_in_seconds:")[2].split()[0])

    def replicate(self, master: str, replica: str, address: Sequence[str]) -> None:
        self.command(master, "CONFIG", "SET", "repl-diskless-sync-delay", "0")
        self.command(replica, "REPLICAOF", *address)
        wait_for("replication", lambda: "master_link_status:up" in self.command(replica, "INFO"), self._backend.check)

    def cut_replication(self, master: str, replica: str) -> None:
        self.command(replica, "CONFIG", "SET", "masterauth", "wrong")
        self.command(master, "CLIENT", "KILL", "TYPE", "replica")

    def mark(self, node: str, value: str) -> None:
        self.command(node, "SET", MARK, value)

    def expect_mark(self, node: str, value: str) -> None:
        found = self.command(node, "GET", MARK)
        expect(found == value, f"{node} came back with the mark {found!r}, not {value!r}")

    def wipe(self, node: str) -> None:
        shutil.rmtree(self._data(node), ignore_errors=True)
        self._data(node).mkdir()

    def take_snapshot(self, node: str) -> None:
        self.command(node, "SAVE")
        shutil.copytree(self._data(node), self._data(node).with_name("snapshot"), dirs_exist_ok=True)

    def restore_snapshot(self, node: str) -> None:
        shutil.rmtree(self._data(node))
        self._data(node).with_name("snapshot").rename(self._data(node))

    def step_clock(self, node: str, seconds: int) -> None:
        offset_seconds = int(self._clock(node).read_text()) + seconds
        draft = self._clock(node).with_suffix(".new")
        draft.write_text(str(offset_seconds))
        draft.replace(self._clock(node))
        offset = int(self.command(node, "TIME").split()[0]) - time.time()
        expect(abs(offset - offset_seconds) < PATIENCE, f"the clock of {node} did not move")

    def _clock(self, node: str) -> Path:
        return self._backend.folder(node) / "clock"

    def _data(self, node: str) -> Path:
        return self._backend.folder(node) / "data"

    def _define(self, node: str, settings: str, *flags: str, environment: Mapping[str, str] = {}) -> None:
        self.wipe(node)
        folder = self._backend.folder(node)
        (folder / "redis.conf").unlink(missing_ok=True)
        if settings:
            (folder / "redis.conf").write_text(settings + "\n")
        address = self._backend.listen_host, str(self._backend.address(node)[1])
        script = self._backend.share(REDIS_SCRIPT)
        self._backend.define(node, ["sh", script, folder, *address, "--dir", self._data(node), *flags], environment)
