"""Draws a scenario as SVG. Marks that share a pixel are merged, so a long run makes no larger a picture."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape
from itertools import cycle

from ..common import NODES
from ..ledger.history import TRANSFER_KINDS
from ..suite import Result
from ..text import shown

CLIENT_COLOURS = ("#2f6fd0", "#18a07a", "#8a56c9", "#a8742a", "#0e8fa8", "#7a8f1f", "#c2619a", "#6b7686")
COLOURS = {
    "two holders": "#e01b1b",
    "stale write refused": "#e0409a",
    "told of loss": "#111111",
    "burst": "#e3c8a8",
    "slow": "#c9dd9a",
    "cut": "#f08a4b",
    "guarded": "#f3cf4e",
    "stalled": "#c3c9d1",
    "stopping": "#e8b400",
    "frozen": "#7fcbea",
    "down": "#4a5361",
    "clock stepped": "#b03fc4",
    "flushed": "#8c1d40",
    "promoted": "#0b6b75",
    "cut over": "#5c7a1e",
    "rolled back": "#27348b",
}
LEFT, WIDTH = 130, 950
MAX_LOCKS, MAX_LABEL = 16, 18
LANE, GAP = 24, 4
LATENCY_HEIGHT = 90
LATENCY_DECADES = ("0.1 ms", "1 ms", "10 ms", "100 ms", "1 s", "10 s")

Lane = tuple[int, int]  # Its top and its height.


class Canvas:
    def __init__(self, start: float, end: float, clients: Sequence[str]) -> None:
        self.clients = clients
        self.colours = dict(zip(clients, cycle(CLIENT_COLOURS))) | COLOURS  # The later ones are drawn on top.
        self.start, self.end = start, max(end, start + 0.001)
        self.height = 0
        self.labels: set[str] = set()
        self._parts: list[str] = []
        self._bars: dict[tuple[str, int, int], set[int]] = defaultdict(set)

    def x(self, moment: float) -> int:
        share = (min(max(moment, self.start), self.end) - self.start) / (self.end - self.start)
        return LEFT + round(share * WIDTH)

    def text(self, x: float, y: float, words: str, anchor: str = "end") -> None:
        """A long text loses its middle, and shows whole under the pointer."""
        words, half = shown(words), MAX_LABEL // 2
        body = escape(words)
        if len(words) > MAX_LABEL:
            body = f"<title>{body}</title>{escape(words[:half])}…{escape(words[1 - half :])}"
        self._parts.append(f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{body}</text>')

    def lane(self, name: str, height: int) -> Lane:
        """Adds one below the others."""
        top = self.height
        self._parts.append(f'<rect x="{LEFT}" y="{top}" width="{WIDTH + 1}" height="{height}" fill="#f1f3f6"/>')
        self.text(LEFT - 8, top + (height / 2), name)
        self.height += height + GAP
        return top, height

    def lane_height(self, least: int) -> int:
        """So that each client gets a stripe of the same whole number of pixels."""
        return len(self.clients) * math.ceil(least / len(self.clients))

    def bar(self, lane: Lane, label: str, start: float, end: float, client: str | None = None) -> None:
        """With a client, it takes only that client's stripe of the lane."""
        top, height = lane
        if client:
            height //= len(self.clients)
            top += self.clients.index(client) * height
        if end >= self.start and start <= self.end:
            self.pixels(label, top, height, range(self.x(start), self.x(end) + 1))

    def pixels(self, label: str, top: int, height: int, columns: range) -> None:
        self.labels.add(label)
        self._bars[label, top, height].update(columns)

    def svg(self) -> str:
        paths = []
        order = list(self.colours)
        for (label, top, height), columns in sorted(self._bars.items(), key=lambda bar: order.index(bar[0][0])):
            starts = sorted(x for x in columns if x - 1 not in columns)
            ends = sorted(x + 1 for x in columns if x + 1 not in columns)
            shape = "".join(f"M{a} {top}H{b}v{height}H{a}z" for a, b in zip(starts, ends, strict=True))
            paths.append(f'<path fill="{self.colours[label]}" d="{shape}"><title>{label}</title></path>')
        box = f"0 0 {LEFT + WIDTH + 20} {self.height}"
        return f'<svg role="img" aria-label="timeline" viewBox="{box}">{"".join(self._parts + paths)}</svg>'


