"""The faults that the lock must survive. Each function is one round, which starts on healthy nodes.

To add one, write its round here and list it in SINGLE_FAULTS, which also puts it in `mixed`. Its name and its docstring
are what --list shows. stage.py has the faults and the waits. Wait for the fault's effect, and not for a time: a wait
that fails is what keeps a fault that did nothing from passing.
"""

from collections.abc import Callable, Sequence

from ..common import NODES, WORKERS, expect, name_of, now
from ..leases import Lease
from ..rig.links import links_of
from . import lost_keys, rush, sharing
from .burst import run_burst
from .contest import Contest
from .stage import Stage

SILENT = ("behind", "connecting", "down")


def kill_minority(stage: Stage) -> None:
    """Two nodes are killed. Grants go on."""
    nodes, since = stage.pick_nodes(2), now()
    with stage.killed(nodes):
        stage.wait_for_state(nodes, SILENT, since)
        stage.linger(1)
        stage.wait_for_grants()
    stage.wait_for_state(nodes, ["guarded"], since)


def kill_majority(stage: Stage) -> None:
    """Three nodes are killed. The holder is told, all are refused, and grants resume after the restart."""
    nodes = stage.pick_nodes(3)
    with stage.parked(stage.pick_worker()) as lease, stage.killed(nodes):
        since = now()
        wait_until_told(stage, lease)
        stage.wait_for(
            "a refusal", lambda: any(each.at > since and each.code == "unavailable" for each in stage.history.refusals)
        )
        expect(not stage.history.granted_since(since), "a lease was granted while a majority was dead")
    stage.wait_for_state(nodes, ["guarded"], since)


def freeze_nodes(stage: Stage) -> None:
    """Two nodes freeze, and grants go on. A third freezes. Then all run the commands that piled up."""
    third, *two = stage.pick_nodes(3)
    with stage.frozen(two):
        stage.wait_for_state(two, SILENT, now())
        stage.wait_for_grants()
        with stage.parked(stage.pick_worker()) as lease, stage.frozen([third]):
            since = now()
            wait_until_told(stage, lease)
            expect(not stage.history.granted_since(since), "a lease was granted while a majority was frozen")


def empty_restart(stage: Stage) -> None:
    """A quorum restarts with its data wiped, under a holder."""
    nodes = stage.pick_nodes(3)
    with stage.parked(stage.pick_worker()) as lease:
        restart_and_see_guarded(stage, nodes)
        stage.wait_for_successor(lease)


def stale_restart(stage: Stage) -> None:
    """A quorum restarts from a snapshot that is older than the holder's lease and the latest fences."""
    nodes = stage.pick_nodes(3)
    for node in nodes:
        stage.nodes.take_snapshot(node)
    stage.wait_for_grants()
    with stage.parked(stage.pick_worker()) as lease:
        since = now()
        stage.restart_from_snapshot(nodes)
        stage.wait_for_state(nodes, ["guarded"], since)
        stage.wait_for_successor(lease)


def rolling_restart(stage: Stage) -> None:
    """Each node in turn restarts empty, once the one before it votes again. A holder keeps its lease throughout."""
    with stage.parked(stage.pick_worker()) as lease:
        for node in stage.pick_nodes(len(NODES)):
            restart_and_see_guarded(stage, [node])
            stage.wait_for_state([node], ["voting"], now())
    expect(lease.lost > lease.released or stage.history.stalled_during(lease), "a rolling restart cost a lease")


def partition(stage: Stage) -> None:
    """Workers see different majorities, which share one node. A holder is left with a minority."""
    a, b, shared, c, d = stage.pick_nodes(5)
    holder, left, *right = stage.random.sample(WORKERS, len(WORKERS))
    hidden = {holder: [shared, c, d], left: [c, d], **{client: [a, b] for client in right}}
    cut = [(client, node) for client, nodes in hidden.items() for node in nodes]
    with stage.parked(holder) as lease, stage.delayed(cut, None):
        since = now()
        for worker in WORKERS:
            stage.wait_for_state(hidden[worker], SILENT, since, seen_by=[worker])
        wait_until_told(stage, lease)
        stage.wait_for_successor(lease)
        stage.wait_for_grants([left, *right])
        expect(
            all(other.worker != holder for other in stage.history.granted_since(since)), "a minority granted a lease"
        )


