"""Waits for the library's completion queues, on a thread or in an event loop.

The library's threads only post to queues. They never run Python or take the GIL, since a foreign thread that does so
can hang or abort the process at exit and in a fork.
"""

import asyncio
import itertools
import math
import os
import threading
import time
import weakref
from typing import Any

from ._errors import check
from ._handles import Completion, Handle
from ._native import ffi, lib

# Python runs signal handlers only on the main thread, and only between calls of C, so that thread waits in short steps.
_MAIN_THREAD_PAUSE = 0.05
_OTHER_THREAD_PAUSE = 3600.0


class Queue(Handle):
    """A completion queue. Dropping it closes it, and in a forked child an inherited one acts as closed."""

    __slots__ = ()

    def __init__(self, limit: int = 1) -> None:
        super().__init__("queue")
        check(lib.redlock_queue_new(limit, self.output))

    def close(self) -> None:
        """Cancels the queue's call, wakes its waiter, and frees its completions, now and later."""
        lib.redlock_queue_close(self.c)

    def take(self, result: Completion, timeout: float = math.inf) -> bool:
        """Fills an empty `result`. False means that the queue is closed, or that the time has passed."""
        is_main = threading.current_thread() is threading.main_thread()
        pause = _MAIN_THREAD_PAUSE if is_main else _OTHER_THREAD_PAUSE
        deadline = time.monotonic() + timeout
        while not _is_closed(lib.redlock_queue_take(self.c, math.ceil(min(timeout, pause) * 1000), result.output)):
            if result.c or (timeout := deadline - time.monotonic()) <= 0:
                break
        return bool(result.c)

    async def take_async(self, result: Completion) -> bool:
        loop = asyncio.get_running_loop()
        woken, tag = loop.create_future(), next(_tags)
        waits = _waker_of(loop).add(self, tag, woken)
        try:
            await woken
        finally:
            del waits[tag]
        return not _is_closed(lib.redlock_queue_take(self.c, 0, result.output)) and bool(result.c)


class Poller(Handle):
    """One descriptor that tells which of many queues have a completion or are closed."""

    __slots__ = ("_ready", "descriptor")

    def __init__(self) -> None:
        super().__init__("poller")
        check(lib.redlock_poller_new(self.output))
        self.descriptor: int = lib.redlock_poller_fd(self.c)
        self._ready = ffi.new("uint64_t[256]")

    def add(self, queue: Queue, tag: int) -> bool:
        """False means that the queue or the poller was inherited in a fork, so the tag will never be ready."""
        return not _is_closed(lib.redlock_poller_add(self.c, queue.c, tag))

    def take(self) -> list[int]:
        """Some of the ready tags. The descriptor stays readable while there are more."""
        return list(self._ready[0 : lib.redlock_poller_take(self.c, self._ready, len(self._ready))])


def _is_closed(error: Any) -> bool:
    """Whether a call returned REDLOCK_CLOSED. It raises any other error."""
    if error and error.code == lib.REDLOCK_CLOSED:
        lib.redlock_error_free(error)
        return True
    check(error)
    return False


_Waits = dict[int, tuple[Queue, asyncio.Future[None]]]


class _Waker:
    """Resumes the tasks of one event loop when their queues are ready.

    Only the loop's reader refers to this object, so it is destroyed when the loop closes. It then closes the queues of
    the tasks that will never resume, which cancels their calls and releases their grants.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._waits: _Waits = {}
        self._poller = Poller()
        loop.add_reader(self._poller.descriptor, self._wake)

    def add(self, queue: Queue, tag: int, woken: asyncio.Future[None]) -> _Waits:
        """Gives the table from which to delete the tag, so that the task need not keep this object alive."""
        if not self._poller.add(queue, tag):
            woken.set_result(None)
        self._waits[tag] = queue, woken
        return self._waits

    def _wake(self) -> None:
        try:
            self._resume(self._poller.take())
        except BaseException:
            # Ctrl-C may have lost tags, and the loop may be run again. Adding a ready queue again restores its tag.
            for tag, (queue, _) in list(self._waits.items()):
                self._poller.add(queue, tag)
            raise

    def _resume(self, tags: list[int]) -> None:
        for tag in tags:
            if (wait := self._waits.get(tag)) and not wait[1].done():
                wait[1].set_result(None)

    def __del__(self) -> None:
        for queue, _ in list(self._waits.values()):
            queue.close()


_tags = itertools.count()
_wakers: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, weakref.ref[_Waker]] = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_wakers.clear)


def _waker_of(loop: asyncio.AbstractEventLoop) -> _Waker:
    known = _wakers.get(loop)
    waker = known() if known else None
    if waker is None:
        waker = _Waker(loop)
        _wakers[loop] = weakref.ref(waker)
    return waker
