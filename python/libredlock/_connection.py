"""A client's connections to the nodes, which each process needs for itself."""

import atexit
import contextlib
import weakref
from collections.abc import Callable
from typing import Any

from . import _callbacks as callbacks
from . import _hooks, _options
from ._call import Call, exiting, fail
from ._errors import Closed, check
from ._handles import Completion, Handle
from ._native import lib
from ._process import this_process
from ._schedulers import REAL_TIME, Clock


class Connection:
    """One C client, and what belongs to it. `open_client` is `redlock_client_open`, or acts as that does."""

    def __init__(self, options: Any, on_event: _hooks.Hook, open_client: Callable[[Any, Any], Any], clock: Clock):
        self.clock = clock
        self.pending: set[Call[Any]] = set()
        """The acquires whose callers have not yet taken their results."""
        self.reentrant: weakref.WeakValueDictionary[object, Any] = weakref.WeakValueDictionary()
        """What the re-entrant locks hold, by the caller and the name."""
        self.is_closed = False
        own_options = _options.copy_for_client(options)
        self._hooks_queue = _hooks.attach(own_options, on_event)
        self._handle = Handle("client")
        check(open_client(own_options, self._handle.output))
        _connections.add(self)

    @property
    def c(self) -> Any:
        return self._handle.c

    def closing(self) -> Call[None]:
        def begin(_cancel: Any, user: Any) -> Any:
            self._stop_pending()
            return lib.redlock_async_client_close(self.c, callbacks.post_done, user)

        def detach_hooks(_result: Completion) -> None:
            _hooks.detach(self._hooks_queue)

        return Call(REAL_TIME, begin, detach_hooks)

    def close_now(self) -> None:
        """Closes in one C call, which Ctrl-C cannot cut short."""
        self._stop_pending()
        check(lib.redlock_client_close(self.c))

    def _stop_pending(self) -> None:
        self.is_closed = True
        # Stopping a call releases a grant that its caller has not taken yet. That is safe, since no work has begun.
        for call in list(self.pending):
            call.stop()


class Connector:
    """Connects at once in this process, and in a forked child at its first call.

    It takes no lock, since a fork could copy one as taken. If threads race to connect, all but one drop what they made.
    """

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self.on_reconnect: list[Callable[[Connection], None]] = []
        self._connect: Callable[[], Connection] | None = connect
        self._by_process = {this_process(): connect()}

    def current(self) -> Connection:
        process, connect = this_process(), self._connect
        if known := self._by_process.get(process):
            return known
        if connect is None:
            fail(Closed("the client was closed. Open a new one."))
        own = connect()
        first = self._by_process.setdefault(process, own)
        if self._connect is None:  # Another thread has closed the client meanwhile.
            first.close_now()
        elif first is own:
            for hook in self.on_reconnect:
                hook(own)
        return first

    def stop(self) -> Connection | None:
        """Connects no more, and gives this process's connection if it has one."""
        self._connect = None
        return self._by_process.get(this_process())


_connections: weakref.WeakSet[Connection] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """Closes every client at exit.

    Python is about to free every lease. With an open client that would release locks whose work may still be running.
    """
    exiting.set()
    with contextlib.ExitStack() as steps:  # The stack runs the remaining steps even if Ctrl-C interrupts one.
        steps.callback(_hooks.finish)
        for connection in list(_connections):
            steps.callback(connection.close_now)
