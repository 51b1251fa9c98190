"""The command line of scripts/chaos."""

import argparse
import contextlib
import random
import re
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import report, table
from .backend import Backend
from .common import Failure, expect
from .compose_backend import ComposeBackend, engine_answers
from .ledger import Ledger
from .links import Links
from .nodes import Nodes
from .process_backend import ProcessBackend
from .runner import CATALOGUE, Plan, Result, Scenario, run
from .stage import Rig

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
EXPIRIES = ("classic", "confirmed", "watched")


def parse_duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+)\s*(ms|s|m|h|)", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 250ms, 20s, 15m or 2h")
    return float(match[1]) * {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}[match[2]]


def parse_scenarios(text: str) -> list[Scenario]:
    by_name = {scenario.name: scenario for scenario in CATALOGUE}
    names = text.lower().replace("_", "-").replace(",", " ").split()
    if unknown := [name for name in names if name not in by_name]:
        raise argparse.ArgumentTypeError(f"there is no scenario {unknown[0]!r}; choose from {', '.join(by_name)}")
    return [by_name[name] for name in names]


def read_settings(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise argparse.ArgumentTypeError(f"cannot read it: {error}") from error


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/chaos",
        description="Runs a fenced ledger on five Redis nodes while they fail, and checks its history.",
        epilog="It exits 0 only if every scenario gave its expected result. The compose backend needs an engine on "
        "this machine's kernel, and publishes no port. A restart tests the guard only if the node is back before the "
        "lease ends, so raise --ttl on a busy machine. The clock steps need a redis-server that is linked dynamically. "
        "See docs/testing.md.",
    )
    add = parser.add_argument
    add("scenarios", metavar="SCENARIO", nargs="*", type=parse_scenarios, help="default: all")
    add("--list", action="store_true", help="name the scenarios")
    add("--backend", type=str.lower, choices=["compose", "process"], help="default: compose if an engine answers")
    add("--seed", metavar="N", type=int, default=random.randrange(10**6), help="picks the faults; default: random")
    add("--duration", metavar="20s", type=parse_duration, default=20, help="repeat each fault for at least this long")
    add("--ttl", metavar="2s", type=parse_duration, default=2, help="the workers' ttl and max_ttl, from 1s to 1h")
    add("--expiry", type=str.lower, choices=EXPIRIES, default="", help="every client's; default: the library's")
    add("--report", metavar="FILE", type=Path, help="write an HTML report with timelines")
    add("--redis-image", metavar="IMAGE", help="needs sh and redis-server; default: made from this machine's Redis")
    add(
        "--redis-conf",
        metavar="FILE",
        type=read_settings,
        default=None,
        help="settings for every node; the harness overrides its addresses, files and password",
    )
    add(
        "--service",
        metavar="COMMAND",
        help="also run this shell command again and again, except in the controls, with REDLOCK_NODES, "
        "REDLOCK_MAX_TTL and REDLOCK_EXPIRY set; it must check its own results, and any status but 0 fails",
    )
    options = parser.parse_intermixed_args(arguments)
    if not 1 <= options.ttl <= 3600:
        parser.error("--ttl must be from 1s to 1h")
    if options.redis_image and options.backend == "process":
        parser.error("--redis-image needs --backend compose; the process backend runs the redis-server on the PATH")
    if options.report and (options.report.is_dir() or not options.report.parent.is_dir()):
        parser.error(f"--report needs a file in a folder that exists, not {options.report}")
    options.scenarios = [scenario for group in options.scenarios for scenario in group] or CATALOGUE
    return options


def say(line: str) -> None:
    """Servers and the user's settings supply some of the text."""
    print("".join(letter if letter.isprintable() else " " for letter in line), file=sys.stderr, flush=True)


def on_ending_signals(handler: "signal._HANDLER") -> None:
    for number in ENDING_SIGNALS:
        signal.signal(number, handler)


def interrupt(*_: object) -> None:
    on_ending_signals(signal.SIG_IGN)
    raise KeyboardInterrupt


@contextlib.contextmanager
def open_rig(options: argparse.Namespace) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="redlock-chaos-") as folder:
        root = Path(folder)
        root.chmod(0o711)  # Under root, the ledger runs as another user.
        use_compose = options.backend == "compose" or options.redis_image or (not options.backend and engine_answers())
        backend: Backend = ComposeBackend(root, options.redis_image) if use_compose else ProcessBackend(root)
        say(f"Running on {backend.description}, with seed {options.seed}")
        try:
            backend.open()
            yield Rig(backend, Nodes(backend, options.redis_conf or ""), Links(backend), Ledger(backend))
        finally:
            on_ending_signals(signal.SIG_IGN)
            backend.close()


def run_all(options: argparse.Namespace, results: list[Result]) -> None:
    plan = Plan(options.seed, options.duration, options.ttl, options.expiry, options.service)
    with open_rig(options) as rig:
        for number, scenario in enumerate(options.scenarios, 1):
            say(f"[{number}/{len(options.scenarios)}] {scenario.name}: {scenario.summary}")
            result = run(scenario, rig, plan, say)
            results.append(result)
            for line in (*result.problems, result.verdict):
                say(f"  {line}")
            if options.report:
                setting = f"{rig.backend.description}, seed {plan.seed}, ttl {plan.ttl:g} s"
                setting += f", expiry {plan.expiry}" if plan.expiry else ""
                options.report.write_text(report.as_html(results, setting), encoding="utf-8")
    failed = [result.scenario.name for result in results if result.problems]
    expect(not failed, f"{', '.join(failed)} failed, with --seed {plan.seed}")


def main(arguments: Sequence[str]) -> int:
    options = parse_arguments(arguments)
    if options.list:
        print("\n".join(f"{each.name:20} {'Control. ' if each.is_control else ''}{each.summary}" for each in CATALOGUE))
        return 0

    on_ending_signals(interrupt)
    results: list[Result] = []
    try:
        run_all(options, results)
    except (Failure, OSError) as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        say("Interrupted. All that was started has been removed.")
        return 130
    finally:
        if results:
            print(f"\n{table.as_text(results)}")
    return 0
