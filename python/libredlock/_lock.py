"""A lock that is yet to be taken."""

import threading
import warnings
import weakref
from collections.abc import Callable
from types import TracebackType
from typing import NoReturn

from ._call import Call
from ._lease import Lease


class Lock:
    """What to take, and on what terms. It holds nothing until `with`, `async with` or `acquire` gives a `Lease`.

    A `Lock` can be entered only once, since with two blocks `__exit__` could not tell which lease to release. Ask the
    client again for each block. `acquire` may be called any number of times. No lock is re-entrant.
    """

    _lease: Lease

    def __init__(self, make_call: Callable[[], Call[Lease]], pending: set[Call[Lease]]) -> None:
        self._make_call = make_call
        self._pending = pending
        self._entry = threading.Lock()
        self._reminder: object = weakref.ref(self, _warn_of_no_use)

    def acquire(self) -> Lease:
        """Takes the lock, and leaves its release to the caller. Raises `Busy` if `wait` passes first."""
        call = self._next_call()
        try:
            self._pending.add(call)
            return call.run()
        finally:
            # This uses `-=` and not `discard`. Python may raise KeyboardInterrupt after a call, though not after an
            # operator, and an interrupt here would leave the lease held without returning it.
            self._pending -= {call}

    async def acquire_async(self) -> Lease:
        call = self._next_call()
        try:
            self._pending.add(call)
            return await call.run_async()
        finally:
            self._pending -= {call}

    def __enter__(self) -> Lease:
        self._enter_once()
        self._lease = self.acquire()
        return self._lease

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._lease.__exit__(kind, error, traceback)

    async def __aenter__(self) -> Lease:
        self._enter_once()
        self._lease = await self.acquire_async()
        return self._lease

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        await self._lease.__aexit__(kind, error, traceback)

    def __bool__(self) -> NoReturn:
        raise TypeError("a Lock is neither held nor free. Take it with `with` or acquire(), and catch Busy.")

    def _enter_once(self) -> None:
        if not self._entry.acquire(blocking=False):
            raise RuntimeError("this Lock has been entered before. Ask the client for a new one for each `with` block.")

    def _next_call(self) -> Call[Lease]:
        self._reminder = None
        return self._make_call()


def _warn_of_no_use(_lock: object) -> None:
    message = "a libredlock.Lock was never taken. Use it in `with`, or call acquire()."
    warnings.warn(message, RuntimeWarning, stacklevel=2)
