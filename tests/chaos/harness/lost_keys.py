"""Faults that take a held key away with no restart. A scenario and its control play the same schedule from here."""

import contextlib
from collections.abc import Iterator, Sequence

from .common import CLIENTS, NODES, expect, now
from .contest import Contest, play_contest, until_decided
from .history import Lease
from .stage import Stage

REPLICATED = "redis5"  # In compose.yml the replica shares this node's network.
STEP_SECONDS = 3600  # No ttl is longer.


def step_one_clock(stage: Stage) -> Contest:
    quorum = stage.pick_nodes(3)
    return _step_clocks(stage, quorum[:1], held_on=quorum)


def step_all_clocks(stage: Stage) -> Contest:
    return _step_clocks(stage, NODES, held_on=NODES)


def flush_all(stage: Stage) -> Contest:
    def strike(lease: Lease) -> None:
        with stage.fault(NODES, "flushed"):
            for node in NODES:
                stage.nodes.command(node, "FLUSHALL")
        _expect_gone(stage, lease, NODES)

    return until_decided(
        stage,
        lambda holder, rival: play_contest(stage, holder, rival, held_on=NODES, strike=strike, code="unavailable"),
    )


def promote_replica(stage: Stage) -> Contest:
    quorum = [REPLICATED, *stage.random.sample([node for node in NODES if node != REPLICATED], 2)]

    def play(holder: str, rival: str) -> Contest:
        # A client that knew the old master would see the change, and might pass that on through the new one.
        old_links = [(client, REPLICATED) for client in CLIENTS if client not in (holder, rival)]
        with _lagging_replica(stage), stage.delayed(old_links, None), contextlib.ExitStack() as asleep:
            asleep.enter_context(_replaced(stage, rival))

            def strike(lease: Lease) -> None:
                _promote(stage)
                _expect_gone(stage, lease, ["replica"])
                since = now()
                asleep.close()
                view = stage.history.views[rival, REPLICATED]
                stage.wait_for(
                    f"{rival} to meet the promoted replica",
                    lambda: any(span.start > since and span.state in ("guarded", "voting") for span in view),
                )

            return play_contest(stage, holder, rival, held_on=quorum, strike=strike, code="busy")

    return until_decided(stage, play)


def _step_clocks(stage: Stage, nodes: Sequence[str], held_on: Sequence[str]) -> Contest:
    """The clocks stay ahead, since a step back would make every key of that moment last an hour."""

    def strike(lease: Lease) -> None:
        with stage.fault(nodes, "clock stepped"):
            for node in nodes:
                stage.nodes.step_clock(node, STEP_SECONDS)
        _expect_gone(stage, lease, nodes)

    return until_decided(
        stage, lambda holder, rival: play_contest(stage, holder, rival, held_on=held_on, strike=strike, code="busy")
    )


def _expect_gone(stage: Stage, lease: Lease, nodes: Sequence[str]) -> None:
    for node in nodes:
        expect(not stage.nodes.has_key(node, lease), f"{node} still has the holder's key")


@contextlib.contextmanager
def _lagging_replica(stage: Stage) -> Iterator[None]:
    """It has the node's data so far, and gets no more. In the end a fresh server takes the node's address."""
    stage.nodes.define_replica()
    stage.nodes.start("replica")
    stage.nodes.replicate(REPLICATED, "replica", ["127.0.0.1", _port(stage)])
    # A young server would be guarded for its uptime alone. A client takes a second off that, and allows for drift.
    stage.wait_for("the replica to outlive the guard", lambda: stage.nodes.uptime("replica") - 1 > stage.ttl * 1.02)
    stage.nodes.cut_replication(REPLICATED, "replica")
    yield
    since = now()
    stage.backend.kill("replica")
    with stage.killed([REPLICATED]):
        stage.nodes.wipe(REPLICATED)
    if stage.has_guard:
        stage.wait_for_state([REPLICATED], ["guarded"], since)


def _promote(stage: Stage) -> None:
    """The old master only leaves its port, since a container's address would end with it."""
    with stage.fault([REPLICATED], "promoted"):
        stage.nodes.command(REPLICATED, "CONFIG", "SET", "port", "0")
        for kind in ("normal", "pubsub"):
            stage.nodes.command(REPLICATED, "CLIENT", "KILL", "TYPE", kind)
        stage.nodes.command("replica", "REPLICAOF", "NO", "ONE")
        stage.nodes.command("replica", "CONFIG", "SET", "port", _port(stage))


@contextlib.contextmanager
def _replaced(stage: Stage, worker: str) -> Iterator[None]:
    """The new process opens its client when the block ends. To start a container only then could outlast a lease."""
    with stage.fault([worker], "down"), stage.ordered(worker, "sleep"):
        stage.backend.kill(worker)
        since = now()
        stage.start_workers([worker])
        stage.wait_for(f"a new {worker} to start", lambda: stage.history.started[worker] > since)
        yield


def _port(stage: Stage) -> str:
    return str(stage.backend.address(REPLICATED)[1])
