"""A call that gives one result after another."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Generic, TypeVar

from ._call import Call
from ._handles import Completion
from ._native import lib

T = TypeVar("T")


class Watch(Generic[T]):
    """Gives the present state, and then each change, to `for` or `async for`. A slow reader gets only the latest.

    Leaving the loop ends the watch. The loop ends when the watch's `cancel` fires, and raises `Closed` when the client
    closes. What it gives can be stale, so never decide from it whether work may run.
    """

    def __init__(self, make_call: Callable[[], Call[T]]) -> None:
        self._make_call = make_call

    def __iter__(self) -> Iterator[T]:
        call = self._make_call()
        try:
            call.start()
            while True:
                result = Completion()
                call.take(result)
                if _is_end(result):
                    return
                yield call.value(result)
        finally:
            call.stop()

    def __aiter__(self) -> AsyncIterator[T]:
        return AsyncResults(self._make_call)


class AsyncResults(AsyncIterator[T]):
    """This is no async generator, since a `break` ends one of those only later, and under Trio with a warning."""

    def __init__(self, make_call: Callable[[], Call[T]]) -> None:
        self._make_call = make_call
        self._call: Call[T] | None = None
        self._has_ended = False

    async def __anext__(self) -> T:
        try:
            if self._has_ended:
                raise StopAsyncIteration
            if self._call is None:
                self._call = self._make_call()
                self._call.start()
            result = Completion()
            await self._call.take_async(result)
            if _is_end(result):
                raise StopAsyncIteration
            return self._call.value(result)
        except BaseException:
            self._end()
            raise

    async def aclose(self) -> None:
        self._end()

    def _end(self) -> None:
        self._has_ended = True
        if self._call:
            self._call.stop()

    __del__ = _end


def _is_end(result: Completion) -> bool:
    return bool(result.c and result.c.kind == lib.REDLOCK_COMPLETION_RESULT and not result.c.error)
