"""Writes results to files."""

import json
import re
from dataclasses import asdict, fields
from pathlib import Path

from . import chart, tables
from .results import BenchError, Results
from .targets import judge


def save(results: Results, path: Path) -> None:
    targets = [{**asdict(target), "verdict": target.verdict} for target in judge(results)]
    path.write_text(json.dumps({"targets": targets, **asdict(results)}, indent=1) + "\n")


def load(path: Path) -> Results:
    try:
        saved = json.loads(path.read_text())
        return Results(**{field.name: saved[field.name] for field in fields(Results)})
    except (ValueError, KeyError, TypeError):
        raise BenchError(f"{path} is not the JSON of an earlier run") from None


def fill_regions(page: str, sections: dict[str, str]) -> str:
    """Fills the regions that the page has. The other sections appear only in the printed report."""
    names = re.findall(r"<!-- bench:(\S+) -->", page)
    if not names:
        raise BenchError("the page has no line such as <!-- bench:targets -->")
    for name in names:
        if name not in sections:
            raise BenchError(f"the page asks for {name!r}: choose from {', '.join(sections)}")
        before, opening, rest = page.partition(f"<!-- bench:{name} -->\n")
        old, closing, after = rest.partition("<!-- /bench -->")
        if not closing or "<!-- bench:" in old:
            raise BenchError(f"the page needs the lines <!-- bench:{name} --> and <!-- /bench -->")
        page = f"{before}{opening}\n{sections[name] or 'Not measured.'}\n\n{closing}{after}"
    return page


def publish(results: Results, docs: Path) -> None:
    page = docs / "performance.md"
    page.write_text(fill_regions(page.read_text(), tables.sections(results)))
    (docs / "performance.svg").write_text(chart.draw(results))
