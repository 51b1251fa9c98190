"""The Redis servers: their settings, their data and their clocks."""

import json
import shutil
from pathlib import Path

from .backend import Backend
from .common import NODES, Failure, Skipped, expect, output_of, wait_for

MARK = "chaos:mark"  # A key that tells which of its data a node came back with.


def quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)


class Nodes:
    def __init__(self, backend: Backend, user_settings: str) -> None:
        self._backend = backend
        self._user_settings = user_settings

    def define(self, movable_clocks: bool = False) -> None:
        """Gives every node its settings, and an empty disk."""
        library = self._backend.find_libfaketime() if movable_clocks else None
        if movable_clocks and not library:
            raise Skipped("the nodes have no libfaketime")
        for node in NODES:
            self.wipe(node)
            self.step_clock(node, 0)
            settings = self._configure(node, self._user_settings or 'save ""')
            self._backend.define(node, ["redis-server", settings], self._faketime(node, library) if library else {})

    def define_sentinel(self, settings: str) -> None:
        self.wipe("sentinel")
        self._backend.define("sentinel", ["redis-server", self._configure("sentinel", settings), "--sentinel"])

    def start(self, *nodes: str) -> None:
        self._backend.start(*nodes)
        wait_for(f"{', '.join(nodes)} to answer", lambda: all(map(self.answers, nodes)), self._backend.check)

    def command(self, node: str, *words: str) -> str:
        """Through the node's own socket, which no fault cuts."""
        return output_of("redis-cli", "-e", "-s", self._backend.folder(node) / "socket", *words).strip()

    def answers(self, node: str) -> bool:
        try:
            return self.command(node, "PING") == "PONG"
        except Failure:
            return False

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

    def step_clock(self, node: str, offset_seconds: int) -> None:
        draft = self._backend.folder(node) / "clock.new"
        draft.write_text(f"{offset_seconds:+}\n")
        draft.replace(draft.with_name("clock"))

    def _data(self, node: str) -> Path:
        return self._backend.folder(node) / "data"

    def _configure(self, node: str, settings: str) -> Path:
        """What the harness depends on comes last, and so wins."""
        folder = self._backend.folder(node)
        lines = [
            settings,
            f"bind {self._backend.listen_host}",
            f"port {self._backend.address(node)[1]}",
            f"unixsocket {quoted(folder / 'socket')}",
            "unixsocketperm 700",
            f"dir {quoted(self._data(node))}",
            f"pidfile {quoted(folder / 'pid')}",
            'logfile ""',
            'requirepass ""',
            "daemonize no",
            "protected-mode no",
        ]
        (folder / "redis.conf").write_text("\n".join(lines) + "\n")
        return folder / "redis.conf"

    def _faketime(self, node: str, library: str) -> dict[str, str]:
        return {
            "LD_PRELOAD": f"{library} libc.so.6",  # Without libc here, jemalloc and libfaketime wait for each other.
            "FAKETIME_TIMESTAMP_FILE": str(self._backend.folder(node) / "clock"),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
