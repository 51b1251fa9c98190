"""The Redis servers: their settings and their data."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..common import NODES, Failure, expect, output_of, require_program, wait_for
from ..files import REDIS_SCRIPT
from ..leases import Lease
from .backend import Backend
from .clocks import Clocks

MARK = "chaos:mark"  # A key that tells which of its data a node came back with.

# Redis 6 always allows DEBUG, and does not start if it is given this setting.
ALLOW_DEBUG = """
case $(redis-server --version) in *v=6.*) exec "$@" ;; esac
exec "$@" --enable-debug-command local
"""


class Nodes:
    def __init__(self, backend: Backend, user_settings: str) -> None:
        require_program("redis-cli", "redis-tools")
        self._backend = backend
        self._user_settings = user_settings

    def define(self, clocks: Clocks | None = None) -> None:
        """Gives every node its settings, and an empty disk. Without `clocks`, their clocks cannot move."""
        for node in NODES:
            self._define(node, self._user_settings, environment=clocks.environment(node) if clocks else {})

    def define_standby(self, standby: str) -> None:
        self._define(standby, self._user_settings, "--port", "0")

    def define_sentinel(self, settings: str) -> None:
        self._define("sentinel", settings, "--sentinel")

    def start(self, *nodes: str) -> None:
        self._backend.start(*nodes)
        wait_for(f"{', '.join(nodes)} to answer", lambda: all(map(self.answers, nodes)), self._backend.check)

    def command(self, node: str, *words: str) -> str:
        """Through the node's own socket, which no fault cuts."""
        return output_of("redis-cli", "-e", "-s", self.socket(node), *words).strip()

    def socket(self, node: str) -> Path:
        return self._backend.folder(node) / "redis.sock"

    def answers(self, node: str) -> bool:
        try:
            return self.command(node, "PING") == "PONG"
        except Failure:
            return False

    def has_key(self, node: str, lease: Lease) -> bool:
        return self.command(node, "GET", lease.names[0]).startswith(lease.id)

    def uptime(self, node: str) -> int:
        return int(self.command(node, "INFO", "server").partition("uptime_in_seconds:")[2].split()[0])

    def time(self, node: str) -> int:
        return int(self.command(node, "TIME").split()[0])

    def calls(self, node: str, command: str) -> int:
        found = re.search(rf"cmdstat_{command}:calls=(\d+)", self.command(node, "INFO", "commandstats"))
        return int(found[1]) if found else 0

    def notes(self, node: str) -> dict[str, float]:
        """The clients' notes, as docs/format.md has them, and when each expires."""
        lines = self.command(node, "ZRANGE", "__redlock__:notes", "0", "-1", "WITHSCORES").splitlines()
        return dict(zip(lines[::2], map(float, lines[1::2]), strict=True))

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
        self.mark(node, "old")
        self.command(node, "SAVE")
        shutil.rmtree(self._snapshot(node), ignore_errors=True)
        shutil.copytree(self._data(node), self._snapshot(node))
        self.mark(node, "new")

    def restore_snapshot(self, node: str) -> None:
        """For a node that is down."""
        shutil.rmtree(self._data(node))
        self._snapshot(node).rename(self._data(node))

    def reload_snapshot(self, node: str) -> None:
        """The node keeps its run_id, its counters and its connections, as a restored virtual machine does."""
        # With the user's settings it may have saved again.
        for file in self._snapshot(node).glob("*.rdb"):
            file.replace(self._data(node) / file.name)
        self.command(node, "DEBUG", "RELOAD", "NOSAVE")

    def expect_snapshot(self, node: str) -> None:
        self.expect_mark(node, "old")

    def _snapshot(self, node: str) -> Path:
        return self._backend.folder(node) / "snapshot"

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
        server: list[str | Path] = ["sh", script, folder, *address, "--dir", self._data(node), *flags]
        self._backend.define(node, ["sh", "-c", ALLOW_DEBUG, "sh", *server], environment)
