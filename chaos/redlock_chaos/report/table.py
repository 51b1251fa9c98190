"""The table of results, for the terminal and the report. All results of a run have the same figures."""

from collections.abc import Sequence

from ..suite import Result


def headings(result: Result) -> list[str]:
    return ["scenario", *result.figures, "result"]


def row(result: Result) -> list[str]:
    return [result.scenario.name, *result.figures.values(), result.verdict]


def as_text(results: Sequence[Result]) -> str:
    rows = [headings(results[0]), *map(row, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), verdict])
        for name, *figures, verdict in rows
    )
