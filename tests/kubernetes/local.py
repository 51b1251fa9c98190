"""Ports and processes on this machine, which last as long as an ExitStack."""

import socket
import subprocess


def reserve_port(stack):
    """A socket that is bound and never listens keeps the port from other programs."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def start(stack, command, log, environment):
    """It runs in the folder of its log."""
    with log.open("w") as output:
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
            cwd=log.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process
