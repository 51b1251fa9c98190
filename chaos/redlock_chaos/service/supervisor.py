"""Runs a shell command, and outlives all that it starts, daemons too.

SIGTERM goes on to the command's process group. Once the command has ended, each process that is left gets one too.
SIGHUP kills them all, and so does the death of the parent. The status is the command's, as a shell would give it.
"""

import contextlib
import ctypes
import os
import signal
import time

from .process_tree import descendants, is_run_by_a_shell, send

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
GRACE_SECONDS = 10
AWAITED = {signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM}
OUR_DOING = {0, *(128 + number for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE))}


def shell_status(code: int) -> int:
    """Python gives the signal that ended a process as a negative number."""
    return 128 - code if code < 0 else code


class Supervisor:
    def __init__(self, command: str) -> None:
        changeable = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
        self._shell = os.posix_spawn(
            "/bin/sh", ["sh", "-c", command], os.environ, setsid=True, setsigmask=(), setsigdef=changeable
        )
        self._status: int | None = None
        self._late_errors: list[int] = []
        self._run_by_scripts: set[int] = set()
        self._terminated: set[int] = set()
        self._kill_at = float("inf")

    def run(self) -> int:
        while self._reap():
            if self._status is not None:
                self._kill_at = min(self._kill_at, time.monotonic() + GRACE_SECONDS)
                self._terminate(set(descendants(os.getpid())))
            if time.monotonic() >= self._kill_at:
                send(signal.SIGKILL, list(descendants(os.getpid())))
            received = signal.sigtimedwait(AWAITED, 3600 if self._kill_at == float("inf") else 0.05)
            if received and received.si_signo == signal.SIGHUP:
                self._kill_at = 0
            elif received and received.si_signo == signal.SIGTERM:
                self._stop()
        assert self._status is not None
        return self._late_errors[0] if self._late_errors and self._status in OUR_DOING else self._status

    def _stop(self) -> None:
        """It also wakes a frozen command, which then meets the signal before it does anything else."""
        tree = list(descendants(os.getpid()))
        self._run_by_scripts.update(filter(is_run_by_a_shell, tree))
        if self._status is None:
            os.killpg(self._shell, signal.SIGTERM)
            for pid in tree:
                with contextlib.suppress(ProcessLookupError):
                    if os.getpgid(pid) == self._shell:
                        self._terminated.add(pid)
        send(signal.SIGCONT, reversed(tree))

    def _terminate(self, pids: set[int]) -> None:
        """A second SIGTERM makes many programs leave at once."""
        send(signal.SIGTERM, pids - self._terminated)
        self._terminated |= pids

    def _reap(self) -> bool:
        """False once no child is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                status = shell_status(os.waitstatus_to_exitcode(ended[1]))
                if ended[0] == self._shell:
                    self._status = status
                elif ended[0] in self._run_by_scripts and status not in OUR_DOING:
                    # A script dies of SIGTERM at once, and the program that it was waiting for has the real status.
                    self._late_errors.append(status)
        except ChildProcessError:
            return False
        return True


def main(parent: int, command: str) -> int:
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED)
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    prctl(PR_SET_PDEATHSIG, signal.SIGHUP)
    return Supervisor(command).run() if os.getppid() == parent else 1
