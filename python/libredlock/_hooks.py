"""Passes log lines to `logging` and events to `on_event`. Each client has its own queue, and one thread serves all."""

import itertools
import logging
import math
from collections.abc import Callable
from typing import Any

from . import _on_greenlets
from ._background import Background
from ._errors import check
from ._handles import Completion
from ._native import ffi, lib
from ._process import Process, this_process
from ._queue import Poller, Queue
from ._reading import read_event
from ._schedulers import REAL_TIME, current_thread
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

Hook = Callable[[Event], object] | None


class _Dispatcher:
    """The thread, and the queues that it serves."""

    def __init__(self) -> None:
        self._clients: dict[int, tuple[Queue, Hook]] = {}
        self._tags = itertools.count(1)
        self._poller = Poller()
        self._bell = Queue()  # A completion in this queue makes the thread look at the next two members.
        self._flushes: list[Queue] = []
        self._is_stopping = False
        self._poller.add(self._bell, 0)
        self._process = this_process()
        self._own_thread: object = None
        self.thread = Background("libredlock-hooks", self._run)

    def add(self, queue: Queue, on_event: Hook) -> None:
        tag = next(self._tags)
        self._clients[tag] = queue, on_event
        self._poller.add(queue, tag)

    def flush(self) -> None:
        if current_thread() != self._own_thread and not self._is_stopping:
            self._flushes.append(done := Queue())
            _post_end(self._bell)
            REAL_TIME.take(done, Completion(), math.inf)

    def finish(self) -> None:
        self._is_stopping = True
        _post_end(self._bell)
        self.thread.join()

    def _run(self) -> None:
        self._own_thread = current_thread()
        # A child has a copy of this thread if a hook forks, or if it is a greenlet. The descriptor is the parent's.
        while this_process() == self._process:
            is_last_turn, flushes = self._is_stopping, self._flushes.copy()
            while tags := self._poller.take():
                for tag in tags:
                    if tag in self._clients:
                        self._serve(tag)
            for done in flushes:
                self._flushes.remove(done)
                done.close()
            if is_last_turn:
                return
            if not self._is_stopping and not self._flushes and this_process() == self._process:
                self._sleep()

    def _sleep(self) -> None:
        if hub := _on_greenlets.hub_of_thread():
            # Log lines are no reason for `gevent.wait()` to go on, but the program may be waiting for an event.
            has_hooks = any(on_event is not None for _, on_event in self._clients.copy().values())
            _on_greenlets.wait_readable(hub, self._poller.descriptor, keeps_hub_running=has_hooks)
        else:
            lib.wait_readable(self._poller.descriptor)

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


_dispatchers: dict[Process, _Dispatcher] = {}


def attach(options: Any, on_event: Hook) -> Queue:
    """Sets the hooks in a client's C options, and gives their queue. It is served until the client is freed."""
    process = this_process()
    # If threads race here, only the one whose dispatcher is kept starts it.
    if process not in _dispatchers and _dispatchers.setdefault(process, own := _Dispatcher()) is own:
        try:
            own.thread.start()
        except RuntimeError:  # There is no thread to spare, so the next client must try again.
            del _dispatchers[process]
            raise
    queue = Queue(_BACKLOG)
    check(lib.redlock_queue_follow_hooks(queue.c, options, on_event is not None))
    _dispatchers[process].add(queue, on_event)
    return queue


def detach(queue: Queue) -> None:
    """Forgets a closed client's hook after its last event, since the hook may be what keeps the client alive."""
    _post_end(queue)


def flush() -> None:
    """Waits until all that is queued has been passed on. In a hook it returns at once."""
    if dispatcher := _dispatchers.get(this_process()):
        dispatcher.flush()


def finish() -> None:
    """Passes on what is queued and ends the thread, since Python aborts if a daemon thread is printing as it exits."""
    if dispatcher := _dispatchers.get(this_process()):
        dispatcher.finish()


def _post_end(queue: Queue) -> None:
    lib.redlock_post_done(lib.redlock_queue_user(queue.c), ffi.NULL)


def _pass_on(completion: Any, on_event: Hook) -> None:
    try:
        if completion.dropped:
            logger.warning("%d log lines or events were dropped. Make the hooks faster.", completion.dropped)
        if completion.log_line:
            logger.log(_LEVELS[completion.log_level], "%s", read_text(completion.log_line))
        elif completion.event and on_event is not None:
            on_event(read_event(completion.event))
    except BaseException:  # Even SystemExit from a hook must not end the thread, since it serves every client.
        logger.exception("a hook raised an exception")
