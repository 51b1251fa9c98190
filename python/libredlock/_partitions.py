"""Numbered partitions that workers share."""

import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Iterator
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from . import _callbacks as callbacks
from . import _options, _reading
from ._arguments import Duration
from ._call import Call
from ._connection import Connection
from ._errors import Unavailable
from ._handles import Completion
from ._lease import Lease
from ._native import lib
from ._queue import Queue
from ._watch import AsyncResults, Watch
from .reports import Owners

if TYPE_CHECKING:
    from ._client import Client

# Twice the largest count, since a partition that was lost can come again before a slow reader has taken it.
_MOST_GAINS = 2000


class Partition:
    """One worker's time as the owner of a partition. It is renewed until it is released, which hands it on.

    As with a `Lease`, a `with` block releases it and raises `Lost` if it was lost, and dropping it does not release it.
    One that is released before it has ended mostly comes back. Any thread or task may call any method.
    """

    def __init__(self, gain: Completion, lease: Lease) -> None:
        self._gain = gain
        self._lease = lease

    @property
    def index(self) -> int:
        """From 0 to `count - 1`."""
        return self._lease.permits[0]

    @property
    def fence(self) -> int:
        """A number above that of every earlier owner of this partition."""
        return self._lease.fence

    @property
    def token(self) -> str:
        """What `Partitions.owners` shows during this time."""
        return self._lease.token

    @property
    def valid(self) -> bool:
        """Whether this worker owns the partition now, and it has not ended. Once false it stays false."""
        return bool(lib.redlock_partition_valid(self._gain.c.partition))

    def wait_ended(self, timeout: Duration | None = None) -> bool:
        """Waits until it is time to drain and release. False means that it is still valid after the timeout.

        A partition ends when another worker should have it, when the run ends, and on a loss.
        """
        return self._lease._wait_for_end(lambda: self.valid, self._follow_end, timeout)

    async def wait_ended_async(self, timeout: Duration | None = None) -> bool:
        return await self._lease._wait_for_end_async(lambda: self.valid, self._follow_end, timeout)

    def wait_lost(self, timeout: Duration | None = None) -> bool:
        """Waits until it is lost or released. Until then it is held, so work can drain for as long as it needs."""
        return self._lease.wait_lost(timeout)

    async def wait_lost_async(self, timeout: Duration | None = None) -> bool:
        return await self._lease.wait_lost_async(timeout)

    def release(self) -> None:
        """Hands the partition on. Raises `Lost` if it was not held."""
        self._lease.release()

    async def release_async(self) -> None:
        await self._lease.release_async()

    def __enter__(self) -> Self:
        self._lease.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._lease.__exit__(kind, error, traceback)

    async def __aenter__(self) -> Self:
        await self._lease.__aenter__()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        await self._lease.__aexit__(kind, error, traceback)

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        return f"<libredlock.Partition {self.index} of {self._lease.name!r}, {'valid' if self.valid else 'ended'}>"

    def _follow_end(self, queue: Queue) -> Any:
        return lib.redlock_queue_follow_partition(queue.c, self._gain.c.partition)


class Gains:
    """Gives each partition that this worker gains, to `for` or `async for`. Hand each to a thread or a task.

    The loop ends when `cancel` fires, and raises `Misconfigured` if a running worker has another count. However it
    ends, the worker leaves and its partitions end. Each is held until it is released, unless the client has closed.
    """

    def __init__(self, make_call: Callable[[], Call[Partition | None]]) -> None:
        self._make_call = make_call

    def __iter__(self) -> Iterator[Partition]:
        return (partition for partition in Watch(self._make_call) if partition is not None)

    def __aiter__(self) -> AsyncIterator[Partition]:
        return _AsyncGains(AsyncResults(self._make_call))


class _AsyncGains(AsyncIterator[Partition]):
    def __init__(self, results: AsyncResults[Partition | None]) -> None:
        self._results = results

    async def __anext__(self) -> Partition:
        while (partition := await anext(self._results)) is None:
            pass
        return partition

    async def aclose(self) -> None:
        await self._results.aclose()


class Partitions:
    """Shares numbered partitions among however many workers are running. `Client.partitions` makes it."""

    def __init__(self, client: "Client", name: Any, count: int, values: dict[str, Any]) -> None:
        self._client = client
        self._given = name, count
        self._values = values

    def run(self) -> Gains:
        """Joins the workers, for as long as a loop reads the result."""
        return Gains(self._joining)

    def owners(self) -> Owners:
        """Who owns each partition. The answer can be stale, so never decide from it whether to work."""
        return self._owners().run()

    async def owners_async(self) -> Owners:
        return await self._owners().run_async()

    def watch(self) -> Watch[Owners]:
        """The owners, now and at each change."""
        function, post = lib.redlock_async_watch_owners, callbacks.post_owners_change
        return self._client._watch(function, post, _reading.read_owners, self._values.get("cancel"), *self._given)

    def _owners(self) -> Call[Owners]:
        function = lib.redlock_async_find_owners
        return self._client._call(function, callbacks.post_owners, _reading.read_owners, *self._given)

    def _joining(self) -> Call[Partition | None]:
        connection = self._client._connector.current()

        def begin(cancel: Any, user: Any) -> Any:
            options = _options.for_lock(self._values, cancel)
            posts = callbacks.post_gain, callbacks.post_done
            return lib.redlock_async_run_partitions(connection.c, *self._given, options, *posts, user)

        read = functools.partial(self._read_gain, connection)
        return Call(connection.clock, begin, read, self._values.get("cancel"), _MOST_GAINS)

    def _read_gain(self, connection: Connection, gain: Completion) -> Partition | None:
        """A partition that ended while it waited for the reader is handed on at once."""
        if lib.redlock_partition_valid(gain.c.partition):
            with contextlib.suppress(Unavailable):
                return Partition(gain, Lease(gain, connection, _options.cancels_on_loss(self._values)))
        gain.clear()
        return None
