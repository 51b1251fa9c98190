"""The user's commands, as processes in the caller's folder."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping

from ..files import HOME
from .output import Output
from .process_tree import ancestors, descendants, send
from .replica import Replica
from .supervisor import shell_status

SUPERVISOR = """
import sys
sys.path.insert(0, sys.argv[1])
from redlock_chaos.service.supervisor import main
sys.exit(main(int(sys.argv[2]), sys.argv[3]))
"""


def launch(*command: str, variables: Mapping[str, str] = {}) -> "subprocess.Popen[bytes]":
    """In a session of its own, so that Ctrl-C reaches it only through us."""
    return subprocess.Popen(
        command,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def supervise(command: str, variables: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    """The command is killed when the calling thread ends."""
    return launch(sys.executable, "-IBSc", SUPERVISOR, str(HOME), str(os.getpid()), command, variables=variables)


def run_once(command: str, variables: Mapping[str, str], limit: float) -> tuple[int | None, Output]:
    """Gives its status, or None if it had to be killed after `limit` seconds."""
    output, process = Output(), supervise(command, variables)
    reader = threading.Thread(target=output.read, args=[process.stdout], daemon=True)
    reader.start()
    try:
        return shell_status(process.wait(limit)), output
    except subprocess.TimeoutExpired:
        return None, output
    finally:
        process.send_signal(signal.SIGHUP)
        process.wait()
        reader.join()


class ProcessReplica(Replica):
    def __init__(self, name: str, command: str, variables: Mapping[str, str]) -> None:
        super().__init__(name)
        self._command, self._variables = command, variables

    def freeze(self) -> None:
        send(signal.SIGSTOP, self._tree())

    def thaw(self) -> None:
        # Children go first, so that a parent never sees them stopped.
        send(signal.SIGCONT, reversed(list(self._tree())))

    def has_made(self, host: str, pid: int) -> bool:
        return self._process is not None and self._process.pid in ancestors(pid)

    def _launch(self) -> "subprocess.Popen[bytes]":
        return supervise(self._command, self._variables)

    def _send(self, number: int) -> bool:
        if self._process is None or self._process.returncode is not None:
            return False
        if number == signal.SIGKILL:
            self._excused.add(128 + signal.SIGHUP)  # A supervisor that has only just started dies of it.
        self._process.send_signal(signal.SIGHUP if number == signal.SIGKILL else signal.SIGTERM)
        return True

    def _tree(self) -> Iterable[int]:
        process = self._process
        return descendants(process.pid) if process and process.returncode is None else ()
