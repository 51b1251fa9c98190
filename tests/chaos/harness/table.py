"""The table of results, for the terminal and the report."""

from collections.abc import Sequence

from .runner import Result

HEADINGS = (
    "scenario",
    "grants",
    "overlaps",
    "fence inversions",
    "stale writes refused",
    "lost updates",
    "longest outage",
    "p99",
    "result",
)


def row(result: Result) -> list[str]:
    found = result.findings
    counts = (
        found.grants.total(),
        len(found.overlaps),
        len(found.inversions),
        found.stale_writes,
        len(found.lost_updates),
    )
    times = (f"{found.longest_outage:.2f} s", f"{found.p99 * 1000:.0f} ms")
    return [result.scenario.name, *map(str, counts), *times, result.verdict]


def as_text(results: Sequence[Result]) -> str:
    rows = [HEADINGS, *map(row, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), verdict])
        for name, *figures, verdict in rows
    )
