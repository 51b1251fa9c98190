"""The checker must find each kind of bad history, and accept the good one that is nearest to it."""

import itertools
import json
import math
import tempfile
import unittest
from pathlib import Path

from redlock_chaos.leases import Lease, Span
from redlock_chaos.ledger.checker import MIN_GRANTS, Books, check, complaints
from redlock_chaos.ledger.history import History, Sharing
from redlock_chaos.ledger.names import PARTITIONS

NO_BOOKS = Books({}, {})
numbers = itertools.count(1)


def lease(granted, released=math.inf, names=("a",), kind="exclusive", **fields):
    number = next(numbers)
    fields = {"worker": f"worker{number}", "asked": granted, "until": granted + 10, **fields}
    return Lease(f"lease{number}", kind=kind, names=names, granted=granted, released=released, **fields)


def judge(*leases, faults=(), books=NO_BOOKS, sharings=()):
    return check(History(list(leases), list(faults), sharings=list(sharings)), books, 0, 100)


class Overlaps(unittest.TestCase):
    def test_two_holders_are_found_in_any_order_of_recording(self):
        first, second = lease(1, 3), lease(2, 4)
        self.assertEqual(judge(second, first).overlaps, [(first, second)])

    def test_a_long_holder_overlaps_each_short_one(self):
        self.assertEqual(len(judge(lease(1, 9), lease(2, 3), lease(4, 5)).overlaps), 2)

    def test_a_lease_ends_by_release_loss_or_expiry(self):
        for first in (lease(1, 2), lease(1, lost=2), lease(1, until=2)):
            self.assertFalse(judge(first, lease(2, 3)).overlaps)
            self.assertTrue(judge(first, lease(1.999, 3)).overlaps)

    def test_one_common_name_is_enough(self):
        both = lease(1, 3, ("a", "b"), "multiple")
        self.assertTrue(judge(both, lease(2, 4, ("b", "c"), "multiple")).overlaps)
        self.assertFalse(judge(both, lease(2, 4, ("c",))).overlaps)

    def test_only_readers_share(self):
        for first, second in itertools.product(("shared", "exclusive", "multiple", "leader"), repeat=2):
            found = judge(lease(1, 3, kind=first), lease(2, 4, kind=second))
            self.assertEqual(not found.overlaps, first == second == "shared", (first, second))

    def test_permits_are_counted_apart_from_the_lock_of_their_name(self):
        permits = [lease(start, 9, kind="permit", permits=2) for start in (1, 2, 3)]
        self.assertFalse(judge(*permits[:2], lease(3, 4)).overlaps)
        self.assertEqual(judge(*permits).overlaps, [(permits[0], permits[2])])

    def test_a_grant_that_arrived_expired_is_no_lease(self):
        found = judge(lease(1, 9, fence=2), lease(5, 6, until=5, fence=1))
        self.assertFalse(found.overlaps + found.inversions + found.untold)


class Telling(unittest.TestCase):
    def untold(self, lost, *faults):
        return judge(lease(1, until=10, lost=lost, worker="holder"), lease(12, 13), faults=faults).untold

    def test_a_running_holder_must_hear_before_its_successor_is_granted(self):
        self.assertFalse(self.untold(9))
        self.assertTrue(self.untold(12.1))
        self.assertTrue(self.untold(math.inf))

    def test_a_paused_or_dead_holder_is_excused(self):
        self.assertFalse(self.untold(20, Span("holder", "frozen", 5, 20)))
        self.assertFalse(self.untold(math.inf, Span("holder", "down", 5)))

    def test_a_holder_stays_dead_when_its_worker_is_started_again(self):
        self.assertFalse(self.untold(math.inf, Span("holder", "down", 2, 3)))
        self.assertTrue(self.untold(math.inf, Span("holder", "down", 0, 0.5)))

    def test_no_other_pause_is_an_excuse(self):
        self.assertTrue(self.untold(20, Span("other", "frozen", 5, 20)))
        self.assertTrue(self.untold(20, Span("holder", "frozen", 2, 3)))
        self.assertTrue(self.untold(20, Span("holder", "frozen", 15, 20)))


