"""The verdict on a burst."""

import unittest

from redlock_chaos.ledger.burst import Outcome


class Verdict(unittest.TestCase):
    def test_grants_and_overloads_pass(self):
        for endings in ({"granted": 9}, {"granted": 1, "overloaded": 8}):
            self.assertTrue(Outcome(0, 1, endings).is_good, endings)

    def test_one_lost_lease_fails(self):
        self.assertFalse(Outcome(1, 1, {"granted": 9}).is_good)

    def test_another_ending_fails_and_so_does_no_grant(self):
        for endings in ({"granted": 8, "unavailable": 1}, {"granted": 8, "busy": 1}, {"overloaded": 9}):
            self.assertFalse(Outcome(0, 1, endings).is_good, endings)
