"""Processes, waits and the manual's code, for the tests of every store."""

import contextlib
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 60
DAY = 86400

# Distinct names, of which some collation, quoting or truncation would make a pair equal.
AWKWARD_TEXTS = [
    *["order", "Order", "order ", " order", "order\n", "ordér", "orde\u0301r", "straße", "strasse", "😀", "😁"],
    *["1", "01", "1.0", "null", "o'rder", 'o"rder', "o\\rder", "%s", "%", "{a,b}", '["a"]', "'); DROP TABLE t; --"],
    *["x" * 4095 + "a", "x" * 4095 + "b", "é" * 2048],
]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.001)
    return value


def fence_at(seconds_from_now):
    """The fence that nodes with right clocks give at that time."""
    return int((time.time() + seconds_from_now) * 1e6)


def blocks_of(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@contextlib.contextmanager
def server(script, arguments, probe, not_ready):
    """Runs a script of tests/support until `probe(folder)` stops raising `not_ready`, and gives the folder."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        command = ["setpriv", "--pdeathsig", "KILL", ROOT / "tests/support" / script, folder, *arguments]

        def is_ready():
            if process.poll() is not None:
                log.seek(0)
                raise RuntimeError(f"{script} did not start its server:\n{log.read()}")
            try:
                probe(folder)
            except not_ready:
                time.sleep(0.02)
                return False
            return True

        with subprocess.Popen(command, stdout=log, stderr=log) as process:
            try:
                eventually(is_ready)
                yield folder
            finally:
                process.send_signal(signal.SIGQUIT if script == "postgres.sh" else signal.SIGKILL)