class Fences(unittest.TestCase):
    def inversions(self, *fences):
        return len(judge(*(lease(at, at + 1, fence=fence) for at, fence in enumerate(fences))).inversions)

    def test_each_must_be_above_all_before_it(self):
        self.assertEqual(self.inversions(1, 2, 0, 9), 0)
        self.assertEqual(self.inversions(1, 1), 1)
        self.assertEqual(self.inversions(9, 2, 3), 2)

    def test_only_those_of_one_name_are_compared(self):
        self.assertFalse(judge(lease(1, 2, fence=9), lease(3, 4, ("b",), fence=1)).inversions)
        self.assertTrue(judge(lease(1, 2, fence=9), lease(3, 4, ("b", "a"), "multiple", fence=1)).inversions)


class Updates(unittest.TestCase):
    def test_balances_must_be_the_sum_of_the_transfers(self):
        transfers = {"1": ("a", "b", 30), "2": ("a", "b", 5)}
        self.assertFalse(judge(books=Books({"a": -35, "b": 35}, transfers)).lost_updates)
        self.assertEqual(len(judge(books=Books({"a": -30, "b": 30}, transfers)).lost_updates), 2)

    def test_only_deposits_add_to_the_total(self):
        orders = {"1": (None, "a", 50), "2": ("a", "b", 30)}
        self.assertFalse(judge(books=Books({"a": 20, "b": 30}, orders)).lost_updates)
        for balance in (19, 20, 21):
            self.assertEqual(judge(books=Books({"a": balance, "b": 30}, orders)).conserves_money, balance == 20)

    def test_the_ledger_must_agree_with_what_it_told_the_worker(self):
        for outcome, is_stored in itertools.product(("written", "stale", "disconnected"), (True, False)):
            stored = {"later": ("a", "b", 1), **({"1": ("a", "b", 1)} if is_stored else {})}
            found = judge(lease(1, 2, orders={"1": outcome, "later": "written"}), books=Books({}, stored))
            self.assertEqual(bool(found.lost_updates), (outcome, is_stored) in (("written", False), ("stale", True)))
            self.assertEqual(found.stale_writes, outcome == "stale")


class Partitions(unittest.TestCase):
    def partition(self, index, granted, released=math.inf, **fields):
        return lease(granted, released, (PARTITIONS[index],), "partition", **fields)

    def shared(self, owners):
        """A letter for each partition names its owner from time 1."""
        return [self.partition(index, 1, worker=owner) for index, owner in enumerate(owners)]

    def problems(self, *leases):
        found = judge(*leases, sharings=[Sharing(("a", "b", "c"), 4, 6)])
        self.assertLessEqual(set(found.uneven_shares), set(complaints(found, [], expect_overlap=False)))
        return "\n".join(found.uneven_shares)

    def test_one_partition_has_one_owner_and_rising_fences(self):
        first = self.partition(0, 1, 3, fence=5)
        self.assertTrue(judge(first, self.partition(0, 2, 4, fence=6)).overlaps)
        self.assertTrue(judge(first, self.partition(0, 3, 4, fence=5)).inversions)
        found = judge(first, self.partition(1, 2, 4, fence=1), self.partition(0, 3, 4, fence=6))
        self.assertFalse(found.overlaps + found.inversions + found.untold)

    def test_a_successor_must_wait_for_the_drain(self):
        draining = self.partition(0, 1, 5, until=2)
        self.assertTrue(judge(draining, self.partition(0, 4)).untold)
        self.assertFalse(judge(draining, self.partition(0, 5)).untold)

    def test_shares_may_differ_by_one_and_no_more(self):
        self.assertEqual(self.problems(*self.shared("aaaabbbccc")), "")
        self.assertIn("differ by more than one", self.problems(*self.shared("aaaabbbbcc")))
        self.assertIn("'c': 0", self.problems(*self.shared("aaaaabbbbb")))

    def test_every_partition_needs_an_owner_among_the_workers(self):
        self.assertEqual(self.problems(*self.shared("aaabbbccc")), "none of a, b, c kept shards/9")
        self.assertEqual(self.problems(*self.shared("aaabbbcccd")), "none of a, b, c kept shards/9")

    def test_an_owner_must_last_throughout(self):
        nine = self.shared("aaabbbccc")
        self.assertEqual(self.problems(*nine, self.partition(9, 4, 6.1, worker="a")), "")
        for ending in ({"released": 5}, {"lost": 5}, {"until": 5}):
            first, second = self.partition(9, 1, worker="a", **ending), self.partition(9, 5, worker="b")
            self.assertIn("kept shards/9", self.problems(*nine, first, second))


