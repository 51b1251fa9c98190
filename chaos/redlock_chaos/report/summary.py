"""All that a run has found so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..suite import Line, Result, Scenario
from ..text import shown


@dataclass
class Summary:
    scenarios: Sequence[Scenario]
    setting: str = ""
    results: list[Result] = field(default_factory=list)
    replays: dict[str, str] = field(default_factory=dict)  # The command for each scenario that failed.
    error: str = ""  # Why the run ended with no verdict on the next scenario.

    @property
    def not_run(self) -> Sequence[Scenario]:
        return self.scenarios[len(self.results) :]


def as_log(lines: Sequence[Line], start: float) -> str:
    return "\n".join(f"{line.at - start:8.3f} s  {shown(line.text)}" for line in lines)
