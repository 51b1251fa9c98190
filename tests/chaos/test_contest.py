"""The verdict on a contest for the vault."""

import unittest

from redlock_chaos.leases import Lease, Span
from redlock_chaos.ledger.contest import MIN_REFUSALS, MIN_STAY_SECONDS, Contest, judge
from redlock_chaos.ledger.history import History, Refusal
from redlock_chaos.ledger.names import VAULT

STRUCK = 2
HELD = Lease("held", "worker1", "exclusive", (VAULT,), granted=1, until=9, lost=8)


def after_refusals(*refusals: Refusal) -> Contest:
    return judge(History([HELD], refusals=list(refusals)), HELD, "worker2", STRUCK, "busy")


def after_grant(name: str, at: float) -> Contest:
    other = Lease("other", "worker2", "exclusive", (name,), granted=at, until=at + 1)
    return judge(History([HELD, other]), HELD, "worker2", STRUCK, "busy")


def after_stay(asked: float, *faults: Span, struck: float = STRUCK) -> Contest:
    other = Lease("other", "worker2", "exclusive", (VAULT,), asked=asked, granted=10, until=11)
    return judge(History([HELD, other], list(faults)), HELD, "worker2", struck, "busy")


class Verdict(unittest.TestCase):
    def test_enough_refusals_decide(self) -> None:
        refusals = [Refusal("worker2", VAULT, "busy", 3, 4)] * MIN_REFUSALS
        self.assertTrue(after_refusals(*refusals).is_decided)
        self.assertFalse(after_refusals(*refusals).had_two_holders)
        self.assertFalse(after_refusals(*refusals[1:]).is_decided)

    def test_a_refusal_that_says_nothing_of_the_fault_does_not_count(self) -> None:
        for refusal in (
            Refusal("worker2", VAULT, "busy", 1.5, 4),
            Refusal("worker2", VAULT, "busy", 3, 8.5),
            Refusal("worker2", VAULT, "unavailable", 3, 4),
            Refusal("worker2", "customer1", "busy", 3, 4),
            Refusal("worker3", VAULT, "busy", 3, 4),
        ):
            self.assertEqual(after_refusals(refusal).refusals, 0, refusal)

    def test_a_try_that_stays_until_the_lease_is_over_decides(self) -> None:
        contest = after_stay(3)
        self.assertEqual((contest.stayed, contest.is_decided, contest.had_two_holders), (5, True, False))

    def test_a_stay_that_says_nothing_of_the_fault_does_not_decide(self) -> None:
        late = HELD.end - (MIN_STAY_SECONDS / 2)
        self.assertFalse(after_stay(late).is_decided)
        self.assertFalse(after_stay(3, struck=late).is_decided)
        self.assertFalse(after_stay(3, Span("worker2", "stalled", 3, 9)).is_decided)

    def test_only_a_grant_of_the_vault_during_the_hold_makes_two_holders(self) -> None:
        self.assertTrue(after_grant(VAULT, 3).had_two_holders)
        for name, at in ((VAULT, 0), (VAULT, 8.5), ("customer1", 3)):
            self.assertFalse(after_grant(name, at).is_decided, (name, at))
