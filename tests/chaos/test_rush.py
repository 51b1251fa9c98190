"""What counts as progress on hot accounts, and as a calm call."""

import unittest

from redlock_chaos.leases import Lease
from redlock_chaos.ledger.history import History, Refusal
from redlock_chaos.ledger.rush import KINDS, fewest_writes, summary


def call(worker, kind, asked, waited=0.0, outcome="written"):
    return Lease("id", worker, kind, asked=asked, granted=asked + waited, orders={"id": outcome})


class Rush(unittest.TestCase):
    def test_each_worker_must_write_each_kind_anew(self):
        others = [call("a", kind, 2) for kind in KINDS] + [call("b", "deposit", 2)] * 9
        for last, fewest in (
            (call("b", "hot-transfer", 2), 1),
            (call("b", "hot-transfer", 0, waited=2), 0),
            (call("b", "hot-transfer", 2, outcome="stale"), 0),
            (call("b", "multiple", 2), 0),
        ):
            self.assertEqual(fewest_writes(History([*others, last]), ["a", "b"], since=1), fewest)

    def test_a_call_that_reaches_into_a_fault_is_not_calm(self):
        history = History([call("a", "hot-transfer", 1, 0.25), call("a", "hot-transfer", 9, 1.5)], calm=[(0, 10)])
        history.refusals = [
            Refusal("a", "x", "busy", 1, 3, "deposit"),
            Refusal("a", "x", "unavailable", 9, 11, "deposit"),
            Refusal("a", "x", "busy", 1, 3, "shared"),
        ]
        self.assertEqual(
            list(summary(history)),
            [
                "hot-transfer, calm: 1 granted, with a p99 wait of 250 ms; 0 busy, 0 unavailable",
                "hot-transfer, in all: 2 granted, with a p99 wait of 1500 ms; 0 busy, 0 unavailable",
                "deposit, calm: 0 granted, with a p99 wait of 0 ms; 1 busy, 0 unavailable",
                "deposit, in all: 0 granted, with a p99 wait of 0 ms; 1 busy, 1 unavailable",
            ],
        )
