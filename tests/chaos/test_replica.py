"""A replica as a process: how it is judged, frozen and ended. No server runs."""

import contextlib
import tempfile
import unittest
from pathlib import Path

from redlock_chaos.common import now, wait_for
from redlock_chaos.service.output import MAX_LINE_BYTES
from redlock_chaos.service.processes import ProcessReplica, run_once

# The child says that it is ready, since a signal that came while the shell was still starting it would miss it.
IDLE = "while :; do (echo ready; exec sleep 600) & wait; done"
DAEMON = "(setsid sh -c 'trap \"\" TERM; echo $$; exec sleep 600' &); echo $$; exec sleep 600"


def until(what, probe):
    return wait_for(what, probe, lambda: None)


def state_of(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class Replicas(unittest.TestCase):
    def start(self, command, lines=0):
        self.replica = ProcessReplica("it", command, {"GREETING": "hello"})
        self.addCleanup(self.replica.kill)
        self.replica.start()
        until("its output", lambda: len(self.replica.output.last_words()) >= lines)
        return self.replica.output.last_words()

    def problems(self):
        return [problem.text for problem in self.replica.problems]

    def test_a_job_is_repeated_in_the_callers_folder_with_its_variables(self):
        self.assertEqual(self.start("echo $GREETING $(pwd -P)", lines=3)[:3], [f"hello {Path.cwd()}"] * 3)
        self.replica.stop()
        self.assertEqual(self.problems(), [])

    def test_an_end_that_we_did_not_cause_is_a_problem(self):
        for command, problem in (
            ("exit 3", "it exited with status 3"),
            ("./no-such-program", "it exited with status 127"),
            ("ulimit -c 0; kill -SEGV $$", "it died of SIGSEGV (status 139)"),
            ("kill -KILL $$", "it died of SIGKILL (status 137)"),
            ("kill -TERM $$", "it died of SIGTERM (status 143)"),
        ):
            self.start(command)
            until("its end", lambda: not self.replica.is_running)
            self.assertEqual(self.problems(), [problem])

    def test_dying_of_our_signal_is_no_problem(self):
        for command in (IDLE, f"trap 'exit 0' TERM; {IDLE}", f"trap 'exit 143' TERM; {IDLE}"):
            self.start(command, lines=1)
            self.assertTrue(self.replica.stop())
            self.assertEqual(self.problems(), [])
        self.start(IDLE, lines=1)
        self.replica.kill()
        self.assertEqual(self.problems(), [])

    def test_an_error_on_the_way_out_is_a_problem_also_behind_a_script(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        # It outlasts the script that started it, which then has no say in the status.
        orphaned = "while kill -0 $PPID; do sleep 0.01; done"
        Path(folder, "serve").write_text(f"trap '{orphaned}; exit 1' TERM; {IDLE}")
        for command in (f"trap 'exit 1' TERM; {IDLE}", f"sh {folder}/serve; true"):
            self.start(command, lines=1)
            self.replica.stop()
            self.assertEqual(self.problems(), ["it exited with status 1 when it was asked to stop"])

    def test_the_error_of_a_child_that_the_service_never_waited_for_is_no_problem(self):
        (child,) = self.start("false & echo $!; exec sleep 600", lines=1)
        until("the child to end", lambda: state_of(child) in ("Z", None))
        self.replica.stop()
        self.assertEqual(self.problems(), [])

    def test_a_frozen_replica_can_be_stopped_politely(self):
        self.start(f"trap 'echo bye; exit 0' TERM; {IDLE}", lines=1)
        self.replica.freeze()
        self.assertTrue(self.replica.stop())
        self.assertIn("bye", self.replica.output.last_words())

    def test_a_daemon_is_known_frozen_and_killed_with_the_rest(self):
        pids = list(map(int, self.start(DAEMON, lines=2)))
        self.assertEqual([self.replica.has_made("", pid) for pid in (*pids, 1)], [True, True, False])
        self.replica.freeze()
        until("both to be stopped", lambda: all(state_of(pid) == "T" for pid in pids))
        self.replica.thaw()
        until("both to run", lambda: all(state_of(pid) == "S" for pid in pids))
        self.replica.kill()
        self.assertEqual((list(map(state_of, pids)), self.problems()), ([None, None], []))

    def test_it_can_be_ended_at_any_point_of_its_start(self):
        for end in (ProcessReplica.stop, ProcessReplica.kill) * 5:
            self.start(IDLE)
            end(self.replica)
            self.assertEqual((self.replica.is_running, self.problems()), (False, []))


class Commands(unittest.TestCase):
    def test_output_of_any_kind_is_kept_within_its_limits(self):
        status, output = run_once(
            "seq 20000; head -c 99999 /dev/zero | tr '\\0' x; printf '\\n\\377\\r\\nend'; exit 4", {}, 600
        )
        self.assertEqual((status, output.last_words(4)), (4, ["20000", "x" * MAX_LINE_BYTES, "\ufffd", "end"]))
        self.assertEqual((output.around(0)[0].text, len(output.around(now()))), ("10004", 100))

    def test_one_that_hangs_is_killed(self):
        self.assertIsNone(run_once("sleep 600", {}, 0.1)[0])
