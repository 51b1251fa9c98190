"""One worker holds the vault and another keeps asking for it, while a fault takes the holder's keys away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..common import NODES, WORKERS, Failure, at_once, expect, now
from ..leases import Lease
from ..rig.links import links_of
from .history import History
from .names import VAULT
from .stage import Stage

MIN_REFUSALS = 5
MIN_STAY_SECONDS = 0.25
MAX_ROUNDS = 5


@dataclass(frozen=True)
class Contest:
    lease: Lease
    rival: str
    had_two_holders: bool
    refusals: int  # Those that were asked for after the fault, and given while the lease was valid.
    stayed: float  # For how long after the fault the lease held up a single try, which was granted in the end.

    @property
    def is_decided(self) -> bool:
        return self.had_two_holders or self.refusals >= MIN_REFUSALS or self.stayed >= MIN_STAY_SECONDS

    @property
    def answer(self) -> str:
        if self.had_two_holders:
            return "granted"
        return f"refused {self.refusals} times" if self.refusals >= MIN_REFUSALS else f"held up for {self.stayed:.1f} s"


def judge(history: History, lease: Lease, rival: str, struck: float, code: str) -> Contest:
    """Only a refusal with that code, or a stay that outlasts the lease, shows that the lock withstood the fault."""
    grants = [other for other in history.leases if other.worker == rival and VAULT in other.names]
    refusals = [each for each in history.refusals if (each.worker, each.name, each.code) == (rival, VAULT, code)]
    was_stalled = any(
        (fault.subject, fault.state) == (rival, "stalled") and fault.start < lease.end and fault.end > struck
        for fault in history.faults
    )
    stays = [lease.end - max(other.asked, struck) for other in grants if other.granted >= lease.end and not was_stalled]
    return Contest(
        lease,
        rival,
        had_two_holders=any(lease.granted < other.granted < lease.end for other in grants),
        refusals=sum(struck < each.asked and each.at < lease.end for each in refusals),
        stayed=max([0, *stays]),
    )


def until_decided(stage: Stage, play: Callable[[str, str], Contest]) -> Contest:
    """On a busy machine the lease can end before the rival has had its answers. Such a round shows nothing."""
    for _ in range(MAX_ROUNDS):
        holder, rival = stage.random.sample(WORKERS, 2)
        contest = play(holder, rival)
        if contest.is_decided:
            stage.say(f"  {rival} was {contest.answer} after the fault, while the lease of {holder} was valid")
            return contest
        stage.say(f"  the lease of {holder} ended before {rival} had its answers")
        stage.settle()
    raise Failure(f"in {MAX_ROUNDS} rounds the fault never struck early enough in a hold: raise --ttl")


def play_contest(
    stage: Stage, holder: str, rival: str, *, held_on: Sequence[str], strike: Callable[[Lease], None], code: str
) -> Contest:
    """The holder is cut off before the fault, since a renewal would mend its keys or tell it of their loss."""
    unreached = [(holder, node) for node in NODES if node not in held_on]
    with stage.delayed(unreached, None), stage.ordered(holder, "hold"):
        lease = stage.wait_for_parked(holder)
        stage.wait_for(
            f"{holder} to have its key on {', '.join(held_on)}",
            lambda: lease.lost < now() or all(at_once(lambda node: stage.nodes.has_key(node, lease), held_on)),
        )
        with stage.delayed(links_of([holder], held_on), None), stage.ordered(rival, "ask"):
            strike(lease)
            struck = now()
            stage.wait_for_successor(lease)
            stage.wait_for_grants([worker for worker in WORKERS if worker != holder])
    outcome = stage.wait_for(f"{holder} to try its write", lambda: lease.outcome)
    expect(outcome == "stale", "the ledger took the write of a holder that had a successor")
    return judge(stage.history, lease, rival, struck, code)
