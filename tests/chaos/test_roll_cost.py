"""What counts as the cost of a rolling restart."""

import unittest

from redlock_chaos.leases import Lease
from redlock_chaos.ledger.history import History, Refusal
from redlock_chaos.ledger.roll_cost import RollCost, cost_since


class Cost(unittest.TestCase):
    def test_a_loss_counts_if_it_came_during_the_roll_and_before_the_release(self):
        leases = [
            Lease("lost before", "worker1", granted=1, lost=2, released=20),
            Lease("lost during", "worker1", granted=1, lost=11, released=20),
            Lease("ended by its release", "worker1", granted=11, lost=13, released=12),
            Lease("still held", "worker1", granted=11),
        ]
        self.assertEqual(cost_since(History(leases), 10), RollCost(calls=2, unavailable=0, lost=1))

    def test_only_unavailable_counts_against_it(self):
        endings = (("unavailable", 9), ("unavailable", 11), ("busy", 12))
        history = History(refusals=[Refusal("worker1", "vault", code, 0, at) for code, at in endings])
        self.assertEqual(cost_since(history, 10), RollCost(calls=2, unavailable=1, lost=0))
