"""What a rolling restart cost the workers."""

from dataclasses import dataclass

from .history import History


@dataclass(frozen=True)
class RollCost:
    calls: int
    unavailable: int
    lost: int

    def __str__(self) -> str:
        return f"{self.unavailable:,} of {self.calls:,} acquires unavailable; {self.lost:,} leases lost"


def cost_since(history: History, since: float) -> RollCost:
    codes = [refusal.code for refusal in history.refusals if refusal.at > since]
    return RollCost(
        calls=len(codes) + sum(lease.granted > since for lease in history.leases),
        unavailable=codes.count("unavailable"),
        lost=sum(since < lease.lost < lease.released for lease in history.leases),
    )
