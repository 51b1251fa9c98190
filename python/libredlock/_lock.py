"""A lock that is yet to be taken."""

import abc
import contextlib
import functools
import inspect
import sys
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from . import _arguments as arguments
from ._block import Block, refuse_to_cancel_a_thread
from ._call import Call, exiting
from ._connection import Connection, Connector
from ._lease import Lease
from ._pairing import Exit, ExitMethod, UnpairedBlocks, claim_exit

F = TypeVar("F", bound=Callable[..., Any])

_leases_of_calls: ContextVar[Mapping["BaseLock", Lease]] = ContextVar("libredlock")


class BaseLock(abc.ABC):
    """What a `Lock` and a `ReentrantLock` share: use in `with` and `async with`, and as a decorator."""

    def __init__(
        self, connector: Connector, make_call: Callable[[Connection], Call[Lease]], cancels_on_loss: bool
    ) -> None:
        self._connector = connector
        self._make_call = make_call
        self._cancels_on_loss = cancels_on_loss
        self._unpaired = UnpairedBlocks()
        self._reminder: object = weakref.ref(self, _warn_of_no_use)

    @property
    def lease(self) -> Lease:
        """Inside a function that this lock decorates, the lease of that call."""
        if (lease := _leases_of_calls.get({}).get(self)) is None:
            raise RuntimeError("this is in no call that the lock decorates. A block gets its lease by `with ... as`.")
        return lease

    def __call__(self, function: F) -> F:
        """Decorates a plain or an async function. Each call takes the lock, and releases it when it ends."""
        self._reminder = None
        if not callable(function):
            raise arguments.wrong_type("what is decorated", function, "a function")
        innermost = inspect.unwrap(function)
        if inspect.isgeneratorfunction(innermost) or inspect.isasyncgenfunction(innermost):
            raise TypeError("a generator runs after its call has released the lock. Put a `with` block inside it.")

        async def locked_async(*args: Any, **keywords: Any) -> Any:
            async with self as lease:
                with self._showing(lease):
                    return await function(*args, **keywords)

        def locked(*args: Any, **keywords: Any) -> Any:
            with self as lease, self._showing(lease):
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
        own_exit = claim_exit(self, sys._getframe().f_back)
        refuse_to_cancel_a_thread(self._cancels_on_loss)
        return self._keep(self._begin_block(), own_exit)

    async def __aenter__(self) -> Lease:
        self._reminder = None
        own_exit = claim_exit(self, sys._getframe().f_back)
        block = await self._begin_block_async()
        if self._cancels_on_loss:
            block.cancel_task_on_loss()
        return self._keep(block, own_exit)

    if TYPE_CHECKING:

        def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
            """Releases the block's lease."""

        async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
            """Releases the block's lease."""

    else:
        __exit__ = ExitMethod(Block.end)
        __aexit__ = ExitMethod(Block.end_async)

    def __bool__(self) -> NoReturn:
        raise TypeError("a Lock is neither held nor free. Take it with `with` or acquire(), and catch Busy.")

    @abc.abstractmethod
    def _begin_block(self) -> Block: ...

    @abc.abstractmethod
    async def _begin_block_async(self) -> Block: ...

    def _keep(self, block: Block, own_exit: Exit | None) -> Lease:
        if own_exit:
            own_exit.block = block
        else:
            self._unpaired.add(block)
        return block.lease

    @contextlib.contextmanager
    def _showing(self, lease: Lease) -> Iterator[None]:
        token = _leases_of_calls.set({**_leases_of_calls.get({}), self: lease})
        try:
            yield
        finally:
            with contextlib.suppress(ValueError):  # An abandoned coroutine is destroyed in some other context.
                _leases_of_calls.reset(token)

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
