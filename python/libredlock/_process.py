"""Tells a forked child from its parent."""

import os

Process = tuple[int, int]

_ancestors = 0


def this_process() -> Process:
    """A server that forks from C need not run Python's fork hooks, and a descendant can get an ended process's pid."""
    return os.getpid(), _ancestors


def _count_the_parent() -> None:
    global _ancestors
    _ancestors += 1


os.register_at_fork(after_in_child=_count_the_parent)
