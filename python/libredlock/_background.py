"""The package's own threads."""

import threading
from collections.abc import Callable

from . import _on_greenlets
from ._handles import Completion
from ._queue import Queue
from ._schedulers import REAL_TIME


class Background:
    """A daemon thread. Where gevent or eventlet has patched threads it is a greenlet, if the main thread starts it."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._work = work
        self._ended = Queue()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        # A greenlet lives on in a forked child, where `threading` has forgotten it and would complain at its end.
        if start_unlisted := _on_greenlets.thread_starter():
            start_unlisted(self._run, ())
        else:
            self._thread.start()

    def join(self) -> None:
        """It gives up after two seconds, so that a hook that hangs cannot stop the exit."""
        if self._thread.ident is None:
            REAL_TIME.take(self._ended, Completion(), 2)
        else:
            self._thread.join(2)

    def _run(self) -> None:
        try:
            self._work()
        finally:
            self._ended.close()
