"""Asks perf where the CPU goes."""

import subprocess
from collections import defaultdict

from .harness import PROGRAM, Harness
from .results import BenchError, Figures

PLACES = ("Servers, user", "Servers, kernel", "Client, user", "Client, kernel")


def profile(harness: Harness, benchmark: str) -> Figures:
    """Each of `PLACES` as a percentage of the samples in the servers and the client together."""
    data = harness.scratch / "perf.data"
    record = ["perf", "record", "--quiet", "--no-buildid", "--event=cpu-clock", "--freq=999", f"--output={data}", "--"]
    harness.measure(benchmark, wrapper=record)
    report = ["perf", "report", "--quiet", f"--input={data}", "--sort=comm,dso", "--field-separator=;"]
    shares: Figures = defaultdict(float)
    for line in subprocess.run(report, capture_output=True, text=True, check=False).stdout.splitlines():
        match [word.strip() for word in line.split(";")]:
            case [percent, command, module] if command != PROGRAM.name:
                side = "Servers" if "-server" in command else "Client"
                shares[side + (", kernel" if "kernel" in module else ", user")] += float(percent.rstrip("%"))
    total = sum(shares.values())
    if total == 0:
        raise BenchError("perf took no samples")
    return {place: 100 * shares[place] / total for place in PLACES}
