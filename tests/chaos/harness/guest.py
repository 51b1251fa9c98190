"""The user's own service, run on the nodes while they fail."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping

from .common import expect, now

GRACE_SECONDS = 10


@contextlib.contextmanager
def guest(command: str, settings: Mapping[str, str]) -> Iterator[None]:
    """Runs a shell command again and again until the block ends. Fails if it ever ends by itself with an error."""
    done = threading.Event()
    statuses: list[int] = []

    def repeat() -> None:
        while not any(statuses) and not done.wait(0.1):
            statuses.append(_run_once(command, settings, done))

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    for status in statuses:
        expect(status == 0, f"the service exited with status {status}")


def _run_once(command: str, settings: Mapping[str, str], done: threading.Event) -> int:
    process = subprocess.Popen(
        command,
        shell=True,
        env={**os.environ, **settings},
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        start_new_session=True,
    )
    while (status := process.poll()) is None and not done.wait(0.05):
        pass
    # The whole group, since the shell may have children.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        deadline = now() + GRACE_SECONDS
        while now() < deadline:
            process.poll()
            os.killpg(process.pid, 0)
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    return status or 0
