"""What the command says while it runs. A terminal also gets one line that shows the progress."""

import contextlib
import shutil
import threading
from collections.abc import Callable, Iterator
from typing import TextIO

from .common import now
from .text import shown

ERASE_LINE = "\r\x1b[K"


class Console:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._erase = ERASE_LINE if stream.isatty() else ""
        self._mutex = threading.Lock()

    def say(self, line: str) -> None:
        self.write_line(shown(line))

    def write_line(self, line: str) -> None:
        """For text that is fit to show already."""
        self._write(f"{line}\n")

    @contextlib.contextmanager
    def progress(self, name: str, status: Callable[[], str]) -> Iterator[None]:
        """Another thread calls `status`."""
        start, done = now(), threading.Event()

        def show() -> None:
            while self._erase and not done.wait(0.25):
                self._write(f"  {name}: {now() - start:.0f} s, {status()}"[: shutil.get_terminal_size().columns - 1])
            self._write("")

        thread = threading.Thread(target=show, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _write(self, text: str) -> None:
        # A terminal that has hung up must not keep the run from cleaning up.
        with self._mutex, contextlib.suppress(OSError):
            print(self._erase + text, end="", file=self._stream, flush=True)
