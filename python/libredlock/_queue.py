"""The library's completion queues.

The library's threads only post to queues. They never run Python or take the GIL, since a foreign thread that does so
can hang or abort the process at exit and in a fork.
"""

import math
import threading
import time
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

    def take(self, result: Completion, timeout: float) -> bool:
        """Blocks the thread until it can fill `result`, or the queue is closed. False means that the time ran out."""
        is_main = timeout > 0 and threading.current_thread() is threading.main_thread()
        pause = _MAIN_THREAD_PAUSE if is_main else _OTHER_THREAD_PAUSE
        deadline = time.monotonic() + timeout
        while not _is_closed(lib.redlock_queue_take(self.c, math.ceil(min(timeout, pause) * 1000), result.output)):
            if result.c or (timeout := deadline - time.monotonic()) <= 0:
                return bool(result.c)
        return True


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
