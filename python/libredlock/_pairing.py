"""Pairs the end of a block with its beginning, on a lock that any number of threads and tasks may share.

Python does not tell `__exit__` which block is ending, and a wrong guess would release a lease that is in use. The
thread or task is no guide, since generators interleave and can change threads. But a `with` statement and an
`ExitStack` both look `__exit__` up just before they call `__enter__`, and keep what they get. So each look-up gives a
new function, and the `__enter__` that follows it puts its block there.
"""

import sys
import threading
import types
import weakref
from collections.abc import Callable
from typing import Any

from ._block import Block

_Finish = Callable[[Block, BaseException | None], Any]

_local = threading.local()


class Exit:
    """What one look-up of `__exit__` or `__aexit__` gives."""

    def __init__(self, finish: _Finish, lock: object, frame: types.FrameType | None) -> None:
        self.block: Block | None = None
        self._finish = finish
        self._lock = lock
        self._frame = frame

    def __call__(self, lock: Any, kind: object, error: BaseException | None, traceback: object) -> Any:
        block, self.block, self._frame = self.block, None, None
        return self._finish(block or lock._unpaired.remove(), error)


class ExitMethod:
    """Stands in a lock's class for `__exit__` or `__aexit__`."""

    def __init__(self, finish: _Finish) -> None:
        self._finish = finish

    def __get__(self, lock: object, kind: object = None) -> Callable[..., Any]:
        own = Exit(self._finish, lock, sys._getframe().f_back)
        _local.latest = weakref.ref(own)
        return own if lock is None else types.MethodType(own, lock)


def claim_exit(lock: object, frame: types.FrameType | None) -> Exit | None:
    """The exit that `frame` has just looked up for this lock. It is None if `__enter__` was called by hand."""
    latest = _local.__dict__.pop("latest", None)
    own: Exit | None = latest() if latest else None
    if own is None or own._frame is not frame or own._lock not in (None, lock):
        return None
    own._frame = None
    return own


class UnpairedBlocks:
    """The blocks that were entered by hand. They must share one lease, so that it does not matter which one ends."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []

    def add(self, block: Block) -> None:
        self._blocks.append(block)
        if self._blocks[0].lease is not block.lease:
            self._blocks.remove(block)
            block.abandon()
            raise RuntimeError("__enter__ was called by hand for two leases of one Lock. Use `with`, or acquire().")

    def remove(self) -> Block:
        if not self._blocks:
            raise RuntimeError("this lock has no block that was entered by hand. Call __exit__ once for each.")
        return self._blocks.pop()
