"""What a run measured. A benchmark is named "workload/contender"."""

import statistics
from dataclasses import dataclass, field

Figures = dict[str, float]


class BenchError(Exception):
    """A failure whose text is all that the user needs."""


def workload_of(benchmark: str) -> str:
    return benchmark.partition("/")[0]


def contender_of(benchmark: str) -> str:
    return benchmark.partition("/")[2]


@dataclass
class Results:
    method: str = ""
    samples: dict[str, list[Figures]] = field(default_factory=dict)
    profiles: dict[str, Figures] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def values(self, benchmark: str, figure: str) -> list[float]:
        return [sample[figure] for sample in self.samples.get(benchmark, []) if figure in sample]

    def median(self, benchmark: str, figure: str) -> float | None:
        values = self.values(benchmark, figure)
        return statistics.median(values) if values else None

    def spread(self, benchmark: str, figure: str) -> float | None:
        """Half the range of the repeats, as a share of their median."""
        values, median = self.values(benchmark, figure), self.median(benchmark, figure)
        return (max(values) - min(values)) / 2 / median if median and len(values) > 1 else None

    def of_workloads(self, *workloads: str) -> list[str]:
        return [name for name, samples in self.samples.items() if samples and workload_of(name) in workloads]
