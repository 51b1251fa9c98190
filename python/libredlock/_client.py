"""The client."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, Self, TypeVar, Unpack

from . import _arguments as arguments
from . import _callbacks as callbacks
from . import _options, _reading
from ._arguments import Duration
from ._call import Call, Cancel, nothing
from ._connection import Connection, Connector
from ._errors import check
from ._handles import Completion
from ._lease import Lease
from ._lock import Lock
from ._native import ffi, lib
from ._options import CampaignOptions, ClientOptions, LockOptions
from ._partitions import Partitions
from ._reentrant import ReentrantLock
from ._schedulers import REAL_TIME, Clock
from ._watch import Watch
from .reports import Diagnosis, Leader, LockReport, Stats

T = TypeVar("T")


class Client:
    """The connections to one group of nodes. Open one, and share it. A forked child connects at its first call.

    Any thread, greenlet or task may use it. Each method that waits has an `_async` twin, for asyncio and Trio. A name
    is a str or bytes of 1 to 4,096 bytes. Log lines go to the logger "libredlock". As a context manager it closes at
    the end of the block.
    """

    def __init__(self, nodes: str | Iterable[str], **options: Unpack[ClientOptions]) -> None:
        """Starts to connect, and waits for no node.

        `nodes` are from 1 to 64 independent Redis masters: "host:port", "redis://[[user]:password@]host[:port][/db]",
        "rediss://..." or "unix:///path". One str may hold several, separated by commas.
        """
        self._open(lib.redlock_options_new, arguments.nodes(nodes), options)

    @classmethod
    def from_env(cls, nodes: str | Iterable[str] | None = None, **options: Unpack[ClientOptions]) -> Self:
        """Reads REDLOCK_NODES and the other REDLOCK_ variables. The arguments override them."""
        client = cls.__new__(cls)
        client._open(lib.redlock_options_from_env, None if nodes is None else arguments.nodes(nodes), options)
        return client

    def lock(self, name: str | bytes, **options: Unpack[LockOptions]) -> Lock:
        """An exclusive lock. Callers that wait are served in order of arrival."""
        return self._lock(lib.redlock_async_acquire, options, arguments.data("name", name))

    def lock_reentrant(self, name: str | bytes, **options: Unpack[LockOptions]) -> ReentrantLock:
        """An exclusive lock that the thread or task which holds it may take again."""
        values, raw = _options.read(options, _options.LOCK), arguments.encoded("name", name)
        make_call = _acquiring(lib.redlock_async_acquire, values, arguments.data("name", raw))
        return ReentrantLock(self._connector, make_call, _options.cancels_on_loss(values), raw)

    def lock_all(self, names: Iterable[str | bytes], **options: Unpack[LockOptions]) -> Lock:
        """From 1 to 1,000 names as one lease, all or none, so their order cannot cause a deadlock."""
        each = arguments.names(names)
        return self._lock(lib.redlock_async_acquire_all, options, each, len(each))

    def lock_shared(self, name: str | bytes, **options: Unpack[LockOptions]) -> Lock:
        """A reader's lock: together with other readers, and never with `lock`. There is no upgrade."""
        return self._lock(lib.redlock_async_acquire_shared, options, arguments.data("name", name))

    def semaphore(self, name: str | bytes, permits: int, *, count: int = 1, **options: Unpack[LockOptions]) -> Lock:
        """`count` of the `permits` places of a semaphore, all or none. It has up to 1,000."""
        numbers = arguments.whole_number("count", count), arguments.whole_number("permits", permits)
        return self._lock(lib.redlock_async_acquire_permits, options, arguments.data("name", name), *numbers)

    def campaign(self, name: str | bytes, **options: Unpack[CampaignOptions]) -> Lock:
        """The leader's lock. It waits with no limit unless `wait` is set, and the term is a fenced, renewed lease."""
        values = _options.read_campaign(options)
        return self._lock_with(lib.redlock_async_campaign, values, arguments.data("name", name))

    def partitions(self, name: str | bytes, count: int, **options: Unpack[CampaignOptions]) -> Partitions:
        """From 1 to 1,000 partitions for workers to share. `wait`, if set, limits only a worker's first joining."""
        given = arguments.data("name", name), arguments.whole_number("count", count)
        return Partitions(self, *given, _options.read_campaign(options))

    def adopt(self, handle: str, **options: Unpack[LockOptions]) -> Lock:
        """The lock behind a handle from `Lease.detach`. Taking it raises `Lost` if that has expired or been adopted."""
        return self._lock(lib.redlock_async_adopt, options, arguments.text("handle", handle))

    def renew(self, handle: str, **options: Unpack[LockOptions]) -> float:
        """Makes a detached lease last another `ttl`, and gives the seconds of validity. The handle stays usable."""
        return self._renew(handle, options).run()

    async def renew_async(self, handle: str, **options: Unpack[LockOptions]) -> float:
        return await self._renew(handle, options).run_async()

    def leader(self, name: str | bytes) -> Leader | None:
        """Who leads, if anyone. The answer can be stale, so never decide from it whether to lead."""
        return self._leader(name).run()

    async def leader_async(self, name: str | bytes) -> Leader | None:
        return await self._leader(name).run_async()

    def watch_leader(self, name: str | bytes, *, cancel: Cancel | None = None) -> Watch[Leader | None]:
        """The leader or None, now and at each change."""
        function, post = lib.redlock_async_watch_leader, callbacks.post_leader_change
        return self._watch(function, post, _reading.read_leader, cancel, arguments.data("name", name))

    def watch_lock(self, name: str | bytes, permits: int = 0, *, cancel: Cancel | None = None) -> Watch[LockReport]:
        """The holders of the lock and of the first `permits` places of its semaphore, now and at each change."""
        given = arguments.data("name", name), arguments.whole_number("permits", permits)
        return self._watch(
            lib.redlock_async_watch_lock, callbacks.post_report_change, _reading.read_report, cancel, *given
        )

    def wait_ready(self, timeout: Duration) -> None:
        """Waits until a quorum can vote, which includes waiting out the restart guard."""
        self._wait_ready(timeout).run()

    async def wait_ready_async(self, timeout: Duration) -> None:
        await self._wait_ready(timeout).run_async()

    def stats(self) -> Stats:
        """The counters, and the state of each node. It sends nothing to the nodes."""
        made = ffi.new("redlock_stats**")
        check(lib.redlock_client_stats(self._connector.current().c, made))
        with ffi.gc(made[0], lib.redlock_stats_free) as stats:
            return _reading.read_stats(stats)

    def inspect(self, name: str | bytes) -> LockReport:
        """Who holds the lock and the semaphore of this name, and who waits."""
        return self._inspect(name).run()

    async def inspect_async(self, name: str | bytes) -> LockReport:
        return await self._inspect(name).run_async()

    def list_locks(self, prefix: str | bytes = "") -> list[LockReport]:
        """Every lock whose name starts with `prefix`, in byte order. The reports have no `waiters` or `nodes`."""
        return self._list_locks(prefix).run()

    async def list_locks_async(self, prefix: str | bytes = "") -> list[LockReport]:
        return await self._list_locks(prefix).run_async()

    def diagnose(self) -> Diagnosis:
        """Checks every node against this client's options."""
        return self._diagnose().run()

    async def diagnose_async(self) -> Diagnosis:
        return await self._diagnose().run_async()

    def release_token(self, name: str | bytes, token: str | bytes, *, delay: Duration = 0) -> None:
        """Frees the lock that has this token, now or within `delay`. Only for a holder that has stopped for good."""
        self._release_token(name, token, delay).run()

    async def release_token_async(self, name: str | bytes, token: str | bytes, *, delay: Duration = 0) -> None:
        await self._release_token(name, token, delay).run_async()

    def close(self) -> None:
        """Fails pending calls with `Closed`, and waits for releases that are under way, as `Lease.release` does.

        Live leases are lost. Their keys are left to expire, since their work may still be running.
        """
        if connection := self._connector.stop():
            connection.closing().run()

    async def close_async(self) -> None:
        if connection := self._connector.stop():
            await connection.closing().run_async()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close_async()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a client cannot be copied or pickled. Open one in each process.")

    def _open(
        self,
        constructor: Any,
        nodes: list[Any] | None,
        given: Mapping[str, object],
        open_client: Callable[[Any, Any], Any] = lib.redlock_client_open,
        clock: Clock = REAL_TIME,
    ) -> None:
        values = _options.read(given, _options.CLIENT)
        on_event = values.pop("on_event", None)
        options = _options.for_client(constructor, values)
        if nodes is not None:
            check(lib.redlock_options_set_nodes(options, nodes, len(nodes)))
        self._connector = Connector(lambda: Connection(options, on_event, open_client, clock))

    def _call(self, function: Any, post: Any, read: Callable[[Completion], T], *given: object) -> Call[T]:
        connection = self._connector.current()
        return Call(connection.clock, lambda _, user: function(connection.c, *given, post, user), read)

    def _lock(self, function: Any, options: Mapping[str, object], *given: object) -> Lock:
        return self._lock_with(function, _options.read(options, _options.LOCK), *given)

    def _lock_with(self, function: Any, values: dict[str, Any], *given: object) -> Lock:
        return Lock(self._connector, _acquiring(function, values, *given), _options.cancels_on_loss(values))

    def _watch(
        self, function: Any, post: Any, read: Callable[[Completion], T], cancel: Cancel | None, *given: object
    ) -> Watch[T]:
        def make_call() -> Call[T]:
            connection = self._connector.current()

            def begin(own_cancel: Any, user: Any) -> Any:
                return function(connection.c, *given, own_cancel, post, callbacks.post_done, user)

            return Call(connection.clock, begin, read, cancel)

        _options.read({"cancel": cancel}, _options.LOCK)
        return Watch(make_call)

    def _renew(self, handle: str, options: Mapping[str, object]) -> Call[float]:
        def read(result: Completion) -> float:
            return int(result.c.validity_ms) / 1e3

        values, given = _options.read(options, _options.LOCK), arguments.text("handle", handle)
        connection = self._connector.current()
        return _call_with(connection, lib.redlock_async_renew, callbacks.post_validity, read, values, given)

    def _leader(self, name: str | bytes) -> Call[Leader | None]:
        given = arguments.data("name", name)
        return self._call(lib.redlock_async_find_leader, callbacks.post_leader, _reading.read_leader, given)

    def _wait_ready(self, timeout: Duration) -> Call[None]:
        return self._call(
            lib.redlock_async_wait_ready, callbacks.post_done, nothing, arguments.limit("timeout", timeout)
        )

    def _inspect(self, name: str | bytes) -> Call[LockReport]:
        return self._call(
            lib.redlock_async_inspect, callbacks.post_report, _reading.read_report, arguments.data("name", name)
        )

    def _list_locks(self, prefix: str | bytes) -> Call[list[LockReport]]:
        given = arguments.data("prefix", prefix)
        return self._call(lib.redlock_async_list_locks, callbacks.post_listing, _reading.read_listing, given)

    def _diagnose(self) -> Call[Diagnosis]:
        return self._call(lib.redlock_async_diagnose, callbacks.post_diagnosis, _reading.read_diagnosis)

    def _release_token(self, name: str | bytes, token: str | bytes, delay: Duration) -> Call[None]:
        given = arguments.data("name", name), arguments.data("token", token), arguments.span("delay", delay)
        return self._call(lib.redlock_async_release_token, callbacks.post_done, nothing, *given)


def _call_with(
    connection: Connection,
    function: Any,
    post: Any,
    read: Callable[[Completion], T],
    values: dict[str, Any],
    *given: object,
) -> Call[T]:
    """A call of a function that takes lock options."""

    def begin(cancel: Any, user: Any) -> Any:
        return function(connection.c, *given, _options.for_lock(values, cancel), post, user)

    return Call(connection.clock, begin, read, values.get("cancel"))


def _acquiring(function: Any, values: dict[str, Any], *given: object) -> Callable[[Connection], Call[Lease]]:
    def make_call(connection: Connection) -> Call[Lease]:
        def read(grant: Completion) -> Lease:
            return Lease(grant, connection, _options.cancels_on_loss(values))

        return _call_with(connection, function, callbacks.post_lease, read, values, *given)

    return make_call
