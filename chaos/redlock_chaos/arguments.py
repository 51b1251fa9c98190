"""The command line, and the one that replays a scenario."""

import argparse
import math
import random
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from .ledger import runner as ledger
from .service import runner as service
from .service.scenarios import DEFAULTS, NEED_RIVALS
from .suite import Scenario
from .text import printable, shown, without_passwords

EXPIRIES = ("classic", "confirmed", "watched")
DEFAULT_REPLICAS, MAX_REPLICAS = 3, 16
REPLAYED = ("compose", "service", "replicas", "check", "backend", "redis_image", "redis_conf", "expiry")


def parse_duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+)\s*(ms|s|m|h|)", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 250ms, 20s, 15m or 2h")
    return float(match[1]) * {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}[match[2]]


def parse_names(text: str) -> list[str]:
    return text.lower().replace("_", "-").replace(",", " ").split()


def parse_word(text: str) -> str:
    return text.strip().lower()


def parse_command(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty; is a variable not set?")
    return text.replace("\r\n", "\n").strip()


def parse_output_file(text: str) -> Path:
    if Path(text).is_dir() or not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"it needs a file in a folder that exists, not {text}")
    return Path(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="redlock-chaos",
        description="Runs your service on five Redis nodes, breaks the nodes and whoever holds a lock, and judges "
        "what came of it. Without --service it runs a built-in ledger on PostgreSQL.",
        epilog="It exits with 0 only if every scenario gave its expected result. The compose backend needs an engine "
        "on this machine's kernel, and publishes no port. A restart tests the guard only if the node is back before "
        "the lease ends, so raise --ttl on a busy machine. The clock steps need a redis-server that is linked "
        "dynamically.",
    )
    add = parser.add_argument
    add("scenarios", metavar="SCENARIO", nargs="*", type=parse_names, help="or all; --list shows the defaults")
    add("--list", action="store_true", help="describe the scenarios")
    add(
        "--backend",
        type=parse_word,
        choices=["compose", "process"],
        help="where the nodes run; default: as your service does, and for the ledger compose if an engine answers",
    )
    add("--seed", metavar="N", type=int, default=random.randrange(10**6), help="picks the faults; default: random")
    add("--duration", metavar="20s", type=parse_duration, default=20, help="repeat each fault for at least this long")
    add("--ttl", metavar="2s", type=parse_duration, default=2, help="max_ttl, from 1s to 1h; no lease may be longer")
    add("--expiry", type=parse_word, choices=EXPIRIES, help="every client's; default: their own")
    add("--report", metavar="FILE", type=parse_output_file, help="write an HTML report with timelines")
    add("--junit", metavar="FILE", type=parse_output_file, help="write JUnit XML")
    add("--redis-image", metavar="IMAGE", help="needs sh and redis-server; default: made from this machine's Redis")
    add(
        "--redis-conf", metavar="FILE", type=Path, help="settings for every node, but for addresses, files and password"
    )

    add = parser.add_argument_group("your service").add_argument
    add(
        "--service",
        metavar="COMMAND",
        type=parse_command,
        help="a shell command, which gets REDLOCK_NODES, "
        "REDLOCK_MAX_TTL and its number in REDLOCK_REPLICA; with --compose, the name of a service",
    )
    add("--replicas", metavar="N", type=int, help=f"copies of it, up to {MAX_REPLICAS}; default: {DEFAULT_REPLICAS}")
    add(
        "--check",
        metavar="COMMAND",
        type=parse_command,
        help="a shell command that runs after each scenario, once "
        "the replicas have stopped, and fails if their data is wrong",
    )
    add("--compose", metavar="FILE", type=Path, help="run this Compose file's services, on internal networks")
    return parser


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_intermixed_args(arguments)
    try:
        _check_options(options)
        options.scenarios = _choose_scenarios(options)
    except ValueError as error:
        parser.error(shown(str(error)))
    return options


def _check_options(options: argparse.Namespace) -> None:
    if not 1 <= options.ttl <= 3600:
        raise ValueError("--ttl must be from 1s to 1h")
    for flag in ("redis_image", "compose"):
        if getattr(options, flag) and options.backend == "process":
            raise ValueError(f"{_flag(flag)} needs --backend compose")
    for flag in ("replicas", "check", "compose"):
        if getattr(options, flag) is not None and not options.service:
            raise ValueError(f"{_flag(flag)} needs --service: a command, or with --compose the name of a service")
    if options.service and options.replicas is None:
        options.replicas = DEFAULT_REPLICAS
    if options.service and not 1 <= options.replicas <= MAX_REPLICAS:
        raise ValueError(f"--replicas must be from 1 to {MAX_REPLICAS}")
    if options.compose and not options.compose.is_file():
        raise ValueError(f"--compose needs a Compose file, and {options.compose} is none")
    if options.compose and re.search(r"docker[- ]compose\s+(-f|-p|--file|--project-name)", options.check or ""):
        raise ValueError("with -f or -p, --check would reach your own project and not the run's: leave them out")
    try:
        options.redis_settings = options.redis_conf.read_text(encoding="utf-8-sig") if options.redis_conf else ""
    except (OSError, UnicodeError) as error:
        raise ValueError(f"cannot read --redis-conf: {error}") from error


def _choose_scenarios(options: argparse.Namespace) -> list[Scenario]:
    own, other = (service, ledger) if options.service else (ledger, service)
    known = {each.name: each for each in own.CATALOGUE}
    possible = [each for each in own.CATALOGUE if options.replicas != 1 or each.play not in NEED_RIVALS]
    names = [name for group in options.scenarios for name in group]
    if not names:
        defaults = [Scenario(play) for play in DEFAULTS] if options.service else possible
        return [each for each in defaults if each in possible]

    chosen = []
    for name in names:
        if name == "all":
            chosen += possible
        elif name in known and known[name] in possible:
            chosen.append(known[name])
        elif name in known:
            raise ValueError(f"{name} needs a rival for the holder: give --replicas 2 or more")
        elif any(each.name == name for each in other.CATALOGUE):
            remedy = "runs only the built-in ledger: leave out" if options.service else "runs only your service: give"
            raise ValueError(f"{name} {remedy} --service")
        else:
            raise ValueError(f"there is no scenario {name!r}; choose from {', '.join(known)}")
    return chosen


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def describe_scenarios() -> str:
    lines = ["With --service. Those with a star run by default."]
    lines += [f"{'*' if each.play in DEFAULTS else ' '} {each.name:20} {each.summary}" for each in service.CATALOGUE]
    lines += ["", "On the built-in ledger. All run by default."]
    lines += [f"  {each.name:20} {'Control. ' if each.is_control else ''}{each.summary}" for each in ledger.CATALOGUE]
    return "\n".join(lines)


def replay_command(program: str, options: argparse.Namespace, scenario: Scenario) -> str:
    """Each scenario draws its faults from the seed and its own name, so it needs none of those before it."""
    name = Path(program).name
    words = [name if shutil.which(name) == program else program]
    for flag in REPLAYED:
        if value := getattr(options, flag):
            text = printable(without_passwords(str(value)), keep="\t\n")
            words += [f"{_flag(flag)}={text}"] if text.startswith("-") else [_flag(flag), text]
    # A replay that is a little slower must still reach the last round.
    duration = math.ceil(options.duration * 1.25)
    words += ["--ttl", f"{options.ttl:g}s", "--duration", f"{duration}s", "--seed", str(options.seed)]
    return shlex.join([*words, scenario.name])
