"""Collects what went wrong in one scenario of the user's service, with the output that explains it."""

from collections.abc import Sequence
from itertools import accumulate

from ..common import now
from ..leases import Lease, conflicts
from ..suite import Result, Scenario
from .attempt import UNKNOWN
from .output import Output
from .replica import Problem, describe
from .stage import Stage

CHECK = "the check"
CHECK_SECONDS = 600


class Verdict:
    def __init__(self, scenario: Scenario, stage: Stage) -> None:
        self._scenario, self._stage = scenario, stage
        self._start = self._end = now()
        self._problems: list[Problem] = []
        self._outputs = {name: replica.output for name, replica in stage.replicas.items()}

    def fail(self, reason: str) -> None:
        """For a problem of the whole service, which any replica's output may explain."""
        self._problems.append(Problem(now(), reason, next(iter(self._outputs))))

    def expect_a_lock(self) -> None:
        if not self._stage.holdings.grants:
            self.fail(
                "the service never took a lock, so nothing was tested. It must read REDLOCK_NODES, have work to do, "
                f"and ask for no ttl above --ttl, which is {self._stage.ttl:g} s"
            )

    def judge_replicas(self) -> None:
        """Once they have stopped."""
        self._end = now()
        self._problems += [problem for replica in self._stage.replicas.values() for problem in replica.problems]
        self._leases = self._stage.holdings.leases()
        self._overlaps = conflicts(self._leases, lambda lease: lease.end)
        for first, second in self._overlaps[:1]:
            text = (
                f"two holders: at {second.granted - self._start:.2f} s, {second.worker} was granted {second.names[0]} "
                f"while the lease of {first.worker} was valid. Is the restart guard off, or the expiry classic?"
            )
            self._problems.append(Problem(second.granted, text))
        self._problems.sort(key=lambda problem: problem.at)

    def judge_check(self, status: int | None, output: Output) -> None:
        self._outputs[CHECK] = output
        if status != 0:
            ending = f"did not end in {CHECK_SECONDS} s" if status is None else describe(status)
            self._problems.append(Problem(now(), f"{CHECK} {ending}", CHECK))

    def last_words(self) -> list[str]:
        """Of whoever caused the first problem."""
        return [f"{name} | {line}" for name in self._culprits()[:1] for line in self._outputs[name].last_words()]

    def result(self) -> Result:
        stage, leases = self._stage, self._leases
        speakers = [*self._culprits(), *self._outputs] if self._problems else []
        return Result(
            self._scenario,
            self._start,
            self._end,
            clients=[*stage.replicas, *{lease.worker for lease in leases if lease.worker == UNKNOWN}],
            leases=leases,
            spans=stage.faults,
            overlaps=self._overlaps,
            figures={
                "grants": str(len(leases)),
                "holders struck": str(stage.strikes),
                "overlaps": str(len(self._overlaps)),
                "longest outage": f"{_longest_outage(leases):.2f} s",
            },
            problems=[problem.text for problem in self._problems],
            events=sorted(stage.events, key=lambda line: line.at),
            outputs={
                who: self._outputs[who].around(now() if who == CHECK else self._problems[0].at) for who in speakers
            },
        )

    def _culprits(self) -> list[str]:
        return [problem.culprit for problem in self._problems if problem.culprit]


def _longest_outage(leases: Sequence[Lease]) -> float:
    """The longest time between two grants in which nothing was held."""
    ends = accumulate((lease.end for lease in leases), max)
    return max([0, *(lease.granted - end for lease, end in zip(leases[1:], ends, strict=False))])
