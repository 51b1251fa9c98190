"""Metrics for the package prometheus-client, under the names that the shipped alerts and dashboard use."""

import os
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path

from prometheus_client.core import Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from . import _arguments as arguments
from . import _metric_files
from ._client import Client
from ._connection import Connection, Connector
from ._errors import InvalidArgument, check
from ._native import ffi, lib
from ._values import read_text

__all__ = ["Collector"]

_Labels = tuple[tuple[bytes, bytes], ...]

# A client that wrote two files would be counted twice.
_writing: weakref.WeakSet[Connector] = weakref.WeakSet()


class Collector:
    """Serves a client's metrics. Give it to a registry's `register`.

    If PROMETHEUS_MULTIPROC_DIR is set, each process that uses the client writes its metrics to that folder every
    second, and any collector serves them all. Counters and histograms are then sums, and gauges get a `pid` label.
    """

    def __init__(self, client: Client, labels: Mapping[str, str] | None = None) -> None:
        """`labels` go on each of the client's series. They cannot be le, node, outcome, pid, reason or state."""
        folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
        self._folder = Path(folder) if folder else None
        self._clients: dict[_Labels, Connector] = {}
        self.add(client, labels or {})

    def add(self, client: Client, labels: Mapping[str, str]) -> None:
        """Serves another client too, which its labels tell from the others."""
        if "pid" in labels:
            raise InvalidArgument("the label pid is for the gauges of several processes. Choose another name.")
        own = tuple(sorted((arguments.text("a label", name), arguments.text(name, labels[name])) for name in labels))
        if own in self._clients:
            raise InvalidArgument("another client has these labels. Give each its own.")
        connector, folder = client._connector, self._folder
        _text_of(connector.current(), own)  # This refuses bad labels now, and not at the first scrape.
        self._clients[own] = connector
        if folder and connector not in _writing:

            def start_writing(connection: Connection) -> None:
                _metric_files.keep_writing(folder, lambda: _text_of(connection, own), lambda: connection.is_closed)

            _writing.add(connector)
            start_writing(connector.current())
            connector.on_reconnect.append(start_writing)

    def collect(self) -> Iterable[Metric]:
        if self._folder:
            return _added_up(_metric_files.read(self._folder))
        texts = [_text_of(connector.current(), labels) for labels, connector in self._clients.items()]
        return _added_up(family for text in texts for family in text_string_to_metric_families(text))


def _text_of(connection: Connection, labels: _Labels) -> str:
    names = [ffi.new("char[]", name) for name, _ in labels]
    values = [ffi.new("char[]", value) for _, value in labels]
    text = ffi.new("char**")
    check(lib.redlock_client_metrics(connection.c, names, values, len(labels), text))
    with ffi.gc(text[0], lib.free):
        return read_text(text[0])


def _added_up(families: Iterable[Metric]) -> list[Metric]:
    """Gives each family once, and in it each series once."""
    merged: dict[str, Metric] = {}
    sums: dict[tuple[str, str, frozenset[tuple[str, str]]], Sample] = {}
    for family in families:
        merged.setdefault(family.name, Metric(family.name, family.documentation, family.type))
        for sample in family.samples:
            key = family.name, sample.name, frozenset(sample.labels.items())
            sums[key] = sample._replace(value=sample.value + (sums[key].value if key in sums else 0))
    for (name, _, _), sample in sums.items():
        merged[name].samples.append(sample)
    return list(merged.values())
