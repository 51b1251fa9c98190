"""The command line."""

import argparse
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import chart, report, schedule, tables
from .harness import ROOT, Harness, list_benchmarks
from .results import BenchError, Results, contender_of, workload_of


def positive(text: str) -> float:
    if not 0 < float(text) <= 600:
        raise argparse.ArgumentTypeError("it must be above 0, and at most 600")
    return float(text)


def names(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", usage=argparse.SUPPRESS)
    add = parser.add_argument
    add("--workloads", type=names, metavar="A,B", help="only these workloads")
    add("--contenders", type=names, metavar="A,B", help="only these contenders")
    add("--no-peers", action="store_true", help="only this library, its first release, the floor and the mutex")
    add("--list", action="store_true", help="print each workload/contender, and stop")
    add("--rounds", type=int, metavar="N", help="slices of each contender (default: from 6 to 40, by the workload)")
    add("--slice-seconds", type=positive, metavar="S", help="what is measured of a slice (default: 0.16)")
    add("--tail-seconds", type=positive, metavar="S", help="the length of an open loop (default: 5)")
    add("--hold-seconds", type=positive, metavar="S", help="how long leases are held (default: 60)")
    add("--json", type=Path, default=ROOT / "build/bench.json", metavar="FILE", help="default: build/bench.json")
    add("--load", type=Path, metavar="FILE", help="report the JSON of an earlier run, and measure nothing")
    add("--publish", action="store_true", help="rewrite the figures of docs/performance.md, and its chart")
    options = parser.parse_args()
    if options.json.suffix == ".svg":
        parser.error("the chart takes the name of --json with .svg, so end that with .json")
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.publish and (options.workloads or options.contenders or options.no_peers):
        parser.error("--publish rewrites every figure, so it takes no option that leaves some out")
    return options


def select(benchmarks: list[str], workloads: list[str] | None, contenders: list[str] | None) -> list[str]:
    def matching(wanted: list[str] | None, part_of: Callable[[str], str]) -> set[str]:
        known = list(dict.fromkeys(map(part_of, benchmarks)))
        for name in wanted or []:
            if name not in known:
                raise BenchError(f"there is no {name!r}: choose from {', '.join(known)}")
        return {benchmark for benchmark in benchmarks if not wanted or part_of(benchmark) in wanted}

    chosen = matching(workloads, workload_of) & matching(contenders, contender_of)
    if not chosen:
        raise BenchError("none of those contenders runs those workloads: see --list")
    return [benchmark for benchmark in benchmarks if benchmark in chosen]


def measure(options: argparse.Namespace, benchmarks: list[str]) -> Results:
    options.json.touch()  # A bad path fails now, not after minutes of work.
    settings = {name: getattr(options, name) for name in ("rounds", "slice_seconds", "tail_seconds", "hold_seconds")}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items() if value is not None]
    # /var/tmp is on a disk even where /tmp is in memory, which would make fsync free.
    with tempfile.TemporaryDirectory(prefix="redlock-bench-", dir="/var/tmp", ignore_cleanup_errors=True) as scratch:
        Path(scratch).chmod(0o711)  # PostgreSQL may run as another user.
        results = schedule.run(Harness(Path(scratch), flags), benchmarks)
    report.save(results, options.json)
    options.json.with_suffix(".svg").write_text(chart.draw(results))
    print(f"Wrote {options.json}, and the chart beside it.", file=sys.stderr)
    return results


def main() -> None:
    options = parse()
    known = [name for name in list_benchmarks() if not (options.no_peers and schedule.is_peer(contender_of(name)))]
    benchmarks = select(known, options.workloads, options.contenders)
    if options.list:
        print("\n".join(benchmarks))
        return
    results = report.load(options.load) if options.load else measure(options, benchmarks)
    print("\n\n".join(section for section in tables.sections(results).values() if section))
    if options.publish:
        report.publish(results, ROOT / "docs")
    if results.errors:
        raise BenchError("some runs failed:\n" + "\n".join(results.errors))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except (BenchError, OSError) as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
