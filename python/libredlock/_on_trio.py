"""Waiting and cancelling under Trio. `_schedulers.EventLoop` says what each function does."""

from collections.abc import Callable

import trio

from ._queue import Queue
from ._waker import Waker

_wakers: "trio.lowlevel.RunVar[Waker]" = trio.lowlevel.RunVar("libredlock")


def _waker() -> Waker:
    try:
        return _wakers.get()
    except LookupError:
        waker = Waker()
        trio.lowlevel.spawn_system_task(_serve, waker, name="libredlock")
        _wakers.set(waker)
        return waker


async def _serve(waker: Waker) -> None:
    while True:
        await trio.lowlevel.wait_readable(waker.descriptor)
        waker.wake_ready()


def current_task() -> object:
    try:
        return trio.lowlevel.current_task()
    except RuntimeError:
        return None


def has_one_task() -> bool:
    task = trio.lowlevel.current_task()
    is_main = task.parent_nursery is not None and task.parent_nursery.parent_task is trio.lowlevel.current_root_task()
    return is_main and not any(nursery.child_tasks for nursery in task.child_nurseries)


async def wait(queue: Queue, timeout: float) -> None:
    woken = trio.Event()
    forget = _waker().add(queue, woken.set)
    try:
        with trio.move_on_after(timeout):
            await woken.wait()
    finally:
        forget()


def cancel_when_ready(queue: Queue) -> Callable[[BaseException | None], bool]:
    scope = trio.CancelScope()
    forget = _waker().add(queue, scope.cancel)
    scope.__enter__()

    def end(error: BaseException | None) -> bool:
        forget()
        if error is None:
            return bool(scope.__exit__(None, None, None))
        return bool(scope.__exit__(type(error), error, error.__traceback__))

    return end
