"""What every event loop needs in order to wait for queues."""

import functools
import itertools
from collections.abc import Callable

from ._process import this_process
from ._queue import Poller, Queue

_tags = itertools.count()


class Waker:
    """Calls back when queues are ready. Its loop calls `wake_ready` whenever `descriptor` is readable.

    When it is destroyed, it closes the queues of the waiters that will never resume. That cancels their calls, and
    releases their grants.
    """

    def __init__(self) -> None:
        self._waits: dict[int, tuple[Queue, Callable[[], object]]] = {}
        self._poller = Poller()
        self._process = this_process()
        self.descriptor = self._poller.descriptor

    def add(self, queue: Queue, wake: Callable[[], object]) -> Callable[[], object]:
        """`wake` may be called more than once. Gives a function that ends this, and does not keep the waker alive."""
        tag = next(_tags)
        self._waits[tag] = queue, wake
        if not self._poller.add(queue, tag):
            wake()
        return functools.partial(self._waits.pop, tag, None)

    @property
    def is_idle(self) -> bool:
        return not self._waits

    @property
    def is_inherited(self) -> bool:
        return this_process() != self._process

    def wake_ready(self) -> None:
        try:
            self._wake(self._poller.take())
        except BaseException:
            # Ctrl-C may have lost tags, and the loop may be run again. Adding a ready queue again restores its tag.
            for tag, (queue, _) in list(self._waits.items()):
                self._poller.add(queue, tag)
            raise

    def wake_all(self) -> None:
        self._wake(list(self._waits))

    def _wake(self, tags: list[int]) -> None:
        for tag in tags:
            if wait := self._waits.get(tag):
                wait[1]()

    def __del__(self) -> None:
        for queue, _ in list(self._waits.values()):
            queue.close()