def slow_links(stage: Stage) -> None:
    """Every link is slow, and those to two nodes are slower than the clients' timeout."""
    nodes = stage.pick_nodes(5)
    delay = 0.02
    slow = links_of(WORKERS, nodes[:3])
    slower = links_of(WORKERS, nodes[3:])
    with stage.delayed(slow, delay), stage.delayed(slower, 0.4):
        since = now()
        stage.wait_for_state(nodes[3:], SILENT, since)
        stage.linger(1)
        stage.wait_for_grants()
        fastest = min(lease.granted - lease.asked for lease in stage.history.granted_since(since))
        expect(fastest > delay, "the links were not slow")


def pause_holder(stage: Stage) -> None:
    """A holder is paused past its lease, between its read and its write. The ledger refuses the write."""
    with stage.parked(stage.pick_worker()) as lease, stage.frozen([lease.worker]):
        stage.wait_for_successor(lease)
    expect(lease.outcome == "stale", "the ledger took the write of a holder that had a successor")


def kill_holder(stage: Stage) -> None:
    """A holder is killed. Another worker takes over once its lease has run out."""
    worker = stage.pick_worker()
    stage.park(worker)
    lease = stage.wait_for_parked(worker)
    with stage.fault([worker], "down"):
        stage.backend.kill(worker)
        stage.wait_for_successor(lease)
        stage.unpark(worker)
        stage.start_workers([worker])
    expect(lease.released > now(), "the holder was not killed while it held its lease")


def one_clock(stage: Stage) -> None:
    """A holder has a bare quorum, and the clock of one of those nodes steps forward. A rival is still refused."""
    expect_refused(lost_keys.step_one_clock(stage))


def all_clocks(stage: Stage) -> None:
    """Every node's clock steps forward, which expires all of a holder's keys. A rival is still refused."""
    expect_refused(lost_keys.step_all_clocks(stage))


def shared_clock(stage: Stage) -> None:
    """The clocks of all nodes and all workers step forward at once, and new processes arrive. They must wait."""
    expect_refused(lost_keys.step_shared_clock(stage))


def flush(stage: Stage) -> None:
    """Every node is flushed under a holder. All are guarded, and a rival is refused."""
    contest = lost_keys.flush_all(stage)
    expect_refused(contest)
    others = [worker for worker in WORKERS if worker != contest.lease.worker]
    stage.wait_for_state(NODES, ["guarded"], contest.lease.granted, seen_by=others)


def promoted_replica(stage: Stage) -> None:
    """A replica that missed a holder's key takes a node's address. A new process guards it, and is refused."""
    quorum = stage.pick_nodes(3)
    contest = lost_keys.promote_replica(stage, quorum)
    expect_refused(contest)
    expect_guarded(stage, contest, quorum[:1])


def cut_over(stage: Stage) -> None:
    """All addresses move to standbys that have long been up and never served a lock. New processes guard them."""
    contest = lost_keys.cut_over(stage)
    expect_refused(contest)
    expect_guarded(stage, contest, NODES)


def rollback(stage: Stage) -> None:
    """A quorum goes back to a snapshot with no restart, under a holder. Running workers guard it, and are refused."""
    quorum = stage.pick_nodes(3)
    contest = lost_keys.roll_back(stage, quorum)
    expect_refused(contest)
    expect_guarded(stage, contest, quorum)


def burst(stage: Stage) -> None:
    """A client with 1,000 leases asks for 100,000 locks at once, and another for 500 permits. No lease is lost."""
    outcomes = [run_burst(stage, 100_000), run_burst(stage, 500, permits=1000)]
    expect(
        all(outcome.is_good for outcome in outcomes),
        "a burst must cost no lease, grant some calls, and refuse the others only as overloaded",
    )


