"""Setups outside the lock's guarantees, which must show two holders. They prove that the checker can see them.

The first holder is parked on a lease so long that no renewal falls inside the scene.
"""

from .common import NODES, expect
from .history import Lease
from .scenarios import restart_empty
from .stage import Stage

FIRST, SECOND = "worker1", "worker2"
LONG_LEASE = {"REDLOCK_MAX_TTL": "30m"}
UNGUARDED = {**LONG_LEASE, "REDLOCK_RESTART_GUARD": "0"}
HOUR = 3600


def replica_failover(stage: Stage) -> None:
    """An ordinary Redis lock: one master, whose replica lacks the key when Sentinel promotes it."""
    master, replica = NODES[:2]
    stage.nodes.define()
    stage.nodes.start(master, replica)
    host, port = stage.backend.ip(master), str(stage.backend.address(master)[1])
    watch_with_sentinel(stage, master, replica, [host, port])

    with stage.fault([replica], "cut"):
        stage.nodes.command(replica, "CONFIG", "SET", "masterauth", "wrong")
        stage.nodes.command(master, "CLIENT", "KILL", "TYPE", "replica")
        lease = first_holder(stage, {**UNGUARDED, "REDLOCK_NODES": f"{host}:{port}"})
        expect(stage.nodes.command(replica, "EXISTS", lease.names[0]) == "0", "the replica was not cut off")

    with stage.fault([master], "down"):
        stage.backend.kill(master)
        stage.wait_for("Sentinel to promote the replica", lambda: named_master(stage) != [host, port])
        second_holder(stage, lease, {**UNGUARDED, "REDLOCK_NODES": ":".join(named_master(stage))})


def unguarded_restart(stage: Stage) -> None:
    """The restart guard is off, and a quorum restarts empty between two renewals."""
    stage.nodes.define()
    stage.nodes.start(*NODES)
    lease = first_holder(stage, UNGUARDED)
    restart_empty(stage, stage.pick_nodes(3), guard=False)
    second_holder(stage, lease, UNGUARDED)


def clock_jump(stage: Stage) -> None:
    """A quorum's clocks step forward, which expires the holder's keys. The restart guard is on, and cannot help."""
    stage.nodes.define(movable_clocks=True)
    stage.nodes.start(*NODES)
    for node in NODES:
        stage.nodes.step_clock(node, HOUR)  # Ages the node past the guard.
    lease = first_holder(stage, LONG_LEASE)
    nodes = stage.pick_nodes(3)
    with stage.fault(nodes, "clock ahead"):
        for node in nodes:
            stage.nodes.step_clock(node, 2 * HOUR)
        second_holder(stage, lease, LONG_LEASE)


def first_holder(stage: Stage, settings: dict[str, str]) -> Lease:
    stage.park(FIRST)
    stage.start_workers([FIRST], "--transfers-only", settings=settings)
    return stage.wait_for_parked(FIRST)


def second_holder(stage: Stage, first: Lease, settings: dict[str, str]) -> None:
    stage.start_workers([SECOND], "--transfers-only", settings=settings)
    stage.wait_for_successor(first)
    stage.unpark(FIRST)
    outcome = stage.wait_for("the first holder to try its write", lambda: first.outcome)
    expect(outcome == "stale", "the ledger took the write of a holder that had a successor")
    stage.wait_for_enough_grants()


def watch_with_sentinel(stage: Stage, master: str, replica: str, address: list[str]) -> None:
    stage.nodes.command(master, "CONFIG", "SET", "repl-diskless-sync-delay", "0")
    stage.nodes.command(replica, "REPLICAOF", *address)
    stage.wait_for("replication", lambda: "master_link_status:up" in stage.nodes.command(replica, "INFO"))
    # Sentinel passes over a replica that was cut off for ten times as long as this delay.
    settings = f"sentinel monitor locks {' '.join(address)} 1\nsentinel down-after-milliseconds locks 3000"
    stage.nodes.define_sentinel(settings)
    stage.nodes.start("sentinel")
    stage.wait_for(
        "Sentinel to find the replica",
        lambda: "master-link-status\nok" in stage.nodes.command("sentinel", "SENTINEL", "REPLICAS", "locks"),
    )


def named_master(stage: Stage) -> list[str]:
    return stage.nodes.command("sentinel", "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "locks").split()


CONTROLS = [replica_failover, unguarded_restart, clock_jump]
