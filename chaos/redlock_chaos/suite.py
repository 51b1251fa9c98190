"""What the command needs from the ledger and from the user's service, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .common import name_of
from .console import Console
from .leases import Lease, Pair, Span
from .rig.stage import Rig


@dataclass(frozen=True)
class Plan:
    seed: int
    duration: float
    ttl: float
    expiry: str  # Empty to leave it to the clients.


@dataclass(frozen=True)
class Scenario:
    play: Callable[..., None]  # One round, on its suite's stage.
    is_control: bool = False

    @property
    def name(self) -> str:
        return name_of(self.play)

    @property
    def summary(self) -> str:
        return self.play.__doc__ or ""


@dataclass(frozen=True)
class Line:
    at: float
    text: str


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    start: float
    end: float
    clients: Sequence[str]  # The workers or the replicas.
    leases: Sequence[Lease]
    spans: Sequence[Span]
    overlaps: Sequence[Pair]
    figures: Mapping[str, str]  # The table's cells, by their headings.
    problems: Sequence[str]
    passed_as: str = "ok"
    events: Sequence[Line] = ()  # What was done to whom.
    outputs: Mapping[str, Sequence[Line]] = field(default_factory=dict)  # Around a failure, by who printed them.

    @property
    def verdict(self) -> str:
        return "FAILED" if self.problems else self.passed_as


class Suite(ABC):
    """A workload, and how its scenarios are run and judged."""

    services: Sequence[str] = ()  # Those of the backend that it needs beside the nodes.
    clients: Sequence[str]  # Each gets links of its own.
    link_delay = 0.0
    stops_at_failure = False

    def needs(self) -> Iterable[Path]:
        """The files of this machine that its `services` run or read."""
        return ()

    @abstractmethod
    def open(self, rig: Rig, console: Console) -> None: ...

    @abstractmethod
    def run(self, scenario: Scenario) -> Result: ...

    @abstractmethod
    def close(self) -> None:
        """Removes what it started without the backend, also after an `open` that failed."""
