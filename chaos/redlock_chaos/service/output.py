"""What a program has printed, with the time at which each line arrived."""

import threading
from collections import deque
from typing import IO

from ..common import now
from ..suite import Line

MAX_LINES = 10_000
MAX_LINE_BYTES = 2_000
LINES_BEFORE, LINES_AFTER = 100, 20


class Output:
    """It keeps the latest lines."""

    def __init__(self) -> None:
        self._lines: deque[Line] = deque(maxlen=MAX_LINES)
        self._mutex = threading.Lock()

    def read(self, pipe: IO[bytes]) -> None:
        """Until its end."""
        with pipe:
            while line := pipe.readline(MAX_LINE_BYTES):
                rest = line
                while rest and not rest.endswith(b"\n"):
                    rest = pipe.readline(MAX_LINE_BYTES)
                with self._mutex:
                    self._lines.append(Line(now(), line.decode(errors="replace").rstrip().expandtabs()))

    def around(self, moment: float) -> list[Line]:
        with self._mutex:
            before = sum(line.at <= moment for line in self._lines)
            return list(self._lines)[max(before - LINES_BEFORE, 0) : before + LINES_AFTER]

    def last_words(self, count: int = 10) -> list[str]:
        return [line.text for line in self.around(now())[-count:]]
