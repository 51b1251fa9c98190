"""Slows a service that locks flat out, which would otherwise leave no time to follow it and to aim at it."""

from collections.abc import Callable

from ..common import now
from ..rig.links import Links

LINK_DELAY, MAX_LINK_DELAY = 0.002, 0.032  # Each way.
PERIOD_SECONDS = 0.5


class Pace:
    def __init__(self, links: Links, note: Callable[[str], None]) -> None:
        self._links, self._note = links, note
        self._since, self._busy = now(), 0.0

    def add_work(self, seconds: float) -> None:
        """The links' delay doubles after each period of which over a half went on reading the nodes."""
        self._busy += seconds
        if (period := now() - self._since) > PERIOD_SECONDS:
            if self._busy > period / 2 and self._links.usual_delay < MAX_LINK_DELAY:
                self._links.set_usual_delay(2 * self._links.usual_delay)
                self._note(
                    f"to keep up with the service, links now take {self._links.usual_delay * 1000:g} ms each way"
                )
            self._since, self._busy = now(), 0
