"""The names, and the ways to wait and to fail, that every part shares."""

import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

NODES = ("redis1", "redis2", "redis3", "redis4", "redis5")
WORKERS = ("worker1", "worker2", "worker3", "worker4")
STANDBY_OF = {node: node.replace("redis", "standby") for node in NODES}
GUEST = "guest"  # Every client that is neither a worker nor a replica. They share one set of links.

PATIENCE = 90.0  # Seconds. It only ends a run that has already failed.

T = TypeVar("T")


class Failure(Exception):
    """Something did not happen as it must."""


def now() -> float:
    """The clock of every result, and of the workers' histories."""
    return time.monotonic()


def name_of(scenario: Callable[..., None]) -> str:
    return scenario.__name__.replace("_", "-")


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def require_program(name: str, package: str) -> Path:
    if found := shutil.which(name):
        return Path(found)
    raise Failure(f"{name} is not on the PATH: install it, as with `apt-get install {package}`")


def wait_for(what: str, probe: Callable[[], T | None], check: Callable[[], None], limit: float = PATIENCE) -> T:
    """Polls until the probe gives a true value. Now and then `check` may end a hopeless wait by raising."""
    started = checked = now()
    while not (found := probe()):
        expect(now() - started < limit, f"waited {limit:.0f} s in vain for {what}")
        if now() - checked > 3:
            check()
            checked = now()
        time.sleep(0.05)
    return found


def at_once(action: Callable[[str], T], services: Sequence[str]) -> list[T]:
    """On a busy machine, commands that run one after another can use up the lease that a fault must strike."""
    with ThreadPoolExecutor(len(services)) as pool:
        return list(pool.map(action, services))


def output_of(*command: str | Path, environment: Mapping[str, str] | None = None) -> str:
    """Runs a command in a session of its own, so that Ctrl-C cannot leave its work half done."""
    try:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    try:
        output, errors = process.communicate()
    except KeyboardInterrupt:
        process.communicate()
        raise
    expect(process.returncode == 0, f"{Path(command[0]).name} failed: {errors.strip() or output.strip()}")
    return output


def succeeds(*command: str) -> bool:
    try:
        output_of(*command)
    except Failure:
        return False
    return True
