"""redlock-chaos as its users run it, on real nodes. The services are shell commands around `redlock run`."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from redlock_chaos.common import wait_for

BUILD = Path(os.environ["REDLOCK_TEST_BUILD"])
# Whatever becomes of a job, the next one follows.
WORKER = "while :; do redlock run -q --wait 1h {} -- sleep 0.2; done"
SERVICE = WORKER.format("job")

# The rounds are cut short, and a test can shorten the waits for what will never come.
QUICK = """
import sys
from redlock_chaos import cli
from redlock_chaos.service import holder_faults, runner
runner.FIRST_LOCK_SECONDS, holder_faults.RIVAL_SECONDS = map(float, sys.argv[1:3])
for fault in ("pause", "kill", "cut", "stop"):
    getattr(holder_faults, f"{fault}_holder").__defaults__ = (1,)
sys.exit(cli.main("redlock-chaos", sys.argv[3:]))
"""


class Service(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "tmp").mkdir()

    def start(self, *arguments, first_lock=600, rival=600, variables={}):  # noqa: B006
        command = [sys.executable, "-B", "-c", QUICK, str(first_lock), str(rival)]
        process = subprocess.Popen(
            [*command, "--ttl=1s", "--duration=0", "--junit=junit.xml", "--report=report.html", *arguments],
            cwd=self.folder,
            env=os.environ | {"PATH": f"{BUILD}/cli:{os.environ['PATH']}", "TMPDIR": f"{self.folder}/tmp"} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status):
        output = process.communicate()[0]
        self.assertEqual(process.returncode, status, output)
        self.assertEqual((self.processes(), list((self.folder / "tmp").iterdir())), ([], []))
        return output

    def processes(self):
        """All that a run starts has its working folder in ours."""
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            with contextlib.suppress(OSError):
                found += [link] if link.readlink().is_relative_to(self.folder) else []
        return found

    def report(self):
        return (self.folder / "report.html").read_text()

    def test_each_fault_reaches_a_holder_and_the_check_follows_each_scenario(self):
        check = "redlock run --wait 1h job -- sh -c 'echo >>checks'"
        scenarios = "pause-holder,kill-holder,cut-holder,stop-holder"
        output = self.finish(self.start("--service", SERVICE, "--check", check, scenarios), 0)
        self.assertEqual(re.findall(r"(\d+) holders struck", output), ["3", "1", "1", "1"])
        self.assertEqual((self.folder / "checks").read_text(), "\n" * 4)
        for fault in ("frozen", "killed", "cut off", "asked to stop"):
            self.assertIn(f"is {fault} while it holds job", self.report())
        takeovers = re.findall(r"(\w+) is frozen while .*\n.* (\w+) is granted job\n.* (\w+) wakes", self.report())
        self.assertEqual([first == woken != second for first, second, woken in takeovers], [True] * 3)

    def test_readers_and_permits_are_seen_under_a_prefix(self):
        kinds = [WORKER.format(kind) for kind in ("--shared book", "--permits 2 gate")]
        service = f"case $REDLOCK_REPLICA in 1) {kinds[0]};; *) {kinds[1]};; esac"
        self.finish(self.start("--service", service, "kill-minority", variables={"REDLOCK_KEY_PREFIX": "app:"}), 0)
        self.assertRegex(self.report(), r">app:book<.*>app:gate #[01]<")

    def test_a_failed_check_ends_the_run_and_is_shown_with_the_replay(self):
        check = "echo '<b>short by 3'; exit 1"
        output = self.finish(self.start("--service", SERVICE, "--check", check, "--seed=7", "stop-holder,flush"), 1)
        self.assertIn("the check | <b>short by 3", output)
        self.assertRegex(output, r"redlock-chaos --service=?.* --seed.7 stop-holder\n")
        self.assertIn("&lt;b&gt;short by 3", self.report())
        failed, skipped = ElementTree.parse(self.folder / "junit.xml").iter("testcase")
        self.assertEqual((failed[0].get("message"), skipped[0].tag), ("the check exited with status 1", "skipped"))

    def test_a_service_that_finds_its_books_wrong_as_it_stops_fails(self):
        service = f"trap 'echo books are wrong; exit 1' TERM; {SERVICE}"
        output = self.finish(self.start("--service", service, "--replicas=1", "kill-minority"), 1)
        self.assertIn("replica1 exited with status 1 when it was asked to stop", output)
        self.assertIn("books are wrong</pre>", self.report())
        self.assertNotIn("there is no variable", self.report())

    def test_a_replica_that_gives_up_in_an_outage_fails_and_the_check_has_the_nodes_back(self):
        service, check = "redlock run --nonblock --shared book -- sleep 0.1", "redlock run --wait 1h book -- true"
        output = self.finish(self.start("--service", service, "--check", check, "--replicas=1", "kill-majority"), 1)
        self.assertRegex(output, r"replica1 exited with status (69|76)")
        self.assertNotIn("the check", output)

    def test_a_service_that_takes_no_lock_fails(self):
        output = self.finish(self.start("--service", "sleep 600", "--check", "true", first_lock=0), 1)
        self.assertEqual(output.count("never took a lock, so nothing was tested"), 1)

    def test_replicas_that_never_want_the_same_lock_fail(self):
        process = self.start("--service", WORKER.format("job$REDLOCK_REPLICA"), "pause-holder", rival=0)
        self.assertIn("no other replica took a frozen holder's lock", self.finish(process, 1))

    def test_leases_overlap_only_if_the_guard_is_off(self):
        # The longer ttl leaves a busy machine the time to flush the nodes inside the lease.
        arguments = ("--service", SERVICE, "--ttl=4s", "--duration=0", "flush")
        self.finish(self.start(*arguments), 0)
        output = self.finish(self.start(*arguments, variables={"REDLOCK_RESTART_GUARD": "0"}), 1)
        self.assertRegex(output, r"two holders: .* was granted job while the lease of replica\d was valid")

    def test_ctrl_c_leaves_nothing_behind(self):
        service = f"(trap '' TERM; setsid sleep 600 &); touch started$REDLOCK_REPLICA; {SERVICE}"
        process = self.start("--service", service, "--duration=1h", "pause-holder")
        wait_for("the replicas", lambda: len(list(self.folder.glob("started*"))) == 3, lambda: None)
        self.assertGreater(len(self.processes()), 12)
        process.send_signal(signal.SIGINT)
        self.assertIn("Interrupted", self.finish(process, 130))
        self.assertIn('<error message="Interrupted', (self.folder / "junit.xml").read_text())

    def test_no_process_outlives_a_kill(self):
        process = self.start("--service", f"touch started; {SERVICE}", "--duration=1h", "pause-holder")
        wait_for("a replica", (self.folder / "started").exists, lambda: None)
        process.kill()
        process.communicate()
        wait_for("all processes to end", lambda: not self.processes(), lambda: None)
