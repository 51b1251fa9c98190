"""Results as Markdown tables, aligned so that they also read well in a terminal."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from .comparison import compare
from .profile import PLACES
from .results import Results, workload_of
from .targets import ALLOCATIONS, P50, P99, RATE, Target, judge, quotient


@dataclass(frozen=True)
class Column:
    title: str
    figure: str
    spread: bool = False
    scale: float = 1


CYCLES = Column("Cycles/s", RATE, spread=True)
ACQUIRE = (Column("Mean µs", "mean_us"), Column("p50 µs", P50, spread=True), Column("p99 µs", P99))
CPU = (
    Column("Client µs", "client_cpu_us"),
    Column("of it user", "client_user_us"),
    Column("Servers µs", "server_cpu_us"),
)
CONTENTION = (
    Column("Grants/s", RATE, spread=True),
    Column("Owner changes/s", "owner_changes_per_s", spread=True),
    Column("Out of turn, %", "out_of_turn_percent"),
    Column("Mean ms", "mean_us", scale=1e-3),
    Column("p99 ms", P99, scale=1e-3),
    Column("Commands", "commands_per_grant"),
    *CPU[::2],
)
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
    Column("Ceiling, cycles/s", "ceiling_per_s", spread=True),
)

# One row for each contender that a buyer would compare, and one column for each workload's main figure.
SUMMARY_ROWS = (
    *("ours", "ours-classic", "ours-fenced", "ours-fsync", "first", "floor"),
    *("rslock", "rslock-eager", "redis-plus-plus", "pottery", "zookeeper", "etcd", "postgres"),
)
SUMMARY_COLUMNS = (
    ("single", Column("One caller, p50 µs", P50, spread=True)),
    ("threads", Column("64 threads, cycles/s", RATE, spread=True)),
    ("async", Column("1,024 async, cycles/s", RATE, spread=True)),
    ("hot", Column("One name, owner changes/s", "owner_changes_per_s", spread=True)),
)


def number(value: float | None) -> str:
    if value is None:
        return ""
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


def cell(results: Results, benchmark: str, column: Column) -> str:
    median, spread = results.median(benchmark, column.figure), results.spread(benchmark, column.figure)
    if median is None:
        return ""
    return number(median * column.scale) + (f" ±{spread:.0%}" if column.spread and spread is not None else "")


def figures(results: Results, workloads: Sequence[str], columns: Sequence[Column], compared: Column | None) -> str:
    rows = [["Benchmark", *(column.title for column in columns)]]
    for benchmark in results.of_workloads(*workloads):
        rows.append([benchmark, *(cell(results, benchmark, column) for column in columns)])
    if compared:
        rows[0].append(f"{compared.title.removesuffix(' µs')} / ours")
        for row in rows[1:]:
            workload = "single" if workload_of(row[0]) in ("dead", "frozen") else workload_of(row[0])
            ours = results.median(f"{workload}/ours", compared.figure)
            row.append(number(quotient(results.median(row[0], compared.figure), ours)))
    return table(rows)


def summary(results: Results) -> str:
    rows = [["Contender", *(column.title for _, column in SUMMARY_COLUMNS)]]
    for contender in SUMMARY_ROWS:
        cells = [cell(results, f"{workload}/{contender}", column) for workload, column in SUMMARY_COLUMNS]
        if any(cells):
            rows.append([contender, *cells])
    return table(rows)


def target_row(target: Target) -> list[str]:
    reached = "" if target.reached is None else number(target.reached) + target.unit
    limit = f"{target.relation} {number(target.limit)}{target.unit}"
    return [
        target.work,
        target.measure,
        limit,
        reached + (f" ({target.rival})" if target.rival else ""),
        target.verdict,
    ]


def against_first(results: Results) -> str:
    rows = [["Benchmark", "Measure", "Verdict", "First release", "Ours", "Ours / first"]]
    for pair in compare(results):
        column = Column(pair.measure.title, pair.measure.figure, spread=True)
        ratio = quotient(results.median(pair.ours, column.figure), results.median(pair.first, column.figure))
        cells = (cell(results, benchmark, column) for benchmark in (pair.first, pair.ours))
        rows.append([pair.ours, column.title, pair.verdict, *cells, number(ratio)])
    return table(rows, text_columns=3)


def method(results: Results) -> str:
    sentences = [results.method]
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
    profiles = [[name, *(f"{shares[place]:.1f}%" for place in PLACES)] for name, shares in results.profiles.items()]
    targets = [target_row(target) for target in judge(results)]
    return {
        "method": method(results),
        "latency": figures(results, ("single", "dead", "frozen", "delay"), (CYCLES, *ACQUIRE, *CPU[::2]), ACQUIRE[1]),
        "throughput": figures(results, ("async", "threads"), (CYCLES, *ACQUIRE, *CPU), CYCLES),
        "contention": figures(results, ("hot", "local", "crowd"), CONTENTION, CONTENTION[1]),
        "allocations": figures(results, ("allocations",), (Column("Allocations", ALLOCATIONS, spread=True),), None),
        "footprint": figures(results, ("idle", "held100k", "held1m"), FOOTPRINT, None),
        "operations": figures(results, ("alone", "batched"), OPERATIONS, None),
        "profile": table([["Benchmark", *PLACES], *profiles]),
        "first": against_first(results),
        "summary": summary(results),
        "targets": table([["Work", "Measure", "Target", "Reached", "Verdict"], *targets], text_columns=5),
    }
