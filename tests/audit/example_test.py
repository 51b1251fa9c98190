"""Processes of the example in argv[1] hold locks on $REDLOCK_NODES, and the script rebuilds what they did."""

import ast
import json
import os
import socket
import subprocess
import sys
import time
import unittest
from datetime import UTC, datetime

from table import TableTest

NODES = os.environ["REDLOCK_NODES"].split(",")
HOSTILE = 'a"}\r\n{"event":"released"}\\ \x1b]0;title\x07\x7f\x9b\u2028\u202e é'


class Holder:
    def __init__(self, trail, arguments, max_ttl):
        self.trail = trail
        environment = {**os.environ, "REDLOCK_NODE_TIMEOUT": "1h", "REDLOCK_MAX_TTL": max_ttl}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([sys.argv[1], trail, *arguments], env=environment, **pipes)
        self.name = f"{socket.gethostname()}:{self.process.pid}"

    def events(self):
        return [json.loads(line) for line in self.trail.read_text().split("\n")[:-1]] if self.trail.exists() else []

    def wait_for(self, event, meanwhile=lambda: time.sleep(0.01)):
        deadline = time.monotonic() + 60
        while not (found := [each for each in self.events() if each["event"] == event]):
            if time.monotonic() > deadline:
                raise AssertionError(f"no {event} in {self.events()}")
            meanwhile()
        return found[0]

    def finish(self, words=b"", status=0):
        output, errors = self.process.communicate(words, timeout=120)
        if self.process.returncode != status:
            raise AssertionError(f"status {self.process.returncode}: {errors}")
        return (output + errors).decode().strip()


def flush_nodes():
    for host, port in (node.split(":") for node in NODES):
        subprocess.run(["redis-cli", "-e", "-h", host, "-p", port, "FLUSHALL"], check=True, capture_output=True)


class ExampleTest(TableTest):
    def setUp(self):
        super().setUp()
        flush_nodes()
        self.trails = []

    def start(self, *arguments, max_ttl="60s"):
        self.trails.append(self.folder / f"{len(self.trails)}.jsonl")
        holder = Holder(self.trails[-1], arguments, max_ttl)
        self.enterContext(holder.process)
        self.addCleanup(holder.process.kill)
        return holder

    def test_rivals_hold_one_after_the_other_by_the_wall_clock(self):
        before = datetime.now(UTC)
        rivals = [self.start(f"trace-{number}", "lock", "bob", "alice") for number in range(4)]
        for rival in rivals:
            rival.process.stdin.close()
        self.assertEqual([rival.process.wait(120) for rival in rivals], [0] * 4)

        rows = self.rows(*self.trails)
        self.assertCountEqual(
            [(row.holder, row.context, row.kind, row.names, row.end) for row in rows],
            [(each.name, f"'trace-{n}'", "exclusive", "'alice' 'bob'", "released") for n, each in enumerate(rivals)],
        )
        times = [before, *(datetime.fromisoformat(time) for row in rows for time in (row.start, row.until))]
        self.assertEqual([*times, now := datetime.now(UTC)], sorted([*times, now]))
        fences = [int(row.fence) for row in rows]
        self.assertEqual(fences, sorted(set(fences)))

    def test_readers_and_permits_overlap(self):
        holders = [self.start("", action, "book") for action in ("read", "read", "permit", "permit")]
        places = [holder.wait_for("acquired")["permits"] for holder in holders]
        for holder in holders:
            holder.finish()
        rows = self.rows(*self.trails)
        self.assertLess(max(row.start for row in rows), min(row.until for row in rows))
        self.assertNotEqual(places[2], places[3])
        self.assertCountEqual([row.kind for row in rows], ["shared"] * 2 + [f"permit {at}" for [at] in places[2:]])

    def test_a_hand_over_and_a_downgrade_are_one_chain(self):
        giver = self.start("step-1", "lock", "batch")
        handle = giver.finish(b"detach\n")
        taker = self.start("step-2", "adopt", handle)
        taker.finish(b"downgrade\n")
        late = self.start("step-3", "adopt", handle)
        late.finish(status=1)
        self.assertEqual(late.wait_for("acquire_failed")["error"], "lost")

        rows = self.rows(*reversed(self.trails))
        fence = str(giver.wait_for("acquired")["fence"])
        self.assertEqual(
            [(row.holder, row.kind, row.fence, row.context) for row in rows],
            [
                (giver.name, "exclusive", fence, "'step-1'"),
                ("detached", "exclusive", fence, "'step-1'"),
                (taker.name, "exclusive", fence, "'step-2'"),
                (taker.name, "shared", "-", "'step-2'"),
            ],
        )
        self.assertEqual([row.end for row in rows], [*(f"handed over to {row.token}" for row in rows[1:]), "released"])
        self.assertEqual(rows[1].until, rows[2].start)

    def test_a_loss_ends_a_holding(self):
        holder = self.start("", "lock", "batch", max_ttl="3s")
        holder.wait_for("acquired")
        loss = holder.wait_for("lost", meanwhile=flush_nodes)
        holder.finish()
        [row] = self.rows(holder.trail)
        self.assertRegex(row.end, r"^lost \((taken|expired)\)$")
        self.assertEqual(round(datetime.fromisoformat(row.until).timestamp() * 1e6), loss["time_us"])

    def test_a_killed_holder_has_no_end(self):
        killed = self.start("", "lock", "batch", max_ttl="3s")
        killed.wait_for("acquired")
        killed.process.kill()
        successor = self.start("", "lock", "batch", max_ttl="3s")
        successor.finish()
        first, second = self.rows(*self.trails)
        self.assertEqual((first.holder, first.until, first.end), (killed.name, "?", "no end: crashed, or still held"))
        self.assertEqual((second.holder, second.end), (successor.name, "released"))

    def test_any_bytes_come_back_exactly_and_stay_text(self):
        texts = [HOSTILE, HOSTILE.encode() + b"\xff", b"\xfe", b"\xc0\x80", b"\xed\xa0\x80", b"\xe2\x82"]
        for text in texts:
            holder = self.start(text, "lock", text)
            holder.finish()
            self.assertRegex(holder.trail.read_bytes(), rb"\A[ -~\n]+\Z")
            self.assertEqual([each["event"] for each in holder.events() if each["kind"]], ["acquired", "released"])
        rows = self.rows(*self.trails)
        self.assertEqual([ast.literal_eval(row.names) for row in rows], texts)
        self.assertEqual([ast.literal_eval(row.context) for row in rows], texts)

    def test_bad_input_is_explained_and_an_old_trail_is_kept(self):
        self.assertIn("usage:", self.start("", "borrow", "book").finish(status=1))
        self.assertIn("context", self.start("x" * 1025, "lock", "book").finish(status=1))
        self.assertIn("handle", self.start("", "adopt", "nonsense").finish(status=1))
        self.assertEqual(self.rows(*self.trails), [])

        old = self.folder / f"{len(self.trails)}.jsonl"
        old.write_text("evidence")
        self.assertIn("name a new file", self.start("", "lock", "book").finish(status=1))
        self.assertEqual(old.read_text(), "evidence")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
