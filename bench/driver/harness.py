"""Calls redlock_bench."""

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .results import BenchError, Figures

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/bench/bench/redlock_bench"
ADAPTERS = PROGRAM.parent / "adapters"

# Numbers that Google Benchmark adds to every result.
BOOKKEEPING = {
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
    "real_time",
    "cpu_time",
}


def list_benchmarks() -> list[str]:
    listing = subprocess.run([PROGRAM, "--benchmark_list_tests"], capture_output=True, text=True, check=True).stdout
    return ["/".join(line.split("/")[:2]) for line in listing.split()]


@dataclass(frozen=True)
class Harness:
    scratch: Path
    seconds: float
    hold_seconds: float

    def measure(self, benchmark: str, flags: Sequence[str] = (), wrapper: Sequence[str] = ()) -> Figures:
        command = [
            *wrapper,
            str(PROGRAM),
            f"--benchmark_filter=^{benchmark}/",
            "--benchmark_format=json",
            f"--seconds={self.seconds}",
            f"--hold_seconds={self.hold_seconds}",
            *flags,
        ]
        # Without REDLOCK_NODES it starts fresh servers, and leaves the user's alone.
        environment = {**os.environ, "REDLOCK_NODES": "", "TMPDIR": str(self.scratch)}
        finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        try:
            (result,) = json.loads(finished.stdout)["benchmarks"]
        except ValueError:
            raise BenchError(finished.stderr.strip() or f"it ended with status {finished.returncode}") from None
        if result.get("error_occurred"):
            raise BenchError(result["error_message"].strip())
        return {name: value for name, value in result.items() if type(value) is float and name not in BOOKKEEPING}
