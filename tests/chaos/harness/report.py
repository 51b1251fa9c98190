"""The HTML report: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from html import escape

from . import table
from .runner import Result
from .timeline import COLOURS, timeline

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.8em 0 0 }  p { margin: .4em 0 }  a { color: inherit }  svg { width: 100%; font-size: 12px }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25em .6em; border-bottom: 1px solid #dde2e8; text-align: right }
tr > :first-child, tr > :last-child { text-align: left }  td { white-space: nowrap }
.failed { color: #c01616; overflow-wrap: anywhere }
.legend span { font-size: 13px; margin-right: 1em; white-space: nowrap }
.legend i { display: inline-block; width: .9em; height: .9em; margin-right: .3em; vertical-align: -.1em }
"""


def as_html(results: Sequence[Result], setting: str) -> str:
    headings = "".join(f"<th>{heading}</th>" for heading in table.HEADINGS)
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>redlock chaos report</title><style>{STYLE}</style>"
        f"<h1>redlock chaos report</h1><p>{escape(setting)}</p>"
        f"<table><tr>{headings}</tr>{''.join(map(_row, results))}</table>{''.join(map(_section, results))}</html>\n"
    )


def _row(result: Result) -> str:
    name, *others = table.row(result)
    cells = "".join(f"<td>{cell}</td>" for cell in others)
    return f'<tr class="{"failed" if result.problems else ""}"><td><a href="#{name}">{name}</a></td>{cells}</tr>'


def _section(result: Result) -> str:
    name = result.scenario.name
    text = f'<h2 id="{name}">{name}</h2><p>{escape(result.scenario.summary)}</p>'
    text += "".join(f'<p class="failed">{escape(problem)}</p>' for problem in result.problems)
    picture, shown = timeline(result, result.findings)
    legend = " ".join(
        f'<span><i style="background:{colour}"></i>{label}</span>'
        for label, colour in COLOURS.items()
        if label in shown
    )
    return f'{text}{picture}<p class="legend">{legend}</p>'
