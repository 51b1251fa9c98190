"""Finds what runs the caller, such as a thread or a task, and waits in the way that lets its neighbours run."""

import functools
import importlib
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Protocol, cast

from . import _on_greenlets
from ._handles import Completion
from ._queue import Queue


class EventLoop(Protocol):
    """The modules `_on_asyncio` and `_on_trio` have these functions."""

    def current_task(self) -> object:
        """It is None outside a task."""

    def has_one_task(self) -> bool:
        """Whether the calling task is the only one that the program has started."""

    async def wait(self, queue: Queue, timeout: float) -> None:
        """Returns when the queue is ready, or after the timeout."""

    def cancel_when_ready(self, queue: Queue) -> Callable[[BaseException | None], bool]:
        """Cancels the calling task when the queue is ready, until the function that this gives is called.

        That function is given the exception that is on its way, and tells whether it is this cancellation alone.
        """


@functools.cache
def _event_loop_of(library: str) -> EventLoop:
    return cast(EventLoop, importlib.import_module(f"._on_{library}", __package__))


def _find_task() -> tuple[EventLoop, object] | None:
    # Only a library that the program has imported is asked. Importing asyncio ahead of gevent's patches would harm ssl.
    for library in "asyncio", "trio":
        if library in sys.modules and (task := _event_loop_of(library).current_task()) is not None:
            return _event_loop_of(library), task
    return None


def event_loop() -> EventLoop:
    if found := _find_task():
        return found[0]
    raise RuntimeError("this was awaited outside a task of asyncio or Trio. Use one, or make the blocking call.")


_local = threading.local()


def current_thread() -> object:
    """Stands for the calling thread or greenlet. A thread's number would not do, since a later thread can get it."""
    greenlet = _on_greenlets.current_greenlet()
    return _local.__dict__.setdefault("token", object()), None if greenlet is None else weakref.ref(greenlet)


def current_caller() -> object:
    """Stands for the calling task, or outside a task for the calling thread or greenlet. It keeps neither alive."""
    found = _find_task()
    return current_thread(), found and weakref.ref(found[1])


class Clock:
    """Waits in real time. `FakeNodes` has a subclass that waits in its own."""

    def take(self, queue: Queue, result: Completion, timeout: float) -> bool:
        """Waits until it can fill `result`, or the queue is closed. False means that the time ran out."""
        hub = _on_greenlets.hub_of_thread()
        if hub is None:
            return queue.take(result, timeout)
        _on_greenlets.wait(hub, queue, timeout)
        return queue.take(result, 0)

    async def take_async(self, queue: Queue, result: Completion, timeout: float) -> bool:
        await event_loop().wait(queue, timeout)
        return queue.take(result, 0)


REAL_TIME = Clock()
