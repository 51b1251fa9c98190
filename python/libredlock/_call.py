"""One call of the library, from its start to its result. Blocking and async methods both use it."""

import math
import threading
from collections.abc import Callable
from typing import Any, Generic, NoReturn, TypeVar

from ._errors import Closed, Error, check, read_error
from ._handles import Completion
from ._native import lib
from ._queue import Queue
from ._schedulers import Clock

T = TypeVar("T")

exiting = threading.Event()


def fail(error: Error) -> NoReturn:
    """Raises the error, except in a daemon thread at exit, when closing the clients is its likely cause."""
    if exiting.is_set() and threading.current_thread().daemon:
        # SystemExit ends the thread without a traceback. Python aborts if a daemon thread is printing one as it exits.
        raise SystemExit
    raise error


class Cancel:
    """Ends the waits that it was given to as `cancel=`, now and later, with `Cancelled`."""

    def __init__(self) -> None:
        self._has_fired = False
        self._calls: set[Call[Any]] = set()

    def fire(self) -> None:
        """Any thread or signal handler may call this."""
        self._has_fired = True
        for call in list(self._calls):
            call.cancel()


class Call(Generic[T]):
    """One `redlock_async_` call, and the queue that receives its result.

    `begin` is given the C `cancel` and `user` arguments, and makes the call. `read` converts a result that succeeded.
    `limit` is how many results may wait for a slow reader.
    """

    def __init__(
        self,
        clock: Clock,
        begin: Callable[[Any, Any], Any],
        read: Callable[[Completion], T],
        cancel: Cancel | None = None,
        limit: int = 1,
    ):
        self._clock = clock
        self._begin = begin
        self._read = read
        self._cancel = cancel
        self.queue = Queue(limit)

    def run(self) -> T:
        result = Completion()
        try:
            self.start()
            self.take(result)
            value = self.value(result)
            self._leave_cancel()
            return value
        except BaseException:
            # The traceback keeps `result` alive, so a lease in it would stay held although the caller never got it.
            result.clear()
            self.stop()
            raise

    async def run_async(self) -> T:
        result = Completion()
        try:
            self.start()
            await self.take_async(result)
            value = self.value(result)
            self._leave_cancel()
            return value
        except BaseException:
            result.clear()
            self.stop()
            raise

    def start(self) -> None:
        if self._cancel:
            self._cancel._calls.add(self)
            if self._cancel._has_fired:
                self.cancel()
        user = lib.redlock_queue_user(self.queue.c)
        if error := self._begin(lib.redlock_queue_cancel(self.queue.c), user):
            lib.redlock_post_done(user, error)

    def take(self, result: Completion) -> None:
        """Waits for the next result. It leaves `result` empty if the call was stopped."""
        self._clock.take(self.queue, result, math.inf)

    async def take_async(self, result: Completion) -> None:
        await self._clock.take_async(self.queue, result, math.inf)

    def cancel(self) -> None:
        if cancel := lib.redlock_queue_cancel(self.queue.c):
            check(lib.redlock_cancel_fire(cancel))

    def stop(self) -> None:
        """Cancels the call, and frees whatever it gives."""
        self.queue.close()
        self._leave_cancel()

    def value(self, result: Completion) -> T:
        if result.c and not result.c.error:
            return self._read(result)
        if result.c:
            fail(read_error(result.c.error))
        fail(Closed("the client was closed, or this call began in the parent of this process."))

    def _leave_cancel(self) -> None:
        if self._cancel:
            self._cancel._calls.discard(self)


def nothing(_result: Completion) -> None:
    """Reads the result of a call that has no value."""
