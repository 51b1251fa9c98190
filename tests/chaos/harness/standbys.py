"""Each node has a standby server, which has no port until it takes over that node's address."""

import contextlib
from collections.abc import Iterator, Sequence

from .common import STANDBY_OF, now
from .stage import Stage


@contextlib.contextmanager
def standing_by(stage: Stage, nodes: Sequence[str]) -> Iterator[list[str]]:
    """Gives their standbys, which are empty. In the end fresh servers take the nodes' addresses."""
    standbys = [STANDBY_OF[node] for node in nodes]
    for standby in standbys:
        stage.nodes.define_standby(standby)
    stage.nodes.start(*standbys)
    yield standbys
    since = now()
    stage.backend.kill(*standbys)
    with stage.killed(nodes):
        for node in nodes:
            stage.nodes.wipe(node)
    if stage.has_guard:
        stage.wait_for_state(nodes, ["guarded"], since)


def move_address(stage: Stage, node: str) -> None:
    """The old server only leaves its port, since a container's address would end with it."""
    stage.nodes.command(node, "CONFIG", "SET", "port", "0")
    stage.nodes.command(node, "CLIENT", "KILL", "SKIPME", "yes")
    stage.nodes.command(STANDBY_OF[node], "CONFIG", "SET", "port", port_of(stage, node))


def port_of(stage: Stage, node: str) -> str:
    return str(stage.backend.address(node)[1])