def timeline(result: Result) -> tuple[str, dict[str, str]]:
    """The picture, and the colours in it by their labels."""
    canvas = Canvas(result.start, result.end, result.clients)
    _draw_locks(canvas, result)
    _draw_faults(canvas, result)
    if any(lease.asked < math.inf for lease in result.leases):
        _draw_latency(canvas, result)
    _draw_axis(canvas)
    return canvas.svg(), {label: colour for label, colour in canvas.colours.items() if label in canvas.labels}


def _draw_locks(canvas: Canvas, result: Result) -> None:
    """Those that had two holders, and then the busiest."""
    counts = Counter(name for lease in result.leases for name in lease.names)
    broken = {name for first, second in result.overlaps for name in first.names if name in second.names}
    chosen = sorted(counts, key=lambda name: (name not in broken, -counts[name]))[:MAX_LOCKS]
    lanes = {name: canvas.lane(name, canvas.lane_height(LANE)) for name in sorted(chosen)}
    mark = (canvas.end - canvas.start) * 2 / WIDTH
    for lease in result.leases:
        for lane in [lanes[name] for name in lease.names if name in lanes]:
            canvas.bar(lane, lease.worker, lease.granted, lease.end, lease.worker)
            if lease.lost < lease.released:
                canvas.bar(lane, "told of loss", lease.lost, lease.lost + mark, lease.worker)
            if lease.outcome == "stale":
                canvas.bar(lane, "stale write refused", lease.released, lease.released + mark)
    for first, second in result.overlaps:
        for name in lanes.keys() & set(first.names) & set(second.names):
            canvas.bar(lanes[name], "two holders", second.granted, min(first.end, second.end))
    canvas.height += 2 * GAP


def _draw_faults(canvas: Canvas, result: Result) -> None:
    """A client's lane also shows when it held any lock."""
    lanes = {client: canvas.lane(client, LANE * 2 // 3) for client in result.clients}
    canvas.height += 2 * GAP
    lanes |= {node: canvas.lane(node, canvas.lane_height(LANE // 2)) for node in NODES}
    for lease in result.leases:
        canvas.bar(lanes[lease.worker], lease.worker, lease.granted, lease.end)
    for span in result.spans:
        if span.state in COLOURS:
            canvas.bar(lanes[span.subject], span.state, span.start, span.end, span.client)
    canvas.height += 2 * GAP


def _draw_latency(canvas: Canvas, result: Result) -> None:
    """The time that each of the ledger's transfers waited for its lease, on a logarithmic scale."""
    bottom = sum(canvas.lane("", LATENCY_HEIGHT))
    decade = LATENCY_HEIGHT / (len(LATENCY_DECADES) - 1)
    for number, label in list(enumerate(LATENCY_DECADES))[1:-1]:
        canvas.text(LEFT - 8, bottom - (number * decade), label)
    canvas.text(LEFT + 4, bottom - LATENCY_HEIGHT + 8, "time to acquire", "start")
    for lease in result.leases:
        if lease.kind in TRANSFER_KINDS and canvas.start <= lease.granted <= canvas.end:
            seconds = min(max(lease.granted - lease.asked, 1e-4), 10)
            x = canvas.x(lease.granted)
            canvas.pixels(lease.worker, round(bottom - 2 - (math.log10(seconds / 1e-4) * decade)), 2, range(x, x + 2))


def _draw_axis(canvas: Canvas) -> None:
    length = canvas.end - canvas.start
    step = next(step for power in range(-1, 9) for digit in (1, 2, 5) if length / (step := digit * 10.0**power) <= 12)
    for tick in range(int(length / step) + 1):
        canvas.text(canvas.x(canvas.start + (tick * step)), canvas.height + 6, f"{tick * step:g} s", "middle")
    canvas.height += 16
