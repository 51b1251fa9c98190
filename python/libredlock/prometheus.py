"""A client's metrics for the package prometheus-client, under the names that the shipped alerts and dashboard use."""

import functools
import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from prometheus_client.core import Metric
from prometheus_client.parser import text_string_to_metric_families

from . import _arguments as arguments
from ._client import Client
from ._connection import Connection
from ._errors import InvalidArgument, check
from ._metric_files import MetricFiles
from ._native import ffi, lib
from ._values import read_text

__all__ = ["Collector"]


class Collector:
    """Make one for each client, once, and give it to a registry's `register`.

    If PROMETHEUS_MULTIPROC_DIR is set, each process that uses the client writes its metrics to that folder every
    second, and any process can serve them all. Counters and histograms are then sums, and gauges get a `pid` label.
    """

    def __init__(self, client: Client, labels: Mapping[str, str] | None = None) -> None:
        """`labels` go on every series, to tell several clients apart. Not le, node, outcome, pid, reason or state."""
        if labels and "pid" in labels:
            raise InvalidArgument("the label pid is for the gauges of several processes. Choose another name.")
        self._client = client
        self._labels = [arguments.text("a label", word) for label in sorted((labels or {}).items()) for word in label]
        self._files: MetricFiles | None = None
        connection = client._connector.current()
        self._text_of(connection)  # This refuses bad labels now, and not at the first scrape.
        if folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            self._files = MetricFiles(Path(folder), hashlib.sha256(b"\0".join(self._labels)).hexdigest()[:16])
            self._start_writing(connection)
            client._connector.on_reconnect.append(self._start_writing)

    def collect(self) -> Iterable[Metric]:
        if self._files:
            return self._files.read()
        return list(text_string_to_metric_families(self._text_of(self._client._connector.current())))

    def describe(self) -> Iterable[Metric]:
        """A registry refuses a name that it has, so the collectors that differ by their labels describe none."""
        return [] if self._labels else self.collect()

    def _start_writing(self, connection: Connection) -> None:
        assert self._files
        self._files.keep_writing(functools.partial(self._text_of, connection), lambda: connection.is_closed)

    def _text_of(self, connection: Connection) -> str:
        words, text = [ffi.new("char[]", word) for word in self._labels], ffi.new("char**")
        check(lib.redlock_client_metrics(connection.c, words[0::2], words[1::2], len(words) // 2, text))
        with ffi.gc(text[0], lib.free):
            return read_text(text[0])
