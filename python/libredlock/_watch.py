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
                was_taken = call.queue.take(result)
                if _is_end(result):
                    return
                yield call.value(result, was_taken)
        finally:
            call.stop()

    async def __aiter__(self) -> AsyncIterator[T]:
        call = self._make_call()
        try:
            call.start()
            while True:
                result = Completion()
                was_taken = await call.queue.take_async(result)
                if _is_end(result):
                    return
                yield call.value(result, was_taken)
        finally:
            call.stop()


def _is_end(result: Completion) -> bool:
    return bool(result.c and result.c.kind == lib.REDLOCK_COMPLETION_RESULT and not result.c.error)
