"""Waiting under gevent or eventlet, whose *hub* runs a thread's other greenlets while one of them waits.

Neither is imported here. A thread that has no hub has no greenlets to run, whether or not the program is patched.
"""

import _thread
import math
import os
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

from ._process import this_process
from ._queue import Queue
from ._waker import Waker

_Action = Callable[[], object]


class _Gevent:
    def __init__(self, hub: Any) -> None:
        self.hub = hub

    def watch(self, descriptor: int, on_readable: _Action, keeps_hub_running: bool = True) -> _Action:
        """Gives the function that ends the watch."""
        watcher = self.hub.loop.io(descriptor, 1, ref=keeps_hub_running)
        watcher.start(on_readable)
        return lambda: (watcher.stop(), watcher.close())

    def new_event(self) -> tuple[_Action, Callable[[float | None], object]]:
        """Gives a function that sets the event, and one that waits for it."""
        from gevent.event import Event

        event = Event()
        return event.set, event.wait


class _Eventlet:
    def __init__(self, hub: Any) -> None:
        self.hub = hub

    def watch(self, descriptor: int, on_readable: _Action, keeps_hub_running: bool = True) -> _Action:
        listener = self.hub.add(self.hub.READ, descriptor, lambda _: on_readable(), lambda _: None, lambda: None)
        process = this_process()
        # A child shares the hub's epoll instance, so removing the listener there would remove the parent's.
        return lambda: this_process() == process and self.hub.remove(listener)

    def new_event(self) -> tuple[_Action, Callable[[float | None], object]]:
        from eventlet.event import Event

        event = Event()
        return lambda: event.ready() or event.send(), event.wait


Hub = _Gevent | _Eventlet


def current_greenlet() -> object:
    """It is None in a thread's first greenlet, so that importing greenlet does not change the answer there."""
    find = getattr(sys.modules.get("greenlet"), "getcurrent", None)
    current = find() if find else None
    return current if current is not None and current.parent is not None else None


def hub_of_thread() -> Hub | None:
    """It is None inside the hub itself, which cannot wait for itself. The public `get_hub` would make a hub."""
    find = getattr(sys.modules.get("gevent._hub_local"), "get_hub_if_exists", None)
    if find and (hub := find()) is not None and hub is not current_greenlet():
        return _Gevent(hub)
    hub = getattr(getattr(sys.modules.get("eventlet.hubs"), "_threadlocal", None), "hub", None)
    return _Eventlet(hub) if hub is not None and hub.greenlet is not current_greenlet() else None


def thread_starter() -> Any:
    """A `start_new_thread` for a program whose threads are patched, or else None.

    On the main thread it starts a greenlet. Elsewhere it starts a real thread, since a pool's thread runs its hub only
    while it waits in it.
    """
    gevent, eventlet = sys.modules.get("gevent.monkey"), sys.modules.get("eventlet.patcher")
    if gevent and gevent.is_module_patched("threading"):
        original = gevent.get_original("_thread", "start_new_thread")
    elif eventlet and eventlet.is_monkey_patched("thread"):
        original = eventlet.original("_thread").start_new_thread
    else:
        return None
    return _thread.start_new_thread if threading.get_native_id() == os.getpid() else original


class _HubWaker(Waker):
    """Its hub watches it only while a greenlet waits, so that the hub can end when all its work is done."""

    _end_watch: _Action | None = None

    def wait(self, hub: Hub, queue: Queue, timeout: float) -> None:
        wake, wait = hub.new_event()
        forget = self.add(queue, wake)
        try:
            if self._end_watch is None:
                self._end_watch = hub.watch(self.descriptor, self.wake_ready)
            wait(None if timeout == math.inf else timeout)
        finally:
            forget()
            if self.is_idle and self._end_watch is not None:
                end_watch, self._end_watch = self._end_watch, None
                end_watch()


_wakers: weakref.WeakKeyDictionary[Any, _HubWaker] = weakref.WeakKeyDictionary()


def wait(hub: Hub, queue: Queue, timeout: float) -> None:
    """Returns when the queue is ready, or after the timeout."""
    if hub.hub not in _wakers or _wakers[hub.hub].is_inherited:
        _wakers[hub.hub] = _HubWaker()
    _wakers[hub.hub].wait(hub, queue, timeout)


def wait_readable(hub: Hub, descriptor: int, keeps_hub_running: bool) -> None:
    wake, wait = hub.new_event()
    end_watch = hub.watch(descriptor, wake, keeps_hub_running)
    try:
        wait(None)
    finally:
        end_watch()


def _end_the_parents_waits() -> None:
    """Greenlets live on in a child, unlike threads. Their results go to the parent, so they would wait for ever."""
    for waker in list(_wakers.values()):
        waker.wake_all()


os.register_at_fork(after_in_child=_end_the_parents_waits)
