"""Calls redlock_bench."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .results import BenchError, Results

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/bench/bench/redlock_bench"
ADAPTERS = PROGRAM.parent / "adapters"


def list_benchmarks() -> list[str]:
    return subprocess.run([PROGRAM, "--list"], capture_output=True, text=True, check=True).stdout.split()


def read_output(workload: str, output: str) -> Results:
    """A contender that fails keeps none of its figures, since its lock may not have excluded."""
    results = Results()
    for line in output.splitlines():
        contender, _, rest = line.partition(" ")
        benchmark = f"{workload}/{contender}"
        if rest.startswith("error "):
            results.errors.append(f"{benchmark}: {rest.removeprefix('error ').strip()}")
            results.samples.pop(benchmark, None)
        else:
            figures = {name: float(value) for name, value in (word.split("=") for word in rest.split())}
            results.samples.setdefault(benchmark, []).append(figures)
    return results


@dataclass(frozen=True)
class Harness:
    scratch: Path
    flags: Sequence[str]

    def measure(self, workload: str, contenders: Sequence[str], more_flags: Sequence[str]) -> Results:
        command = [str(PROGRAM), workload, ",".join(contenders), *self.flags, *more_flags]
        environment = {**os.environ, "TMPDIR": str(self.scratch)}
        finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if finished.returncode not in (0, 1) or not finished.stdout:
            raise BenchError(finished.stderr.strip() or f"it ended with status {finished.returncode}")
        return read_output(workload, finished.stdout)
