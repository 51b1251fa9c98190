"""Runs examples/audit/holdings.py as a user does, and reads its table."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

SCRIPT = Path(__file__).resolve().parents[2] / "examples/audit/holdings.py"
COLUMNS = ("start", "until", "holder", "token", "kind", "fence", "names", "context", "end")


class TableTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_script(self, *trails):
        """Whatever the trails hold, it must print only text."""
        done = subprocess.run([sys.executable, SCRIPT, *trails], capture_output=True)
        output, errors = done.stdout.decode(), done.stderr.decode()
        self.assertTrue((output + errors).replace("\n", "").isprintable(), ascii(output + errors))
        return done.returncode, output, errors

    def rows(self, *trails):
        status, output, errors = self.run_script(*trails)
        self.assertEqual(status, 0, errors)
        cells = [re.split(" {2,}", line) for line in output.splitlines()[1:]]
        return [SimpleNamespace(**dict(zip(COLUMNS, each, strict=True))) for each in cells]