def mixed(stage: Stage) -> None:
    """All the single faults but clock steps, in a seeded order. Holders are struck while nodes are in trouble too."""
    fault = stage.random.choice(SINGLE_FAULTS)
    stage.say(f"  fault: {name_of(fault)}")
    if fault not in (pause_holder, kill_holder):
        fault(stage)
        return
    dead, frozen, slow = stage.pick_nodes(3)
    since = now()
    with stage.killed([dead]), stage.frozen([frozen]), stage.delayed(links_of(WORKERS, [slow]), 0.01):
        fault(stage)
    # A new process did not see the node go, and may rightly find that others have watched its guard out.
    restarted = {span.subject for span in stage.history.faults if span.state == "down" and span.start > since}
    stage.wait_for_state([dead], ["guarded"], since, seen_by=[each for each in WORKERS if each not in restarted])


def hot_accounts(stage: Stage) -> None:
    """As mixed, while transfers and deposits compete for three accounts without a rest. Both kinds are served."""
    with stage.all_ordered("rush"):
        rush.run_calmly(stage)
        mixed(stage)
        rush.wait_for_progress(stage)
    for line in rush.summary(stage.history):
        stage.say(f"  {line}")


def partitions(stage: Stage) -> None:
    """Workers share ten partitions, and join, leave, pause and die while nodes fail. The shares come out even."""
    leaver, victim, paused, cut_off = stage.random.sample(WORKERS, len(WORKERS))
    dead, frozen, *others = stage.pick_nodes(5)
    with stage.all_ordered("share", [victim, paused, cut_off]):
        with stage.ordered(leaver, "share"):
            sharing.wait_for_even_shares(stage, WORKERS)
            since = now()
            with stage.killed([dead]), stage.frozen([frozen]), stage.fault([victim], "down"):
                stage.backend.kill(victim)
                stage.wait_for_state([dead, frozen], SILENT, since, seen_by=[leaver, paused, cut_off])
                sharing.wait_for_even_shares(stage, [leaver, paused, cut_off])
            stage.start_workers([victim])
            sharing.wait_for_even_shares(stage, WORKERS)
            with (
                sharing.paused_before_a_write(stage, paused),
                stage.delayed([(cut_off, node) for node in others], None),
            ):
                sharing.wait_for_even_shares(stage, [leaver, victim])
        sharing.wait_for_even_shares(stage, [victim, paused, cut_off])
        with stage.ordered(leaver, "share"):
            with stage.frozen(others):
                stage.wait_for("every owner to give up", lambda: not any(sharing.held_by(stage, w) for w in WORKERS))
            sharing.wait_for_even_shares(stage, WORKERS, lasting=stage.ttl)
            sharing.wait_for_writes(stage, WORKERS)


def restart_and_see_guarded(stage: Stage, nodes: Sequence[str]) -> None:
    since = now()
    stage.restart_empty(nodes)
    stage.wait_for_state(nodes, ["guarded"], since)


def expect_refused(contest: Contest) -> None:
    expect(not contest.had_two_holders, f"{contest.rival} was granted the lock that {contest.lease.worker} held")


def expect_guarded(stage: Stage, contest: Contest, nodes: Sequence[str]) -> None:
    lease = contest.lease
    for node in nodes:
        view = stage.history.views[contest.rival, node]
        expect(
            any(span.state == "guarded" and lease.granted < span.start < lease.end for span in view),
            f"{contest.rival} did not guard {node}",
        )


def wait_until_told(stage: Stage, lease: Lease) -> None:
    stage.wait_for(f"{lease.worker} to hear of its loss", lambda: lease.lost < now())


SINGLE_FAULTS: list[Callable[[Stage], None]] = [
    kill_minority,
    kill_majority,
    freeze_nodes,
    empty_restart,
    stale_restart,
    rolling_restart,
    partition,
    slow_links,
    pause_holder,
    kill_holder,
    flush,
    promoted_replica,
    cut_over,
    rollback,
]
# These stay out of `mixed`, since fences need not rise once nodes whose clocks have disagreed lose their data.
CLOCK_FAULTS = [one_clock, all_clocks, shared_clock]
SCENARIOS = [*SINGLE_FAULTS, *CLOCK_FAULTS, mixed, hot_accounts, burst, partitions]
