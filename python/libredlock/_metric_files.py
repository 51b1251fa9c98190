"""Gathers the metrics of a prefork server's processes, since a scrape reaches only one of them.

prometheus-client does that for its own metrics with files in a folder, but not for a collector's.
"""

import atexit
import os
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from prometheus_client.core import Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from ._errors import Error
from ._hooks import logger
from ._process import this_process

_PERIOD = 1.0
_GAUGES_LAST = 10.0  # A process that has not written for this long is taken to have been killed.


class MetricFiles:
    """One file for each process. It stays when the process ends, so that no counter falls."""

    def __init__(self, folder: Path, group: str) -> None:
        self._folder = folder
        self._group = group

    def keep_writing(self, text_of: Callable[[], str], is_closed: Callable[[], bool]) -> None:
        """Writes this process's file on a new thread, until the client closes or the process exits."""
        path = self._folder / f"libredlock_{self._group}_{uuid.uuid4().hex}_{os.getpid()}.prom"
        process, stop = this_process(), threading.Event()

        def run() -> None:
            has_failed = is_last = False
            while not is_last and this_process() == process:  # A greenlet lives on in a forked child.
                is_last = stop.is_set() or is_closed()
                try:
                    _write(path, text_of(), is_last)
                except (OSError, Error) as error:
                    if not has_failed:
                        logger.warning("the metrics cannot be written: %s. Check PROMETHEUS_MULTIPROC_DIR.", error)
                    has_failed = True
                stop.wait(_PERIOD)

        def finish() -> None:
            if this_process() == process:
                stop.set()
                thread.join(2)

        thread = threading.Thread(target=run, name="libredlock-metrics", daemon=True)
        thread.start()
        atexit.register(finish)

    def read(self) -> list[Metric]:
        families: dict[str, Metric] = {}
        sums: dict[tuple[str, str, frozenset[tuple[str, str]]], Sample] = {}
        for path in sorted(self._folder.glob(f"libredlock_{self._group}_*.prom")):
            is_running = time.time() - path.stat().st_mtime < _GAUGES_LAST
            for family in text_string_to_metric_families(path.read_text(encoding="utf-8")):
                families.setdefault(family.name, Metric(family.name, family.documentation, family.type))
                is_gauge = family.type == "gauge"
                for sample in family.samples if is_running or not is_gauge else []:
                    labels = {**sample.labels, "pid": path.stem.rpartition("_")[2]} if is_gauge else sample.labels
                    key = family.name, sample.name, frozenset(labels.items())
                    earlier = sums[key].value if key in sums and not is_gauge else 0
                    sums[key] = Sample(sample.name, labels, earlier + sample.value)
        for (name, _, _), sample in sums.items():
            families[name].samples.append(sample)
        return list(families.values())


def _write(path: Path, text: str, is_last: bool) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    if is_last:
        os.utime(draft, (0, 0))  # This ends the gauges at once.
    draft.replace(path)
