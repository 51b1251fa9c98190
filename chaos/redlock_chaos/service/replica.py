"""One copy of the user's service, wherever it runs."""

import signal
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from ..common import PATIENCE, expect, now
from .output import Output
from .supervisor import GRACE_SECONDS, shell_status


@dataclass(frozen=True)
class Problem:
    at: float
    text: str
    culprit: str = ""  # Whose output explains it.


def describe(status: int) -> str:
    signals = {128 + each: each.name for each in signal.Signals}
    return f"died of {signals[status]} (status {status})" if status in signals else f"exited with status {status}"


class Replica(ABC):
    """A local process stands for it, and gives its output and its status. A job that succeeds is run again."""

    stop_signal: int = signal.SIGTERM

    def __init__(self, name: str) -> None:
        self.name = name
        self.output = Output()
        self.problems: list[Problem] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._thread: threading.Thread | None = None
        self._mutex = threading.Lock()
        self._is_ending = threading.Event()
        self._excused = {0}

    @property
    def is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self) -> None:
        assert not self.is_running
        self._is_ending.clear()
        self._excused = {0}
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self, pass_time: Callable[[float], None] | None = None) -> bool:
        """Politely, as an orchestrator does. False if it had to be killed in the end."""
        has_stopped = self._end(self.stop_signal, GRACE_SECONDS, pass_time)
        self.kill()
        return has_stopped

    def kill(self) -> None:
        expect(self._end(signal.SIGKILL, PATIENCE), f"{self.name} could not be killed")

    @abstractmethod
    def freeze(self) -> None:
        """It must take well under a millisecond, since a hold may be no longer than a few."""

    @abstractmethod
    def thaw(self) -> None: ...

    @abstractmethod
    def has_made(self, host: str, pid: int) -> bool:
        """Whether a token with this host and process id is its own."""

    @abstractmethod
    def _launch(self) -> "subprocess.Popen[bytes]": ...

    @abstractmethod
    def _send(self, number: int) -> bool:
        """Sends `stop_signal` or SIGKILL, and thaws it. False if it is not running yet."""

    def _end(self, number: int, limit: float, pass_time: Callable[[float], None] | None = None) -> bool:
        with self._mutex:
            self._is_ending.set()
            self._excused.add(128 + number)
        deadline, was_sent = now() + limit, False
        while self._thread and self._thread.is_alive() and now() < deadline:
            was_sent = was_sent or self._send(number)
            (pass_time or self._thread.join)(0.02)
        return not self.is_running

    def _run(self) -> None:
        while not self.problems:
            with self._mutex:
                if self._is_ending.is_set():
                    return
                try:
                    process = self._process = self._launch()
                except OSError as error:
                    self.problems.append(Problem(now(), f"{self.name} could not be started: {error}"))
                    return
            assert process.stdout
            self.output.read(process.stdout)
            status = shell_status(process.wait())
            with self._mutex:
                if status not in self._excused:
                    when = " when it was asked to stop" if self._is_ending.is_set() else ""
                    self.problems.append(Problem(now(), f"{self.name} {describe(status)}{when}", self.name))
            self._is_ending.wait(0.1)
