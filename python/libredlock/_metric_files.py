"""Gathers the metrics of a prefork server's processes, since a scrape reaches only one of them.

prometheus-client does that for its own metrics with files in a folder, but not for a collector's. Here each client of
each process has a file. It stays when the process ends, so that no counter falls.
"""

import atexit
import multiprocessing.util
import os
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from prometheus_client.core import Metric
from prometheus_client.parser import text_string_to_metric_families

from ._background import Background
from ._errors import Error
from ._handles import Completion
from ._hooks import logger
from ._process import this_process
from ._queue import Queue
from ._schedulers import REAL_TIME

_PERIOD = 1.0
_GAUGES_LAST = 10.0  # A process that has not written for this long is taken to have been killed.


def keep_writing(folder: Path, text_of: Callable[[], str], is_closed: Callable[[], bool]) -> None:
    """Writes a new file on a new thread, until the client closes or the process exits."""
    path = folder / f"libredlock_{uuid.uuid4().hex}_{os.getpid()}.prom"
    process, stop = this_process(), Queue()

    def run() -> None:
        has_failed = is_last = False
        while this_process() == process:  # A greenlet lives on in a forked child.
            try:
                _write(path, text_of(), is_last)
            except (OSError, Error) as error:
                if not has_failed:
                    logger.warning("the metrics cannot be written: %s. Check PROMETHEUS_MULTIPROC_DIR.", error)
                has_failed = True
            if is_last:
                return
            is_last = REAL_TIME.take(stop, Completion(), _PERIOD) or is_closed()

    def finish() -> None:
        if this_process() == process:
            stop.close()
            writer.join()

    writer = Background("libredlock-metrics", run)
    writer.start()
    atexit.register(finish)
    multiprocessing.util.Finalize(None, finish, exitpriority=0)  # Its children leave without running `atexit`.


def read(folder: Path) -> Iterator[Metric]:
    """The metrics of every file. A gauge gets its process as a label, and is left out once that has ended."""
    for path in sorted(folder.glob("libredlock_*.prom")):
        is_running = time.time() - path.stat().st_mtime < _GAUGES_LAST
        for family in text_string_to_metric_families(path.read_text(encoding="utf-8")):
            if family.type == "gauge":
                family.samples = family.samples if is_running else []
                for sample in family.samples:
                    sample.labels["pid"] = path.stem.rpartition("_")[2]
            yield family


def _write(path: Path, text: str, is_last: bool) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    if is_last:
        os.utime(draft, (0, 0))  # This ends the gauges at once.
    draft.replace(path)
