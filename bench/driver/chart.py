"""The chart in docs/performance.md: three panels of bars, each on a linear scale from zero."""

from collections.abc import Iterator

from .results import Results
from .tables import number
from .targets import P50, RATE

LABELS = {
    "floor": "floor (no library)",
    "ours": "redlock",
    "rslock": "rslock",
    "redis-plus-plus": "redis-plus-plus",
    "pottery": "Pottery",
    "ours-fsync": "redlock, fsync always",
    "zookeeper": "ZooKeeper, 3 servers",
    "etcd": "etcd, 3 members",
    "postgres": "PostgreSQL, 1 server",
}
PANELS = (
    ("single", P50, "One caller", "acquire p50 in µs, lower is better"),
    ("threads", RATE, "64 callers, distinct names", "cycles per second"),
    ("hot", "owner_changes_per_s", "16 callers, one name", "owner changes per second"),
)
LABEL_WIDTH, PANEL_WIDTH, BAR_WIDTH, TOP, ROW = 170, 240, 165, 62, 25


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{content}</text>'


def best(results: Results, workload: str, contender: str, figure: str) -> float | None:
    """A peer that runs with two retry delays is shown with the better."""
    settings = (results.figure(f"{workload}/{contender}{setting}", figure) for setting in ("", "-eager"))
    return max((reached.median for reached in settings if reached), default=None)


def panel(results: Results, left: int, workload: str, figure: str, title: str, unit: str) -> Iterator[str]:
    yield text(left, 26, title, 'font-weight="bold"')
    yield text(left, 44, unit, 'fill="#59636e" font-size="12"')
    values = {contender: best(results, workload, contender, figure) for contender in LABELS}
    longest = max((value for value in values.values() if value), default=1)
    for row, (contender, value) in enumerate(values.items()):
        if value is not None:
            top, width = TOP + row * ROW, max(1, BAR_WIDTH * value / longest)
            colour = "#c6302b" if contender.startswith("ours") else "#9aa4af"
            yield f'<rect x="{left}" y="{top}" width="{width:.1f}" height="17" rx="2" fill="{colour}"/>'
            yield text(left + width + 6, top + 13, number(value), 'font-size="12"')


def draw(results: Results) -> str:
    width, height = LABEL_WIDTH + len(PANELS) * PANEL_WIDTH, TOP + len(LABELS) * ROW + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328" role="img">',
        "<title>Latency, throughput and hand-over rate of redlock, the floor and peers</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="#ffffff"/>',
    ]
    for row, label in enumerate(LABELS.values()):
        parts.append(text(LABEL_WIDTH - 12, TOP + row * ROW + 13, label, 'text-anchor="end"'))
    for column, contents in enumerate(PANELS):
        parts += panel(results, LABEL_WIDTH + column * PANEL_WIDTH, *contents)
    return "\n".join([*parts, "</svg>\n"])
