"""The command line, the report and the user's service, with no server."""

import contextlib
import io
import os
import tempfile
import unittest
from pathlib import Path

from harness import report
from redlock_chaos.common import Failure, wait_for
from redlock_chaos.leases import Lease
from redlock_chaos.ledger.checker import Books, check
from redlock_chaos.ledger.cli import parse_arguments
from redlock_chaos.ledger.guest import guest
from redlock_chaos.ledger.history import History
from redlock_chaos.ledger.runner import CATALOGUE, Result


class Arguments(unittest.TestCase):
    def test_input_as_people_type_it(self):
        options = parse_arguments(["Kill_Holder,", "--duration", " 1.5M", "mixed, partition", "--backend=Process"])
        self.assertEqual([scenario.name for scenario in options.scenarios], ["kill-holder", "mixed", "partition"])
        self.assertEqual((options.duration, options.backend), (90, "process"))

    def test_the_default_is_every_scenario(self):
        self.assertEqual(parse_arguments([]).scenarios, CATALOGUE)

    def test_a_mistake_is_named_before_anything_starts(self):
        for arguments, words in (
            (["kill-everything"], "choose from kill-minority"),
            (["--duration", "soon"], "such as 250ms"),
            (["--ttl", "0"], "from 1s"),
            (["--expiry", "never"], "watched"),
            (["--redis-conf", "/no/such/file"], "cannot read"),
            (["--report", "/no/such/folder/report.html"], "a folder that exists"),
            (["--backend", "process", "--redis-image", "redis"], "needs --backend compose"),
        ):
            with contextlib.redirect_stderr(io.StringIO()) as errors, self.assertRaises(SystemExit):
                parse_arguments(arguments)
            self.assertIn(words, errors.getvalue())


class Report(unittest.TestCase):
    def page(self, leases, problems=()):
        history = History(leases)
        result = Result(CATALOGUE[0], history, 0, 100, check(history, Books({}, {}), 0, 100), list(problems))
        return report.as_html([result], "<b>setting")

    def lease(self, name, at, length):
        return Lease(
            str(at), "worker1", "exclusive", (name,), asked=at, granted=at, until=at + 10, released=at + length
        )

    def test_text_stays_text_and_an_overlap_is_drawn(self):
        page = self.page([self.lease("<b>name", 1, 5), self.lease("<b>name", 2, 5)], ["<b>problem"])
        self.assertNotIn("<b>", page)
        self.assertEqual(page.count("&lt;b&gt;"), 3)
        self.assertIn("<title>two holders</title>", page)

    def test_a_long_run_makes_a_small_file(self):
        self.assertLess(len(self.page([self.lease("a", at / 100, 0.001) for at in range(10_000)])), 10_000)


class Service(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.log = Path(folder.name, "log")
        self.log.touch()

    def run_until(self, command, lines):
        with guest(command, {"LOG": str(self.log)}):
            wait_for("the service", lambda: self.log.read_text().count("\n") >= lines, lambda: None)

    def test_it_is_repeated(self):
        self.run_until('echo again >>"$LOG"', lines=3)
        self.assertTrue(self.log.read_text().startswith("again\n" * 3))

    def test_it_is_ended(self):
        self.run_until('echo $$ >>"$LOG"; exec sleep 600', lines=1)
        self.assertRaises(ProcessLookupError, os.kill, int(self.log.read_text()), 0)

    def test_its_failure_fails_the_scenario(self):
        # The line is written only once the failed shell has been noticed, and the rest of its group is being ended.
        script = """(trap 'echo >>"$LOG"; exit' TERM; touch "$LOG.ready"; while :; do sleep 0.1; done) 2>/dev/null &
            until [ -e "$LOG.ready" ]; do sleep 0.01; done; exit 3"""
        with self.assertRaisesRegex(Failure, "status 3"):
            self.run_until(script, lines=1)
