"""What a run measured. A benchmark is named "workload/contender", and has one sample for each round."""

from dataclasses import dataclass, field

from .estimate import Estimate, estimate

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
    skipped: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def values(self, benchmark: str, figure: str) -> list[float]:
        return [sample[figure] for sample in self.samples.get(benchmark, []) if figure in sample]

    def figure(self, benchmark: str, figure: str) -> Estimate | None:
        return estimate(self.values(benchmark, figure))

    def ratio(self, top: str, bottom: str, figure: str) -> Estimate | None:
        """Of the two figures in each round, so that whatever slowed that round down cancels out."""
        rounds = zip(self.samples.get(top, []), self.samples.get(bottom, []), strict=False)
        return estimate(
            [over[figure] / under[figure] for over, under in rounds if figure in over and under.get(figure)]
        )

    def of_workloads(self, *workloads: str) -> list[str]:
        return [name for name, samples in self.samples.items() if samples and workload_of(name) in workloads]
