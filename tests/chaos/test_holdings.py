"""Who holds what, from writes that are spelt out by hand."""

import unittest

from redlock_chaos.common import NODES
from redlock_chaos.leases import conflicts
from redlock_chaos.service.holdings import Holdings
from redlock_chaos.service.monitor import Decoder, Write

A, B = (f"{digit * 32}:{host}:7:1" for digit, host in (("a", "replica1"), ("b", "replica2")))
QUORUM = NODES[:3]
RECORD = "__redlock__:record:x"


class Decoding(unittest.TestCase):
    STREAM = (
        b'+1.000001 [0 127.0.0.1:1] "EVALSHA" "f" "] \\"SET\\" \\"no\\""\r\n'
        b'>3\r\n$7\r\nmessage\r\n$18\r\n__keyevent@0__:set\r\n$5\r\n"\\\r\n\xff\r\n'
        b'+2.000002 [0 lua] "SET" "\\"\\\\\\r\\n\\xff" "a b"\r\n'
        b'+3.000003 [0 lua] "SET" "x" "" "NX"\r\n'
        b'+4.000004 [0 lua] "ZADD" "__redlock__:records" "1" "x"\r\n'
        b'+5.000005 [0 lua] "ZREM" "p:__redlock__:readers:p:x" "t"\r\n'
    )
    WRITES = [
        Write(2.000002, "SET", ['"\\\r\n\xff', "a b"], failed=False),
        Write(3.000003, "SET", ["x", "", "NX"], failed=True),
        Write(5.000005, "ZREM", ["p:__redlock__:readers:p:x", "t"], failed=False),
    ]

    def test_chunks_of_any_size_give_the_same_writes(self):
        for size in range(1, len(self.STREAM) + 1):
            decoder = Decoder()
            chunks = [self.STREAM[at : at + size] for at in range(0, len(self.STREAM), size)]
            self.assertEqual([write for chunk in chunks for write in decoder.feed(chunk)], self.WRITES, size)


class Leases(unittest.TestCase):
    def setUp(self):
        self.holdings = Holdings(10, lambda host, _: host)

    def write(self, nodes, at, command, *words, failed=False):
        for node in nodes:
            self.holdings.add(node, at, Write(at, command, list(words), failed))

    def take(self, nodes, at, token, key="x", failed=False):
        self.write(nodes, at, "SET", key, token, "NX", "PX", "10000", failed=failed)

    def lose_data(self, nodes, at, paused=(), lost_data=True):
        for node in nodes:
            self.holdings.forget(node, at, paused)
            if lost_data:
                self.holdings.start_guard(node, at)
            self.holdings.resume(node, at)

    def turn_guard_off(self):
        self.write(NODES, 0, "ZADD", "__redlock__:notes", "1", "3 10000 16000 confirmed =a:1 unguarded")

    def assert_leases(self, *expected, overlaps=0):
        leases = self.holdings.leases()
        self.assertEqual([(each.worker, each.granted, each.end) for each in leases], list(expected))
        self.assertEqual(len(conflicts(leases, lambda each: each.end)), overlaps)

    def test_a_lease_lasts_from_its_third_node_to_the_first_release(self):
        for at, node in enumerate(NODES):
            self.take([node], at, A)
            self.write([node], 5 + at, "DEL", "x", RECORD)
        self.assert_leases(("replica1", 2, 5))
        self.assertEqual(self.holdings.usual_hold("x"), 3)

    def test_a_minority_and_a_failed_set_are_no_lease(self):
        self.take(NODES[:2], 1, A)
        self.take(NODES[2:], 1, A, failed=True)
        self.assert_leases()

    def test_a_set_that_comes_after_the_clean_up_makes_no_quorum(self):
        self.take(NODES[2:3], 3, A)
        self.take(NODES[:2], 1, A)
        self.write(NODES[:2], 2, "DEL", "x")
        self.assert_leases()

    def test_other_data_is_no_lease(self):
        self.take(NODES, 1, "cached")
        self.take(NODES, 1, A, key=f"__redlock__:payload:{B}")
        self.assert_leases()

    def test_a_renewal_extends_it_and_a_stale_record_on_one_node_does_not_end_it(self):
        self.take(NODES, 0, A)
        self.write(QUORUM, 6, "PEXPIRE", "x", "10000")
        self.write(NODES[3:], 11, "DEL", RECORD)
        self.assert_leases(("replica1", 0, 15))

    def test_a_late_renewal_does_not_cover_a_successor(self):
        self.take(NODES, 0, A)
        self.take(NODES, 11, B)
        self.write(NODES, 12, "DEL", "x")
        self.take(NODES, 13, A)
        self.assert_leases(("replica1", 0, 9), ("replica2", 11, 12), ("replica1", 13, 22))

    def test_a_key_that_is_kept_after_its_work_is_no_lease(self):
        self.take(NODES, 0, A)
        self.write(NODES, 1, "DEL", RECORD)
        self.write(NODES, 1, "PEXPIRE", "x", "60000")
        self.assert_leases(("replica1", 0, 1))

    def test_a_node_in_its_guard_casts_no_vote(self):
        self.take(NODES, 0, A)
        self.lose_data(QUORUM, 1, paused=["replica1"])
        self.take(QUORUM, 2, B)
        self.assert_leases(("replica1", 0, 9))

    def test_without_the_guard_it_does_and_the_leases_overlap(self):
        self.turn_guard_off()
        self.take(NODES, 0, A)
        self.lose_data(QUORUM, 1, paused=["replica1"])
        self.take(QUORUM, 2, B)
        self.assert_leases(("replica1", 0, 9), ("replica2", 2, 11), overlaps=1)

    def test_a_holder_that_can_act_may_have_released_unseen(self):
        self.turn_guard_off()
        self.take(NODES, 0, A)
        self.lose_data(NODES, 1, paused=["replica1"])
        self.holdings.end_forgotten(2, paused=[])
        self.take(NODES, 3, B)
        self.assert_leases(("replica1", 0, 2), ("replica2", 3, 12))

    def test_a_record_refuses_a_key_that_a_clock_step_has_freed(self):
        self.take(NODES, 0, A)
        self.lose_data(NODES, 1, paused=["replica1"], lost_data=False)
        self.take(NODES, 2, B)
        self.write(NODES, 2, "SET", RECORD, f"{B} 1 10000 0", "NX", failed=True)
        self.assert_leases(("replica1", 0, 9))

    def test_a_lease_outlasts_a_rolling_restart_whose_restored_keys_were_not_seen(self):
        self.turn_guard_off()
        self.take(NODES, 0, A)
        for at, node in enumerate(NODES, 1):
            self.lose_data([node], at)
            self.write(NODES, at + 0.5, "PEXPIRE", "x", "10000")
        self.assert_leases(("replica1", 0, 14.5))

    def test_readers_share_a_name_and_a_permit_is_named_by_its_number(self):
        for token in (A, B):
            self.write(NODES, 1, "ZADD", "p:__redlock__:readers:p:x", "GT", "11000", token)
        self.write(NODES, 2, "ZREM", "p:__redlock__:readers:p:x", A)
        self.take(NODES, 3, A, key="p:__redlock__:permit:a:b:7")
        self.assert_leases(("replica1", 1, 2), ("replica2", 1, 10), ("replica1", 3, 12))
        self.assertEqual([lease.names[0] for lease in self.holdings.leases()], ["p:x", "p:x", "p:a:b #7"])
