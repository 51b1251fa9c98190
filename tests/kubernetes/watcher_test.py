"""Nodes whose only clients are jobs and the watcher. A short max_ttl saves time, but the probe's margin stays."""

import itertools
import re

from manifests import JOB, WATCHER
from processes import GroupTest
from redlock_chaos.common import PATIENCE

MAX_TTL = 5  # Seconds.
RECORDS = "locks:__redlock__:record:*"


class WatcherTest(GroupTest):
    settings = {"REDLOCK_MAX_TTL": f"{MAX_TTL}s", "REDLOCK_NODE_TIMEOUT": "2s"}

    def setUp(self):
        super().setUp()
        self.names = (f"report-{number}" for number in itertools.count())

    def start_watched_nodes(self):
        for node in self.nodes:
            node.serve().stamp()

    def expect_job_to_start_at_once(self, name):
        """It runs the example with no wait, so only a stay could hold it up, and that would be in its log."""
        job = self.client(JOB)
        job.command[job.command.index("report")] = name
        for flag, value in {"--wait": "0", "--hold-at-least": f"{MAX_TTL}s"}.items():
            job.command[job.command.index(flag) + 1] = value
        self.assertEqual(job.start().process.wait(PATIENCE), 0, job.log())
        self.assertRegex(job.log(), r"\Areporting with fence \d+\n\Z")
        return int(re.search(r"\d+", job.log())[0])

    def wait_until_gone(self, pattern):
        for node in self.nodes:
            node.wait_for(f"{pattern} to go", lambda node=node: not node.force("KEYS", pattern))

    def test_a_first_start_and_the_restart_of_a_majority_end_in_votes_with_no_outage(self):
        watcher = self.client(WATCHER).start()
        self.assertEqual(watcher.run("redlock", "doctor").returncode, 69)
        for node in self.nodes:
            node.serve()
        for node in self.nodes:
            node.wait_until_ready()
        self.assertEqual(self.states(watcher), ["voting"] * 5)

        for node in self.nodes[:3]:
            self.assertEqual(node.stop(), 0)
            self.expect_job_to_start_at_once(next(self.names))
            self.assertFalse(node.serve().passes("readiness"))

            def is_ready_after_a_job(node=node):
                self.expect_job_to_start_at_once(next(self.names))
                return node.passes("readiness")

            node.wait_for("readiness", is_ready_after_a_job)
            # A quorum would hide a gate that opens too early.
            self.assertEqual(self.states(watcher), ["voting"] * 5)
        self.assertIsNone(watcher.process.poll(), watcher.log())

    def test_jobs_alone_do_not_make_a_restarted_node_ready(self):
        self.start_watched_nodes()
        node = self.nodes[0]
        node.stop()
        node.serve()
        for uptime in (0, MAX_TTL, MAX_TTL + 13):
            node.wait_for("uptime", lambda uptime=uptime: int(node.info("uptime_in_seconds")) >= uptime)
            self.expect_job_to_start_at_once(next(self.names))
        result = node.probe("readiness")
        self.assertIn("Nobody is watching", result.stdout)
        self.assertEqual(result.returncode, 1)
        self.assertEqual(self.states(self.client(JOB)), ["guarded"] + ["voting"] * 4)

    def test_a_flush_makes_a_node_unready_until_one_watcher_after_another_has_watched_it(self):
        self.start_watched_nodes()
        node = self.nodes[0]
        watcher = self.client(WATCHER).start()
        node.wait_until_ready()
        self.assertEqual(node.force("FLUSHALL"), "OK")
        self.assertFalse(node.passes("readiness"))

        node.wait_for("some time to be counted", lambda: node.watched() > 3000)
        watcher.stop()
        node.wait_for("the probe to miss the watcher", lambda: "Nobody is watching" in node.probe("readiness").stdout)
        counted = node.watched()
        watcher.start()
        self.assertGreater(node.wait_for("a new count", lambda: {node.watched()} - {counted}).pop(), counted)
        node.wait_until_ready()
        self.assertEqual(self.states(watcher), ["voting"] * 5)

    def test_the_watcher_outlasts_an_outage_of_every_node(self):
        self.start_watched_nodes()
        watcher = self.client(WATCHER).start()
        watcher.wait_for("the watcher's first report", lambda: "free" in watcher.log())
        for node in self.nodes:
            node.stop()
        watcher.wait_for("the watcher to miss the nodes", lambda: "unknown" in watcher.log())
        for node in self.nodes:
            node.serve()
        for node in self.nodes:
            node.wait_for("the watcher to count again", node.watched)

    def test_the_job_starts_at_once_on_consecutive_runs(self):
        # No watcher runs, since it would clear a record that a run has left.
        self.start_watched_nodes()
        fences = []
        for _ in range(3):
            self.wait_until_gone("locks:report")
            fences.append(self.expect_job_to_start_at_once("report"))
        self.assertEqual(fences, sorted(set(fences)))

    def test_the_watcher_clears_the_record_of_a_job_that_was_killed(self):
        self.start_watched_nodes()
        self.client(WATCHER).start()
        job = self.client(JOB)
        job.command = ["redlock", "run", "report", "--", "sh", "-c", "echo started; exec sleep infinity"]
        job.start()
        job.wait_for("the job to start", lambda: "started" in job.log())
        job.process.kill()
        self.assertTrue(any(node.force("KEYS", RECORDS) for node in self.nodes))
        self.wait_until_gone(RECORDS)
        self.expect_job_to_start_at_once("report")
