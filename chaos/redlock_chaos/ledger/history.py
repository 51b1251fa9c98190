"""What the workers recorded and what the harness did to them, in seconds on one clock."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..common import NODES
from ..leases import Lease, Span

KINDS = ("exclusive", "multiple", "shared", "permit", "leader")
TRANSFER_KINDS = ("exclusive", "multiple")


@dataclass(frozen=True)
class Refusal:
    worker: str
    name: str  # The first, if it asked for several.
    code: str
    asked: float
    at: float
    kind: str = ""


@dataclass
class Sharing:
    """A time throughout which these workers must have had all the partitions, in even shares."""

    workers: tuple[str, ...]
    start: float
    end: float


@dataclass
class History:
    leases: list[Lease] = field(default_factory=list)
    faults: list[Span] = field(default_factory=list)  # Those of the harness, and the stalls that workers noticed.
    views: dict[tuple[str, str], list[Span]] = field(default_factory=lambda: defaultdict(list))  # By worker and node.
    refusals: list[Refusal] = field(default_factory=list)
    calm: list[tuple[float, float]] = field(default_factory=list)  # From when until when a rush had no fault.
    sharings: list[Sharing] = field(default_factory=list)
    started: dict[str, float] = field(default_factory=dict)  # When the latest process of each worker began.
    wall_leads: dict[str, float] = field(default_factory=dict)  # Each worker's wall clock, less this clock.
    parked: dict[str, Lease] = field(default_factory=dict)  # The latest of each worker.
    _by_id: dict[str, Lease] = field(default_factory=dict)
    _bytes_read: dict[str, int] = field(default_factory=dict)

    def read(self, worker: str, path: Path) -> None:
        """Takes in the whole lines that are new."""
        with path.open("rb") as file:
            offset = file.seek(self._bytes_read.get(worker, 0))
            lines, newline, _ = file.read().rpartition(b"\n")
        self._bytes_read[worker] = offset + len(lines) + len(newline)
        for line in lines.splitlines():
            self._add(worker, json.loads(line))

    def granted_since(self, moment: float) -> list[Lease]:
        """The leases that were asked for after that moment."""
        return [lease for lease in self.leases if lease.asked > moment]

    def stalled_during(self, lease: Lease) -> bool:
        """Whether the machine was too busy to run its holder at some time while it was valid."""
        return any(
            fault.subject == lease.worker and fault.start < lease.end and fault.end > lease.granted
            for fault in self.faults
        )

    def _add(self, worker: str, record: dict[str, Any]) -> None:
        at = record["at"] / 1e6
        match record["event"]:
            case "refused":
                asked = record["asked"] / 1e6
                self.refusals.append(Refusal(worker, record["name"], record["code"], asked, at, record["kind"]))
            case "started":
                self.started[worker] = at
            case "clock":
                self.wall_leads[worker] = record["lead"]
            case "stalled":
                self.faults.append(Span(worker, "stalled", record["since"] / 1e6, at))
            case "node":
                node = NODES[record["node"]]
                view = self.views[worker, node]
                if view:
                    view[-1].end = at
                view.append(Span(node, record["state"], at, client=worker))
            case _:
                # A loss can be recorded just before its grant.
                lease = self._by_id.setdefault(record["lease"], Lease(record["lease"], worker))
                self._add_to_lease(lease, at, record)

    def _add_to_lease(self, lease: Lease, at: float, record: dict[str, Any]) -> None:
        match record["event"]:
            case "granted":
                lease.kind, lease.names = record["kind"], tuple(record["names"])
                lease.permits, lease.fence = record["permits"], record["fence"]
                lease.asked, lease.granted, lease.until = record["asked"] / 1e6, at, record["until"] / 1e6
                self.leases.append(lease)
            case "renewed":
                lease.until = record["until"] / 1e6
            case "lost":
                lease.lost = at
            case "released":
                lease.released = at
            case "parked":
                self.parked[lease.worker] = lease
            case "written" | "stale" | "disconnected":
                lease.orders[record["order"]] = record["event"]
            case unknown:
                raise ValueError(f"unknown event in the history of {lease.worker}: {unknown}")
