"""Draws a scenario as SVG. Marks that share a pixel are merged, so a long run makes no larger a picture."""

import math
from collections import defaultdict
from html import escape

from .checker import Findings
from .common import NODES, WORKERS
from .history import TRANSFER_KINDS
from .runner import Result

COLOURS = {
    "worker1": "#2f6fd0",
    "worker2": "#18a07a",
    "worker3": "#8a56c9",
    "worker4": "#a8742a",
    "two holders": "#e01b1b",
    "stale write refused": "#e0409a",
    "told of loss": "#111111",
    "burst": "#e3c8a8",
    "slow": "#c9dd9a",
    "cut": "#f08a4b",
    "guarded": "#f3cf4e",
    "stalled": "#c3c9d1",
    "frozen": "#7fcbea",
    "down": "#4a5361",
    "clock stepped": "#b03fc4",
    "flushed": "#8c1d40",
    "promoted": "#0b6b75",
    "cut over": "#5c7a1e",
    "rolled back": "#27348b",
}
LEFT, WIDTH = 90, 990
LANE, GAP = 24, 4
LATENCY_HEIGHT = 90
LATENCY_DECADES = ("0.1 ms", "1 ms", "10 ms", "100 ms", "1 s", "10 s")


class Canvas:
    def __init__(self, start: float, end: float) -> None:
        self.start, self.end = start, max(end, start + 0.001)
        self.height = 0
        self.labels: set[str] = set()
        self._parts: list[str] = []
        self._lanes: dict[str, tuple[int, int]] = {}
        self._bars: dict[tuple[str, int, int], set[int]] = defaultdict(set)

    def x(self, moment: float) -> int:
        share = (min(max(moment, self.start), self.end) - self.start) / (self.end - self.start)
        return LEFT + round(share * WIDTH)

    def text(self, x: float, y: float, words: str, anchor: str = "end") -> None:
        self._parts.append(f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>')

    def lane(self, name: str, height: int) -> int:
        """Adds one below the others, and returns its top."""
        top = self.height
        self._lanes[name] = (top, height)
        self._parts.append(f'<rect x="{LEFT}" y="{top}" width="{WIDTH + 1}" height="{height}" fill="#f1f3f6"/>')
        self.text(LEFT - 8, top + (height / 2), name)
        self.height += height + GAP
        return top

    def bar(self, lane: str, label: str, start: float, end: float, worker: str | None = None) -> None:
        """With a worker, it takes only that worker's stripe of the lane."""
        top, height = self._lanes[lane]
        if worker:
            height //= len(WORKERS)
            top += WORKERS.index(worker) * height
        if end >= self.start and start <= self.end:
            self.pixels(label, top, height, range(self.x(start), self.x(end) + 1))

    def pixels(self, label: str, top: int, height: int, columns: range) -> None:
        self.labels.add(label)
        self._bars[label, top, height].update(columns)

    def svg(self) -> str:
        paths = []
        for (label, top, height), columns in sorted(self._bars.items(), key=lambda bar: list(COLOURS).index(bar[0][0])):
            starts = sorted(x for x in columns if x - 1 not in columns)
            ends = sorted(x + 1 for x in columns if x + 1 not in columns)
            shape = "".join(f"M{a} {top}H{b}v{height}H{a}z" for a, b in zip(starts, ends, strict=True))
            paths.append(f'<path fill="{COLOURS[label]}" d="{shape}"><title>{label}</title></path>')
        box = f"0 0 {LEFT + WIDTH + 20} {self.height}"
        return f'<svg role="img" aria-label="timeline" viewBox="{box}">{"".join(self._parts + paths)}</svg>'


def timeline(result: Result, findings: Findings) -> tuple[str, set[str]]:
    """The picture, and the labels of the colours in it."""
    canvas = Canvas(result.start, result.end)
    _draw_locks(canvas, result, findings)
    _draw_faults(canvas, result)
    _draw_latency(canvas, result)
    _draw_axis(canvas)
    return canvas.svg(), canvas.labels


def _draw_locks(canvas: Canvas, result: Result, findings: Findings) -> None:
    leases = result.history.leases
    for name in sorted({name for lease in leases for name in lease.names}):
        canvas.lane(name, LANE)
    mark = (canvas.end - canvas.start) * 2 / WIDTH
    for lease in leases:
        for name in lease.names:
            canvas.bar(name, lease.worker, lease.granted, lease.end, lease.worker)
            if lease.lost < lease.released:
                canvas.bar(name, "told of loss", lease.lost, lease.lost + mark, lease.worker)
            if lease.outcome == "stale":
                canvas.bar(name, "stale write refused", lease.released, lease.released + mark)
    for first, second in findings.overlaps:
        for name in set(first.names) & set(second.names):
            canvas.bar(name, "two holders", second.granted, min(first.end, second.end))
    canvas.height += 2 * GAP


def _draw_faults(canvas: Canvas, result: Result) -> None:
    history = result.history
    for service in (*NODES, *WORKERS):
        canvas.lane(service, LANE // 2)
    guarded = [span for view in history.views.values() for span in view if span.state == "guarded"]
    for span in (*history.faults, *guarded):
        if span.state in COLOURS:
            canvas.bar(span.subject, span.state, span.start, span.end, span.client)
    canvas.height += 2 * GAP


def _draw_latency(canvas: Canvas, result: Result) -> None:
    """The time that each transfer waited for its lease, on a logarithmic scale."""
    bottom = canvas.lane("", LATENCY_HEIGHT) + LATENCY_HEIGHT
    decade = LATENCY_HEIGHT / (len(LATENCY_DECADES) - 1)
    for number, label in list(enumerate(LATENCY_DECADES))[1:-1]:
        canvas.text(LEFT - 8, bottom - (number * decade), label)
    canvas.text(LEFT + 4, bottom - LATENCY_HEIGHT + 8, "time to acquire", "start")
    for lease in result.history.leases:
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
