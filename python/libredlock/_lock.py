"""A lock that is yet to be taken."""

import abc
import functools
import inspect
import sys
import warnings
import weakref
from collections.abc import Callable
from types import TracebackType
from typing import Any, NoReturn, TypeVar, cast

from . import _arguments as arguments
from ._block import Block, refuse_to_cancel_a_thread
from ._call import Call, exiting
from ._connection import Connection, Connector
from ._lease import Lease
from ._open_blocks import OpenBlocks

F = TypeVar("F", bound=Callable[..., Any])


class BaseLock(abc.ABC):
    """What a `Lock` and a `ReentrantLock` share: use in `with` and `async with`, and as a decorator."""

    def __init__(
        self, connector: Connector, make_call: Callable[[Connection], Call[Lease]], cancels_on_loss: bool
    ) -> None:
        self._connector = connector
        self._make_call = make_call
        self._cancels_on_loss = cancels_on_loss
        self._blocks = OpenBlocks()
        self._reminder: object = weakref.ref(self, _warn_of_no_use)

    @property
    def lease(self) -> Lease:
        """The lease of the calling thread's or task's innermost block. A decorated function gets its fence here."""
        if block := self._blocks.latest_of_caller():
            return block.lease
        raise RuntimeError("this thread or task is in no block of this lock. Read `lease` only inside one.")

    def __call__(self, function: F) -> F:
        """Decorates a plain or an async function. Each call takes the lock, and releases it when it ends."""
        self._reminder = None
        if not callable(function):
            raise arguments.wrong_type("what is decorated", function, "a function")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator runs after its call has released the lock. Put a `with` block inside it.")

        async def locked_async(*args: Any, **keywords: Any) -> Any:
            async with self:
                return await function(*args, **keywords)

        def locked(*args: Any, **keywords: Any) -> Any:
            with self:
                result = function(*args, **keywords)
            if inspect.iscoroutine(result):
                result.close()
                raise TypeError("the function gave a coroutine, which would run with no lock. Decorate an `async def`.")
            return result

        if inspect.iscoroutinefunction(function):
            return cast(F, functools.wraps(function)(locked_async))
        refuse_to_cancel_a_thread(self._cancels_on_loss)
        return cast(F, functools.wraps(function)(locked))

    def __enter__(self) -> Lease:
        self._reminder = None
        refuse_to_cancel_a_thread(self._cancels_on_loss)
        block = self._begin_block()
        self._blocks.add(block, sys._getframe().f_back)
        return block.lease

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._blocks.remove(sys._getframe().f_back).end(error)

    async def __aenter__(self) -> Lease:
        frame = sys._getframe().f_back
        self._reminder = None
        block = await self._begin_block_async()
        if self._cancels_on_loss:
            block.cancel_task_on_loss()
        self._blocks.add(block, frame)
        return block.lease

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        await self._blocks.remove(sys._getframe().f_back).end_async(error)

    def __bool__(self) -> NoReturn:
        raise TypeError("a Lock is neither held nor free. Take it with `with` or acquire(), and catch Busy.")

    @abc.abstractmethod
    def _begin_block(self) -> Block: ...

    @abc.abstractmethod
    async def _begin_block_async(self) -> Block: ...

    def _acquire(self) -> Lease:
        connection, call = self._next_call()
        try:
            connection.pending.add(call)
            return call.run()
        finally:
            # This uses `-=` and not `discard`. Python may raise KeyboardInterrupt after a call, though not after an
            # operator, and an interrupt here would leave the lease held without returning it.
            connection.pending -= {call}

    async def _acquire_async(self) -> Lease:
        connection, call = self._next_call()
        try:
            connection.pending.add(call)
            return await call.run_async()
        finally:
            connection.pending -= {call}

    def _next_call(self) -> tuple[Connection, Call[Lease]]:
        self._reminder = None
        connection = self._connector.current()
        return connection, self._make_call(connection)


class Lock(BaseLock):
    """What to take, and on what terms. It holds nothing until a block, a decorated call or `acquire` takes it.

    Each of those gets a `Lease` of its own, so threads and tasks may share one `Lock`, and use it again and again. It
    is not re-entrant: a caller that holds it waits for itself like anyone else.
    """

    def acquire(self) -> Lease:
        """Takes the lock, and leaves its release to the caller. Raises `Busy` if `wait` passes first."""
        return self._acquire()

    async def acquire_async(self) -> Lease:
        return await self._acquire_async()

    def _begin_block(self) -> Block:
        return Block(self._acquire())

    async def _begin_block_async(self) -> Block:
        return Block(await self._acquire_async())


def _warn_of_no_use(_lock: object) -> None:
    if not exiting.is_set():  # A module's lock may rightly go unused until the exit.
        message = "a libredlock.Lock was never taken. Use it in `with`, or call acquire()."
        warnings.warn(message, RuntimeWarning, stacklevel=2)
