"""Slows a service that locks flat out, which would otherwise leave no time to follow it and to aim at it."""

import time
from collections.abc import Callable

from ..common import now
from ..rig.links import Links

LINK_DELAY, MAX_LINK_DELAY = 0.002, 0.032  # Each way.
PERIOD_SECONDS = 0.5
MAX_CPU_SHARE = 0.2  # Of a core. The nodes and the service need several times as much.


class Pace:
    def __init__(self, links: Links, note: Callable[[str], None]) -> None:
        self._links, self._note = links, note
        self._since, self._used = now(), time.thread_time()

    def adjust(self) -> None:
        """The links' delay doubles after each period in which this thread has used too much CPU."""
        if (period := now() - self._since) < PERIOD_SECONDS:
            return
        if time.thread_time() - self._used > period * MAX_CPU_SHARE and self._links.usual_delay < MAX_LINK_DELAY:
            self._links.set_usual_delay(2 * self._links.usual_delay)
            self._note(f"to keep up with the service, links now take {self._links.usual_delay * 1000:g} ms each way")
        self._since, self._used = now(), time.thread_time()
