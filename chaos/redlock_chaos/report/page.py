"""The HTML report: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from html import escape

from ..suite import Line, Result
from ..text import shown
from . import table
from .summary import Summary, as_log
from .timeline import timeline

MAX_EVENTS = 1000

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.8em 0 0 }  p { margin: .4em 0 }  a { color: inherit }  svg { width: 100%; font-size: 12px }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25em .6em; border-bottom: 1px solid #dde2e8; text-align: right }
tr > :first-child, tr > :last-child { text-align: left }  td { white-space: nowrap }
.failed { color: #c01616; overflow-wrap: anywhere }
.legend span { font-size: 13px; margin-right: 1em; white-space: nowrap }
.legend i { display: inline-block; width: .9em; height: .9em; margin-right: .3em; vertical-align: -.1em }
summary { cursor: pointer; margin: .3em 0 }
pre { font-size: 12px; background: #f1f3f6; margin: .3em 0 .6em; padding: .5em .8em; max-height: 22em; overflow: auto;
  white-space: pre-wrap; overflow-wrap: anywhere }
"""


def as_html(summary: Summary) -> str:
    results = summary.results
    parts = [f"<h1>redlock chaos report</h1><p>{escape(shown(summary.setting))}</p>"]
    if results:
        headings = "".join(f"<th>{heading}</th>" for heading in table.headings(results[0]))
        parts.append(f"<table><tr>{headings}</tr>{''.join(map(_row, results))}</table>")
    if summary.error:
        parts.append(_problem(summary.error))
    if summary.not_run:
        parts.append(f"<p>Not run: {', '.join(scenario.name for scenario in summary.not_run)}</p>")
    parts += [_section(result, summary.replays.get(result.scenario.name)) for result in results]
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>redlock chaos report</title><style>{STYLE}</style>{''.join(parts)}</html>\n"
    )


def _row(result: Result) -> str:
    name, *others = table.row(result)
    cells = "".join(f"<td>{cell}</td>" for cell in others)
    return f'<tr class="{"failed" if result.problems else ""}"><td><a href="#{name}">{name}</a></td>{cells}</tr>'


def _section(result: Result, replay: str | None) -> str:
    name = result.scenario.name
    picture, colours = timeline(result)
    legend = " ".join(f'<span><i style="background:{colour}"></i>{label}</span>' for label, colour in colours.items())
    parts = [f'<h2 id="{name}">{name}</h2><p>{escape(result.scenario.summary)}</p>', *map(_problem, result.problems)]
    if result.problems and replay:
        parts.append(f"<p>To replay its faults:</p><pre>{escape(replay)}</pre>")
    parts.append(f'{picture}<p class="legend">{legend}</p>')
    parts += [_log(f"Output of {who}", lines, result, is_open=True) for who, lines in result.outputs.items()]
    if result.events:
        parts.append(_log("What was done", result.events[-MAX_EVENTS:], result, is_open=bool(result.problems)))
    return "".join(parts)


def _problem(text: str) -> str:
    return f'<p class="failed">{escape(shown(text))}</p>'


def _log(title: str, lines: Sequence[Line], result: Result, is_open: bool) -> str:
    if not lines:
        return f"<p>{title}: none</p>"
    text = escape(as_log(lines, result.start))
    return f"<details{' open' if is_open else ''}><summary>{title}</summary><pre>{text}</pre></details>"
