"""The processes that descend from one that we started."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path


def descendants(pid: int) -> Iterator[int]:
    """A parent comes before its children, which are looked up only after the caller has dealt with it."""
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return
    for thread in threads:
        with contextlib.suppress(OSError):
            for child in map(int, Path(f"/proc/{pid}/task/{thread}/children").read_bytes().split()):
                yield child
                yield from descendants(child)


def ancestors(pid: int) -> Iterator[int]:
    """A process that has ended has none."""
    with contextlib.suppress(OSError):
        while pid > 1:
            state, parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state == b"Z":
                return
            yield (pid := int(parent))


def is_run_by_a_shell(pid: int) -> bool:
    with contextlib.suppress(OSError, StopIteration):
        return os.readlink(f"/proc/{next(ancestors(pid))}/exe").endswith(("sh", "busybox"))
    return False


def send(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
