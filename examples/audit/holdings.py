#!/usr/bin/env python3
"""Rebuilds who held what, and when, from the trails of example_audit. Times are in UTC, by each holder's own clock."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from types import NoneType
from typing import Any

FIELDS: dict[str, tuple[type, ...]] = {
    "time_us": (int,),
    "duration_us": (int,),
    "event": (str,),
    "host": (str,),
    "pid": (int,),
    "kind": (str, NoneType),
    "names": (list,),
    "permits": (list,),
    "token": (str,),
    "previous_token": (str,),
    "fence": (int, NoneType),
    "context": (str, list),
    "loss": (str, NoneType),
    "error": (str, NoneType),
}
STARTS = ("acquired", "detached")
ENDS = ("released", "lost")
OTHERS = ("acquire_failed", "renewal_failed", "node_changed", "disagreement")
HEADINGS = ("FROM", "UNTIL", "HOLDER", "TOKEN", "KIND", "FENCE", "NAMES", "CONTEXT", "END")


class BadTrail(Exception):
    """A file is no trail, or a damaged one."""


@dataclass(frozen=True)
class Event:
    time: datetime
    lasts_until: datetime  # For a handle, the end of its validity.
    what: str
    holder: str
    kind: str
    names: str
    token: str
    previous_token: str
    fence: int | None
    context: str
    cause: str | None  # Of a loss, or of a failed release.


@dataclass
class Holding:
    """The time of one token. It has no start or no end if the trails do not tell of one."""

    first: Event
    start: datetime | None = None
    end: datetime | None = None
    outcome: str = ""


def quoted(value: Any) -> str:
    """The trail has bytes that are not UTF-8 as an array of numbers."""
    if not isinstance(value, str | list):
        raise ValueError("a name is neither a string nor an array of bytes")
    return repr(value if isinstance(value, str) else bytes(value))


def parse(record: Any) -> Event:
    for name, types in FIELDS.items():
        if not isinstance(record, dict) or name not in record or type(record[name]) not in types:
            raise ValueError(f"{name!r} is missing, or has the wrong type")
    if record["event"] not in STARTS + ENDS + OTHERS:
        raise ValueError(f"{record['event']!r} is no known event")
    time = datetime(1970, 1, 1) + timedelta(microseconds=record["time_us"])
    return Event(
        time=time,
        lasts_until=time + timedelta(microseconds=record["duration_us"]),
        what=record["event"],
        holder="detached" if record["event"] == "detached" else f"{record['host']}:{record['pid']}",
        kind=" ".join(map(str, [record["kind"], *record["permits"]])),
        names=" ".join(map(quoted, record["names"])),
        token=record["token"],
        previous_token=record["previous_token"],
        fence=record["fence"],
        context=quoted(record["context"]),
        cause=record["loss"] or record["error"],
    )


def read(path: Path) -> Iterator[Event]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise BadTrail(f"cannot read {path}: {error}. Name a trail that example_audit wrote, in UTF-8.") from error
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield parse(json.loads(line))
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            # Only a line that lacks its newline can have been cut by the writer's death.
            if isinstance(error, json.JSONDecodeError) and number == len(lines) and line.startswith("{"):
                warn(f"{path}, line {number}: this last line is cut short, and is left out")
                return
            cause = f"it is not JSON, at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise BadTrail(f"{path}, line {number}: {cause}. Restore that line, or remove it from a copy.") from error


def rebuild(events: Iterable[Event]) -> list[Holding]:
    """In order of their start. Tokens link the events, so the trails may come in any order."""
    holdings: dict[str, Holding] = {}
    for event in sorted(events, key=lambda event: (event.time, event.what not in STARTS)):
        if event.what in OTHERS:
            continue
        holding = holdings.setdefault(event.token, Holding(event))
        if event.what in STARTS and holding.start is None:
            holding.first, holding.start = event, event.time
        if event.what == "detached":
            # Each renewal of the handle is such an event too.
            holding.end = max(holding.end or event.time, event.lasts_until)
            holding.outcome = "not adopted: valid until then"
        elif event.what in ENDS and holding.end is None:
            holding.end, holding.outcome = event.time, event.what + (f" ({event.cause})" if event.cause else "")

    for successor in holdings.values():
        if holding_before := holdings.get(successor.first.previous_token):
            if holding_before.first.what == "detached" or holding_before.end is None:
                holding_before.end = successor.start
            holding_before.outcome = f"handed over to {short(successor.first.token)}"
    return list(holdings.values())


def short(token: str) -> str:
    return token[:12]


def row(holding: Holding) -> list[str]:
    first = holding.first
    times = [time.isoformat(timespec="microseconds") + "Z" if time else "?" for time in (holding.start, holding.end)]
    fence = "-" if first.fence is None else str(first.fence)
    lease = [first.holder, short(first.token), first.kind, fence, first.names, first.context]
    return [printable(cell) for cell in (*times, *lease, holding.outcome or "no end: crashed, or still held")]


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trails", metavar="TRAIL", nargs="+", type=Path, help="one for each process")
    trails = parser.parse_args().trails
    try:
        rows = [list(HEADINGS), *map(row, rebuild(event for trail in trails for event in read(trail)))]
    except BadTrail as error:
        warn(f"error: {error}")
        return 1
    # One long name must not widen every row.
    widths = [min(max(map(len, column)), 40) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())
    return 0


if __name__ == "__main__":
    sys.exit(main())
