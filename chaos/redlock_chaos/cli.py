"""Runs the scenarios that the command line names, reports on them, and removes all that it started."""

import argparse
import contextlib
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .arguments import describe_scenarios, parse_arguments, replay_command
from .common import Failure
from .console import Console
from .ledger.runner import LedgerSuite
from .report import junit, page, table
from .report.summary import Summary
from .rig.backend import Backend
from .rig.compose_backend import ComposeBackend
from .rig.compose_project import engine_answers
from .rig.links import Links
from .rig.nodes import Nodes
from .rig.process_backend import ProcessBackend
from .rig.stage import Rig
from .service.containers import Containers
from .service.deployment import Command
from .service.runner import ServiceSuite
from .suite import Plan, Suite

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def on_ending_signals(handler: "signal._HANDLER") -> None:
    for number in ENDING_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handler)


def interrupt(*_: object) -> None:
    on_ending_signals(signal.SIG_IGN)
    raise KeyboardInterrupt


def choose_suite(options: argparse.Namespace) -> Suite:
    plan = Plan(options.seed, options.duration, options.ttl, options.expiry or "")
    if not options.service:
        return LedgerSuite(plan)
    deployment = Containers(options.compose, options.service) if options.compose else Command(options.service)
    return ServiceSuite(plan, deployment, options.replicas, options.check, options.scenarios)


def choose_backend(options: argparse.Namespace, root: Path, suite: Suite) -> Backend:
    is_asked_for = options.backend == "compose" or options.redis_image or options.compose
    if is_asked_for or (not options.backend and not options.service and engine_answers()):
        return ComposeBackend(root, suite.services, options.redis_image)
    return ProcessBackend(root, suite.services)


@contextlib.contextmanager
def open_suite(options: argparse.Namespace, console: Console, summary: Summary) -> Iterator[Suite]:
    suite = choose_suite(options)
    with contextlib.ExitStack() as started:
        try:
            root = Path(started.enter_context(tempfile.TemporaryDirectory(prefix="redlock-chaos-")))
            root.chmod(0o711)  # Under root, the ledger runs as another user.
            backend = choose_backend(options, root, suite)
            summary.setting = f"{backend.description}, seed {options.seed}, ttl {options.ttl:g} s"
            summary.setting += f", expiry {options.expiry}" if options.expiry else ""
            summary.setting += f", {options.replicas} × {options.service}" if options.service else ""
            console.say(f"Running on {summary.setting}")

            started.callback(backend.close)
            backend.open(suite.needs)
            rig = Rig(backend, Nodes(backend, options.redis_settings), Links(backend, suite.clients, suite.link_delay))
            started.callback(suite.close)
            suite.open(rig, console)
            yield suite
        finally:
            on_ending_signals(signal.SIG_IGN)


def run_all(program: str, options: argparse.Namespace, console: Console, summary: Summary) -> None:
    with open_suite(options, console, summary) as suite:
        for number, scenario in enumerate(options.scenarios, 1):
            console.say(f"[{number}/{len(options.scenarios)}] {scenario.name}: {scenario.summary}")
            result = suite.run(scenario)
            if result.problems:
                summary.replays[scenario.name] = replay_command(program, options, scenario)
            summary.results.append(result)
            for line in (*result.problems, result.verdict):
                console.say(f"  {line}")
            if result.problems and suite.stops_at_failure:
                break
            write_files(options, summary)


def write_files(options: argparse.Namespace, summary: Summary) -> None:
    for path, render in ((options.report, page.as_html), (options.junit, junit.as_xml)):
        if path:
            path.write_text(render(summary), encoding="utf-8")


def main(program: str, arguments: Sequence[str]) -> int:
    options = parse_arguments(arguments)
    if options.list:
        print(describe_scenarios())
        return 0

    console, summary, status = Console(sys.stderr), Summary(options.scenarios), 0
    try:
        on_ending_signals(interrupt)
        run_all(program, options, console, summary)
    except (Failure, OSError) as error:
        summary.error, status = f"error: {error}", 1
    except KeyboardInterrupt:
        summary.error, status = "Interrupted. All that was started has been removed.", 130

    if summary.results:
        print(f"\n{table.as_text(summary.results)}", flush=True)
    if summary.error:
        console.say(summary.error)
    for name, command in summary.replays.items():
        console.write_line(f"{name} failed. To replay its faults:\n  {command}")
    try:
        write_files(options, summary)
    except OSError as error:
        console.say(f"error: {error}")
        return 1
    return status or int(bool(summary.replays))
