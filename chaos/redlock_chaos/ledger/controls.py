"""Setups outside the guarantees, which must show two holders or a wrong total. They prove that the checker sees it."""

from ..common import NODES, WORKERS, expect, now
from ..leases import Lease, Span
from . import lost_keys, rush
from .contest import Contest
from .stage import Stage

FIRST, SECOND = "worker1", "worker2"
CLASSIC = {"REDLOCK_EXPIRY": "classic"}
NO_GUARD = {"REDLOCK_RESTART_GUARD": "0"}
UNGUARDED = {**NO_GUARD, "REDLOCK_MAX_TTL": "30m"}  # The lease is so long that no renewal falls inside the scene.


def replica_failover(stage: Stage) -> None:
    """An ordinary Redis lock: one master, whose replica lacks the key when Sentinel promotes it."""
    master, replica = NODES[:2]
    stage.nodes.define()
    stage.nodes.start(master, replica)
    host, port = stage.backend.ip(master), str(stage.backend.address(master)[1])
    watch_with_sentinel(stage, master, replica, [host, port])

    with stage.fault([replica], "cut"):
        stage.nodes.cut_replication(master, replica)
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
    stage.restart_empty(stage.pick_nodes(3))
    second_holder(stage, lease, UNGUARDED)


def classic_one_clock(stage: Stage) -> None:
    """As one-clock, with classic expiry."""
    stage.start_all(CLASSIC, movable_clocks=True)
    expect_two_holders(stage, lost_keys.step_one_clock(stage))


def classic_all_clocks(stage: Stage) -> None:
    """As all-clocks, with classic expiry."""
    stage.start_all(CLASSIC, movable_clocks=True)
    expect_two_holders(stage, lost_keys.step_all_clocks(stage))


def classic_shared_clock(stage: Stage) -> None:
    """As shared-clock, with classic expiry."""
    stage.start_all(CLASSIC, movable_clocks=True)
    expect_two_holders(stage, lost_keys.step_shared_clock(stage))


def unguarded_flush(stage: Stage) -> None:
    """As flush, with the restart guard off."""
    stage.start_all(NO_GUARD)
    expect_two_holders(stage, lost_keys.flush_all(stage))


def unguarded_promotion(stage: Stage) -> None:
    """As promoted-replica, with the restart guard off."""
    stage.start_all(NO_GUARD)
    expect_two_holders(stage, lost_keys.promote_replica(stage, stage.pick_nodes(3)))


def unguarded_cut_over(stage: Stage) -> None:
    """As cut-over, with the restart guard off."""
    stage.start_all(NO_GUARD)
    expect_two_holders(stage, lost_keys.cut_over(stage))


def unguarded_rollback(stage: Stage) -> None:
    """As rollback, with the restart guard off."""
    stage.start_all(NO_GUARD)
    expect_two_holders(stage, lost_keys.roll_back(stage, stage.pick_nodes(3)))


def unfenced_ledger(stage: Stage) -> None:
    """As pause-holder on hot accounts, with no fence shown to the ledger. The late write makes or destroys money."""
    holder, *others = stage.random.sample(WORKERS, len(WORKERS))
    with stage.all_ordered("unfenced"), stage.all_ordered("rush", others):
        stage.start_all()
        with stage.parked(holder) as lease, stage.frozen([holder]):
            stage.wait_for_successor(lease)
            rush.wait_for_progress(stage, others, writes=3)
            # One that had read before the late write would overwrite it in turn, which can leave the total right.
            stage.history.faults += [Span(worker, "down", now()) for worker in others]
            stage.backend.kill(*others)
    expect(lease.outcome == "written", "the ledger refused a write that had no fence")
    stage.wait_for_enough_grants()


def expect_two_holders(stage: Stage, contest: Contest) -> None:
    """An overlap on another lock would satisfy the checker, and say nothing of the schedule."""
    expect(contest.had_two_holders, f"{contest.rival} was refused, so this fault does not test the lock")
    stage.wait_for_enough_grants()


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
    stage.nodes.replicate(master, replica, address)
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


CONTROLS = [
    replica_failover,
    unguarded_restart,
    unguarded_flush,
    unguarded_promotion,
    unguarded_cut_over,
    unguarded_rollback,
    classic_one_clock,
    classic_all_clocks,
    classic_shared_clock,
    unfenced_ledger,
]
