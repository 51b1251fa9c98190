"""A granted lock."""

import collections
import contextlib
import math
import warnings
import weakref
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Any, NoReturn, Self, TypeVar

from . import _arguments as arguments
from . import _callbacks as callbacks
from ._arguments import Duration
from ._block import Block, refuse_to_cancel_a_thread, require_valid
from ._call import Call, fail, nothing
from ._connection import Connection
from ._errors import InvalidArgument, Unavailable, check
from ._handles import Completion
from ._native import ffi, lib
from ._queue import Queue
from ._values import read_name, read_text

T = TypeVar("T")
_Follow = Callable[[Queue], Any]

# This keeps each lease, and its client, alive until the lease is released or detached. Freeing one would release it,
# and code that has dropped its `Lease` may still be working under the lock.
_held: dict[Completion, object] = {}
# These leases were dropped while held. `_on_drop` removes them from `_held` once they are lost.
_dropped: collections.deque[Completion] = collections.deque()


class Lease:
    """A granted lock. It is renewed until it is released or lost, even if nothing refers to it.

    As a context manager it releases at the end of the block, and raises `Lost` if it was lost by then. If an exception
    is already on its way, that one gets a note instead. Any thread or task may call any method.
    """

    def __init__(self, grant: Completion, connection: Connection, cancels_on_loss: bool) -> None:
        # The lease may have run out while its result waited for the GIL or for a blocked event loop.
        if not lib.redlock_lease_valid(grant.lease):
            fail(Unavailable("the lease ended before Python could take it. Try again, or raise ttl."))
        self._grant = grant
        self._connection = connection
        self._cancels_on_loss = cancels_on_loss
        self._async_blocks: list[Block] = []
        self._was_given_up = False
        self._end_queues: set[Queue] = set()
        # The weak reference is stored outside `self`, since Python skips its callback if both are collected together.
        _held[grant] = connection, weakref.ref(self, lambda _: _on_drop(grant))

    @property
    def name(self) -> str:
        """The name, or for several the first in byte order."""
        return read_name(lib.redlock_lease_name(self._grant.lease))

    @property
    def token(self) -> str:
        """The value that marks the keys as this lease's."""
        return read_name(lib.redlock_lease_token(self._grant.lease))

    @property
    def fence(self) -> int:
        """A number above that of every earlier lease on the name. Without `fenced=True` it raises `InvalidArgument`."""
        fence = ffi.new("int64_t*")
        if error := lib.redlock_lease_fence(self._grant.lease, fence):
            lib.redlock_error_free(error)
            raise InvalidArgument("the lease has no fence. Take an exclusive lock with fenced=True.")
        return int(fence[0])

    @property
    def permits(self) -> tuple[int, ...]:
        """Which of a semaphore's permits it holds, numbered from zero. It is empty for any other lock."""
        numbers = ffi.new("const int**")
        return tuple(numbers[0][i] for i in range(lib.redlock_lease_permits(self._grant.lease, numbers)))

    @property
    def valid(self) -> bool:
        """Whether the lock is held now. Once false it stays false. Only a fence keeps a late write out."""
        return bool(lib.redlock_lease_valid(self._grant.lease))

    @property
    def remaining(self) -> float:
        """The seconds of validity that are left if no renewal succeeds. It is zero once `valid` is false."""
        return int(lib.redlock_lease_remaining_ms(self._grant.lease)) / 1000

    def wait_lost(self, timeout: Duration | None = None) -> bool:
        """Waits until the lease is lost or released. False means that it is still held after the timeout."""
        return self._wait_for_end(lambda: self.valid, self._follow_loss, timeout)

    async def wait_lost_async(self, timeout: Duration | None = None) -> bool:
        return await self._wait_for_end_async(lambda: self.valid, self._follow_loss, timeout)

    def extend(self, ttl: Duration) -> None:
        """Makes the lease last at least `ttl` from now. It does not lift `max_hold`."""
        self._extend(ttl).run()

    async def extend_async(self, ttl: Duration) -> None:
        await self._extend(ttl).run_async()

    def release(self) -> None:
        """Ends the lease at once, then waits for a quorum to delete its keys. Raises `Lost` if it was not held."""
        self._release().run()

    async def release_async(self) -> None:
        await self._release().run_async()

    def detach(self) -> str:
        """Ends the lease, and gives a handle for `Client.adopt` in any process. The lock stays taken for one `ttl`."""
        return self._detach().run()

    async def detach_async(self) -> str:
        return await self._detach().run_async()

    def downgrade(self) -> "Lease":
        """Ends a writer's lease, and gives a reader's with no writer in between. That one needs its own release."""
        return self._downgrade().run()

    async def downgrade_async(self) -> "Lease":
        return await self._downgrade().run_async()

    def __enter__(self) -> Self:
        refuse_to_cancel_a_thread(self._cancels_on_loss)
        require_valid(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        Block(self).end(error)

    async def __aenter__(self) -> Self:
        require_valid(self)
        block = Block(self)
        if self._cancels_on_loss:
            block.cancel_task_on_loss()
        self._async_blocks.append(block)
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        await (self._async_blocks.pop() if self._async_blocks else Block(self)).end_async(error)

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        return f"<libredlock.Lease {self.name!r}, {'held' if self.valid else 'not held'}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a lease cannot be copied or pickled. Send the handle from detach(), and adopt it.")

    def _follow_loss(self, queue: Queue) -> Any:
        return lib.redlock_queue_follow_lease(queue.c, self._grant.lease)

    def _wait_for_end(self, lasts: Callable[[], bool], follow: _Follow, timeout: Duration | None) -> bool:
        seconds = _seconds(timeout)
        with self._end_queue(follow) as end:
            if lasts():
                self._connection.clock.take(end, Completion(), seconds)
        return not lasts()

    async def _wait_for_end_async(self, lasts: Callable[[], bool], follow: _Follow, timeout: Duration | None) -> bool:
        seconds = _seconds(timeout)
        with self._end_queue(follow) as end:
            if lasts():
                await self._connection.clock.take_async(end, Completion(), seconds)
        return not lasts()

    @contextlib.contextmanager
    def _end_queue(self, follow: _Follow) -> Iterator[Queue]:
        """A queue for one waiter. `follow` has the library post to it, and `_ending` closes it after a release.

        Check `valid` inside the block, since a release that came before the block does not close the queue.
        """
        queue = Queue()
        try:
            self._end_queues.add(queue)
            if self.valid:  # The library refuses a lease that was inherited in a fork, and such a lease is not valid.
                check(follow(queue))
            yield queue
        finally:
            self._end_queues.discard(queue)

    def _extend(self, ttl: Duration) -> Call[None]:
        span = arguments.span("ttl", ttl)

        def begin(_cancel: Any, user: Any) -> Any:
            return lib.redlock_async_lease_extend(self._grant.lease, span, callbacks.post_done, user)

        return Call(self._connection.clock, begin, nothing)

    def _release(self) -> Call[None]:
        return self._ending(lib.redlock_async_lease_release, callbacks.post_done, nothing)

    def _detach(self) -> Call[str]:
        return self._ending(
            lib.redlock_async_lease_detach, callbacks.post_handle, lambda result: read_text(result.c.handle)
        )

    def _downgrade(self) -> Call["Lease"]:
        def read(grant: Completion) -> Lease:
            return Lease(grant, self._connection, self._cancels_on_loss)

        return self._ending(lib.redlock_async_lease_downgrade, callbacks.post_lease, read)

    def _ending(self, function: Any, post: Any, read: Callable[[Completion], T]) -> Call[T]:
        """A release, a detach or a downgrade. If it ends the lease, it also wakes the callers of `wait_lost`."""

        def begin(_cancel: Any, user: Any) -> Any:
            was_valid = self.valid
            try:
                return function(self._grant.lease, post, user)
            finally:
                if not self.valid:
                    self._was_given_up |= was_valid
                    _held.pop(self._grant, None)
                    for queue in list(self._end_queues):
                        queue.close()

        return Call(self._connection.clock, begin, read)


def _seconds(timeout: Duration | None) -> float:
    span = arguments.FOREVER if timeout is None else arguments.limit("timeout", timeout)
    return math.inf if span == arguments.FOREVER else span / 1000


def _on_drop(grant: Completion) -> None:
    if not lib.redlock_lease_valid(grant.lease):
        _held.pop(grant, None)
        return
    # Each drop adds one lease to `_dropped` and checks two older ones, so leases that were lost since do not pile up.
    with contextlib.suppress(IndexError):
        for _ in range(2):
            old = _dropped.popleft()
            if lib.redlock_lease_valid(old.lease):
                _dropped.append(old)
            else:
                _held.pop(old, None)
    _dropped.append(grant)
    name = read_name(lib.redlock_lease_name(grant.lease))
    message = f"the lease on {name!r} was dropped, and is still held. Release it, or use `with`."
    warnings.warn(message, RuntimeWarning, stacklevel=3)