class Verdicts(unittest.TestCase):
    clean = [lease(at, at + 0.5, fence=at + 1) for at in range(MIN_GRANTS)]

    def assert_complaint(self, words, *leases, kinds=("exclusive",), expect_overlap=False):
        self.assertIn(words, "\n".join(complaints(judge(*leases), kinds, expect_overlap)))

    def test_a_clean_run_passes(self):
        self.assertEqual(complaints(judge(*self.clean), ["exclusive"], expect_overlap=False), [])

    def test_each_violation_fails(self):
        self.assert_complaint("two holders", *self.clean, lease(1.2, 1.3))
        self.assert_complaint("not told", *self.clean, lease(1.6, until=1.7))
        self.assert_complaint("did not rise", *self.clean, lease(50, 51, fence=1))
        self.assert_complaint("not in the ledger", *self.clean, lease(50, 51, orders={"1": "written"}))

    def test_a_wrong_total_fails_unless_it_is_expected(self):
        for balance, is_expected in itertools.product((0, 1), (False, True)):
            found = complaints(judge(*self.clean, books=Books({"a": balance}, {})), [], False, is_expected)
            self.assertEqual(bool(found), bool(balance) != is_expected)

    def test_a_run_that_did_too_little_fails(self):
        self.assert_complaint("only 19 grants", *self.clean[1:])
        self.assert_complaint("no permit lease", *self.clean, kinds=["permit"])

    def test_a_control_needs_two_holders_and_a_sound_ledger(self):
        self.assertEqual(complaints(judge(*self.clean, lease(1.2, 1.3)), [], expect_overlap=True), [])
        self.assert_complaint("none were seen", *self.clean, expect_overlap=True)
        unstored = lease(1.2, 1.3, orders={"1": "written"})
        self.assert_complaint("not in the ledger", *self.clean, unstored, expect_overlap=True)

    def test_the_outage_and_the_percentile(self):
        self.assertEqual(judge(lease(10, 11), lease(80, 81)).longest_outage, 70)
        self.assertEqual(judge(lease(10, 11)).longest_outage, 90)
        self.assertEqual(judge(*(lease(200, 200, asked=200 - wait) for wait in range(1, 101))).p99, 99)


class Reading(unittest.TestCase):
    def test_a_history_may_be_read_at_any_byte(self):
        grant = {"kind": "exclusive", "names": ["a"], "permits": 1, "fence": 7, "asked": 0, "until": 3e6}
        records = [
            {"at": 2e6, "event": "lost", "lease": "x"},
            {"at": 1e6, "event": "granted", "lease": "x", **grant},
            {"at": 1e6, "event": "renewed", "lease": "x", "until": 4e6},
            {"at": 5e6, "event": "stale", "lease": "x", "order": "1"},
            {"at": 6e6, "event": "released", "lease": "x"},
        ]
        history = History()
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            for letter in "".join(json.dumps(record) + "\n" for record in records):
                file.write(letter.encode())
                history.read("worker1", Path(file.name))
        expected = Lease("x", "worker1", "exclusive", ("a",), 1, 7, 0, 1, 4, 2, 6, {"1": "stale"})
        self.assertEqual(history.leases, [expected])
