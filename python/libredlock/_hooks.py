"""Passes log lines to `logging` and events to `on_event`. Each client has its own queue, and one thread serves all."""

import itertools
import logging
import os
import select
import threading
from collections.abc import Callable
from typing import Any

from ._errors import check
from ._handles import Completion
from ._native import ffi, lib
from ._queue import Poller, Queue
from ._reading import read_event
from ._values import read_text
from .reports import Event

logger = logging.getLogger("libredlock")

_BACKLOG = 10_000
_TURN = 100  # After this many completions from one client, the other clients get their turn.
_LEVELS = {
    lib.REDLOCK_LOG_INFO: logging.INFO,
    lib.REDLOCK_LOG_WARNING: logging.WARNING,
    lib.REDLOCK_LOG_ERROR: logging.ERROR,
}

_Hook = Callable[[Event], object] | None


class _Dispatcher:
    """The thread, and the queues that it serves."""

    def __init__(self) -> None:
        self._clients: dict[int, tuple[Queue, _Hook]] = {}
        self._tags = itertools.count(1)
        self._poller = Poller()
        self._stop = Queue()  # A completion in this queue tells the thread to end.
        self._poller.add(self._stop, 0)
        self._process = os.getpid()
        self._thread = threading.Thread(target=self._run, name="libredlock-hooks", daemon=True)
        self._thread.start()

    def add(self, queue: Queue, on_event: _Hook) -> None:
        tag = next(self._tags)
        self._clients[tag] = queue, on_event
        self._poller.add(queue, tag)

    def finish(self) -> None:
        _post_end(self._stop)
        self._thread.join(2)

    def _run(self) -> None:
        readable = select.poll()
        readable.register(self._poller.descriptor, select.POLLIN)
        is_stopping = False
        # If a hook forks, the child has a copy of this thread, which must not wait on the parent's descriptor.
        while not is_stopping and os.getpid() == self._process:
            readable.poll()
            while tags := self._poller.take():
                is_stopping |= 0 in tags
                for tag in tags:
                    if tag in self._clients:
                        self._serve(tag)

    def _serve(self, tag: int) -> None:
        queue, on_event = self._clients[tag]
        for _ in range(_TURN):
            if not queue.take(completion := Completion(), 0):
                return
            _pass_on(completion.c, on_event)
            if completion.c.kind == lib.REDLOCK_COMPLETION_RESULT:
                del self._clients[tag]
                return
        self._poller.add(queue, tag)  # If the queue has more, this makes its tag ready again, behind the others.


_starting = threading.RLock()
_dispatcher: _Dispatcher | None = None


def attach(options: Any, on_event: _Hook) -> Queue:
    """Sets the hooks in a client's C options, and gives their queue. It is served until the client is freed."""
    global _dispatcher
    with _starting:
        _dispatcher = _dispatcher or _Dispatcher()
    queue = Queue(_BACKLOG)
    check(lib.redlock_queue_follow_hooks(queue.c, options, on_event is not None))
    _dispatcher.add(queue, on_event)
    return queue


def detach(queue: Queue) -> None:
    """Forgets a closed client's hook after its last event, since the hook may be what keeps the client alive."""
    _post_end(queue)


def finish() -> None:
    """Passes on what is queued and ends the thread, since Python aborts if a daemon thread is printing as it exits."""
    if _dispatcher:
        _dispatcher.finish()


def _forget_the_parent() -> None:
    global _starting, _dispatcher
    _starting, _dispatcher = threading.RLock(), None


os.register_at_fork(after_in_child=_forget_the_parent)


def _post_end(queue: Queue) -> None:
    lib.redlock_post_done(lib.redlock_queue_user(queue.c), ffi.NULL)


def _pass_on(completion: Any, on_event: _Hook) -> None:
    try:
        if completion.dropped:
            logger.warning("%d log lines or events were dropped. Make the hooks faster.", completion.dropped)
        if completion.log_line:
            logger.log(_LEVELS[completion.log_level], "%s", read_text(completion.log_line))
        elif completion.event and on_event is not None:
            on_event(read_event(completion.event))
    except BaseException:  # Even SystemExit from a hook must not end the thread, since it serves every client.
        logger.exception("a hook raised an exception")
