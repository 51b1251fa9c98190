"""Results as Markdown tables, aligned so that they also read well in a terminal."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from .estimate import Estimate, estimate
from .results import Results, contender_of, workload_of
from .targets import CLIENT_CPU, HAND_OVER, HAND_OVERS, P50, RATE, Target, judge


@dataclass(frozen=True)
class Column:
    title: str
    figure: str
    margin: bool = False
    scale: float = 1


CYCLES = Column("Cycles/s", RATE, margin=True)
MEDIAN = Column("p50 µs", P50, margin=True)
WAIT = Column("Wait p50 ms", P50, scale=1e-3)
CPU = (Column("Client µs", CLIENT_CPU), Column("Servers µs", "server_cpu_us"))
CONTENTION = (
    Column("Grants/s", RATE, margin=True),
    Column("Owner changes/s", "owner_changes_per_s", margin=True),
    WAIT,
)
HANDING_OVER = (
    Column("Hand-over, round trips", HAND_OVER, margin=True),
    Column("Round trip ms", "round_trip_us", scale=1e-3),
    WAIT,
)
TAIL = (
    Column("Calls/s", "calls_per_s"),
    Column("p50 ms", P50, scale=1e-3),
    Column("p99 ms", "p99_us", scale=1e-3),
    Column("p99.9 ms", "p999_us", scale=1e-3),
    Column("Worst ms", "worst_us", scale=1e-3),
)
OPEN_LOOPS = {"tail50": "50%", "tail90": "90%", "fault50": "50%", "fault90": "90%"}
FOOTPRINT = (
    Column("Seconds", "seconds"),
    Column("Lost", "failures"),
    Column("Bytes each", "bytes_per_lease"),
    Column("Renewals/s", "renewals_per_s"),
    Column("Client µs each", "client_us_per_renewal"),
    Column("Node µs each", "node_us_per_renewal"),
    Column("Client, % of a core", "client_core_percent"),
    Column("Servers, % of a core", "server_core_percent"),
)
OPERATIONS = (
    Column("Acquire µs", "acquire_us"),
    Column("Renew µs", "renew_us"),
    Column("Release µs", "release_us"),
    Column("Ceiling, cycles/s", "ceiling_per_s", margin=True),
)

# One row for each contender that a buyer would compare, and one column for each workload's main figure.
SUMMARY_ROWS = (
    *("ours", "ours-classic", "ours-fenced", "ours-fsync", "first", "floor"),
    *("rslock", "rslock-eager", "redis-plus-plus", "pottery", "zookeeper", "etcd", "postgres"),
)
SUMMARY_COLUMNS = (
    ("single", Column("One caller, p50 µs", P50, margin=True)),
    ("threads", Column("64 threads, cycles/s", RATE, margin=True)),
    ("async", Column("1,024 async, cycles/s", RATE, margin=True)),
    ("hot", Column("One name, owner changes/s", "owner_changes_per_s", margin=True)),
)


def number(value: float) -> str:
    """Only the latency of a call that failed is infinite."""
    if math.isinf(value):
        return "failed"
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    if len(rows) == 1:
        return ""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if n < text_columns else ":") for n, width in enumerate(widths)]

    def line(row: Sequence[str]) -> str:
        cells = (text.ljust(widths[n]) if n < text_columns else text.rjust(widths[n]) for n, text in enumerate(row))
        return "| " + " | ".join(cells) + " |"

    return "\n".join(map(line, [rows[0], rule, *rows[1:]]))


def with_margin(reached: Estimate) -> str:
    return number(reached.median) + ("" if reached.margin is None else f" ±{reached.margin:.0%}")


def cell(results: Results, benchmark: str, column: Column) -> str:
    reached = estimate([value * column.scale for value in results.values(benchmark, column.figure)])
    if reached is None:
        return ""
    return with_margin(reached) if column.margin else number(reached.median)


def figures(results: Results, workloads: Sequence[str], columns: Sequence[Column], compared: bool = False) -> str:
    """With `compared`, the ratio of ours to each row is added for the first column."""
    rows = [["Benchmark", *(column.title for column in columns), *(["Ours / this"] if compared else [])]]
    for benchmark in results.of_workloads(*workloads):
        rows.append([benchmark, *(cell(results, benchmark, column) for column in columns)])
        if compared:
            ours = f"{workload_of(benchmark)}/ours"
            ratio = results.ratio(ours, benchmark, columns[0].figure)
            rows[-1].append(with_margin(ratio) if ratio and benchmark != ours else "")
    return table(rows)


def fault_in(benchmark: str) -> str:
    if not workload_of(benchmark).startswith("fault"):
        return "none"
    return "leader killed" if contender_of(benchmark) in ("zookeeper", "etcd") else "node frozen"


def tail(results: Results) -> str:
    rows = [["Fault", "Load", "Contender", *(column.title for column in TAIL), "Failed calls"]]
    for benchmark in results.of_workloads(*OPEN_LOOPS):
        (run,) = results.samples[benchmark]
        failed = f"{run['failed_calls']:,.0f} of {run['calls']:,.0f}" + (", hangs" if run["hung"] else "")
        case = [fault_in(benchmark), OPEN_LOOPS[workload_of(benchmark)], contender_of(benchmark)]
        rows.append([*case, *(cell(results, benchmark, column) for column in TAIL), failed])
    return table(rows, text_columns=3)


def summary(results: Results) -> str:
    rows = [["Contender", *(column.title for _, column in SUMMARY_COLUMNS)]]
    for contender in SUMMARY_ROWS:
        cells = [cell(results, f"{workload}/{contender}", column) for workload, column in SUMMARY_COLUMNS]
        if any(cells):
            rows.append([contender, *cells])
    return table(rows)


def target_row(target: Target) -> list[str]:
    reached, interval = "", ""
    if target.reached:
        reached = number(target.reached.median) + target.unit + (f" ({target.case})" if target.case else "")
        interval = " to ".join(map(number, target.reached.interval or ()))
    return [target.work, f"{target.relation} {number(target.limit)}{target.unit}", reached, interval, target.verdict]


def method(results: Results) -> str:
    sentences = [results.method]
    if rounds := {workload_of(name): len(samples) for name, samples in results.samples.items() if len(samples) > 1}:
        sentences.append(f"Rounds: {', '.join(f'{count} of `{workload}`' for workload, count in rounds.items())}.")
    paused = estimate([share for name in results.samples for share in results.values(name, "paused_core_percent")])
    if paused and paused.median:
        sentences.append(f"In the median slice, the paused contenders took {paused.median:.1f}% of a core.")
    if results.skipped:
        sentences.append(f"Skipped, since they are not installed: {', '.join(results.skipped)}.")
    for benchmark in results.samples:
        if failures := sum(results.values(benchmark, "failures")):
            sentences.append(f"{benchmark} had {failures:,.0f} failed calls.")
    if results.errors:
        sentences.append(f"Runs that failed: {', '.join(error.partition(':')[0] for error in results.errors)}.")
    return textwrap.fill(" ".join(sentences), 120, break_on_hyphens=False)


def sections(results: Results) -> dict[str, str]:
    """The whole report. docs/performance.md picks some sections by these names."""
    targets = [target_row(target) for target in judge(results)]
    return {
        "method": method(results),
        "latency": figures(results, ("single",), (MEDIAN, CYCLES, *CPU), compared=True),
        "throughput": figures(results, ("async", "threads"), (CYCLES, MEDIAN, *CPU), compared=True),
        "contention": figures(results, ("hot",), (*CONTENTION, *CPU), compared=True),
        "handover": figures(results, list(HAND_OVERS), HANDING_OVER),
        "footprint": figures(results, ("idle", "held"), FOOTPRINT),
        "operations": figures(results, ("alone", "batched"), OPERATIONS),
        "tail": tail(results),
        "summary": summary(results),
        "targets": table([["Work", "Target", "Reached", "95% interval", "Verdict"], *targets], text_columns=5),
    }
