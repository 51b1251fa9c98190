"""Waiting and cancelling under asyncio. `_schedulers.EventLoop` says what each function does."""

import asyncio
import math
import weakref
from collections.abc import Callable

from ._queue import Queue
from ._waker import Waker

# `wait_for` and others can swallow a cancellation, so it is repeated. A clean-up has this long to finish.
_REPEAT_AFTER = 1.0

# Only the loop's reader refers to a waker, so that it is destroyed when the loop closes.
_wakers: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, weakref.ref[Waker]] = weakref.WeakKeyDictionary()


def _waker_of(loop: asyncio.AbstractEventLoop) -> Waker:
    known = _wakers.get(loop)
    waker = known() if known else None
    if waker is None or waker.is_inherited:
        waker = Waker()
        loop.add_reader(waker.descriptor, waker.wake_ready)
        _wakers[loop] = weakref.ref(waker)
    return waker


def current_task() -> object:
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None


def has_one_task() -> bool:
    return len(asyncio.all_tasks()) == 1


async def wait(queue: Queue, timeout: float) -> None:
    loop = asyncio.get_running_loop()
    woken: asyncio.Future[None] = loop.create_future()

    def wake() -> None:
        if not woken.done():
            woken.set_result(None)

    forget = _waker_of(loop).add(queue, wake)
    timer = None if timeout == math.inf else loop.call_later(timeout, wake)
    try:
        await woken
    finally:
        forget()
        if timer:
            timer.cancel()


def cancel_when_ready(queue: Queue) -> Callable[[BaseException | None], bool]:
    task = asyncio.current_task()
    assert task is not None
    earlier_requests = task.cancelling()
    own_requests = 0
    repeat: asyncio.TimerHandle | None = None

    def cancel() -> None:
        nonlocal own_requests, repeat
        forget()
        if task.cancel():
            own_requests += 1
            repeat = task.get_loop().call_later(_REPEAT_AFTER, cancel)

    def end(error: BaseException | None) -> bool:
        forget()
        if repeat is None:
            return False
        repeat.cancel()
        for _ in range(own_requests):
            task.uncancel()
        # A task counts the requests to cancel it. If one remains once ours are withdrawn, the exception is that one's.
        return task.cancelling() <= earlier_requests and isinstance(error, asyncio.CancelledError)

    forget = _waker_of(task.get_loop()).add(queue, cancel)
    return end
