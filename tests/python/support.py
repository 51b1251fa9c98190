"""Servers, other processes and waits for the tests."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ["REDLOCK_COMMAND"]
PATIENCE = 30


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return value


def is_clear(client, name):
    """Whether no node has a holder or a waiter."""
    return not any(node.holders or node.waiters or node.problem for node in client.inspect(name).nodes)


def has_waiter(client, name):
    return bool(client.inspect(name).waiters)


class Server:
    """It listens only on a socket in its folder, so no port can clash."""

    def __init__(self, folder, *arguments):
        self.socket = folder / "redis.sock"
        self.address = f"unix://{self.socket}"
        command = [ROOT / "tests/support/redis.sh", folder, "127.0.0.1", "0", *arguments]
        self.process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command], stdout=subprocess.DEVNULL)

    def __enter__(self):
        eventually(self.socket.exists)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def paused(servers):
    for server in servers:
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
    try:
        yield
    finally:
        for server in servers:
            server.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def program(source, name, first_line=""):
    """Runs Python in a new process, where `client` and `name` are set."""
    start = f"""\
        {first_line}
        import asyncio, os, signal, sys, threading, time, libredlock
        from math import inf
        signal.signal(signal.SIGINT, signal.default_int_handler)
        client, name = libredlock.Client.from_env(), {name!r}
    """
    command = [sys.executable, "-B", "-u", "-X", "faulthandler", "-W", "ignore::DeprecationWarning"]
    command += ["-c", textwrap.dedent(start) + textwrap.dedent(source)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def output_of(source, name, first_line=""):
    """The words that a program prints. It must end well, and complain only of the leases that it still held."""
    with program(source, name, first_line) as process:
        output, errors = process.communicate(timeout=PATIENCE)
    complaints = [line for line in errors.splitlines() if not line.endswith("was lost: its client was closed")]
    assert (process.returncode, complaints) == (0, []), errors
    return output.split()
