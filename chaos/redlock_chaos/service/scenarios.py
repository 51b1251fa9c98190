"""The faults of nodes and links that the user's service must survive. Each function is one round, on healthy nodes.

To add one, write its round here and list it in NODE_FAULTS. Its name and its docstring are what --list shows. It may
draw from `stage.random` only in ways that do not depend on the service, or a seed would not replay it.
"""

import math
from collections.abc import Callable, Sequence

from ..common import GUEST, NODES, name_of
from ..rig.links import links_of
from .holder_faults import cut_holder, kill_holder, pause_holder, stop_holder, under_a_frozen_holder
from .stage import Stage


def kill_minority(stage: Stage) -> None:
    """Two nodes are killed. Grants go on."""
    with stage.killed(stage.pick_nodes(2)):
        stage.linger(1)
        stage.wait_for_locking("while two nodes were dead")


def kill_majority(stage: Stage) -> None:
    """Three nodes are killed, so every acquire is unavailable. All replicas meet that at the same instant."""
    with stage.killed(stage.pick_nodes(3)):
        _hold_outage(stage)


def freeze_nodes(stage: Stage) -> None:
    """Two nodes freeze, and grants go on. A third freezes. Then all run the commands that piled up."""
    third, *two = stage.pick_nodes(3)
    with stage.frozen(two):
        stage.linger(0.5)
        stage.wait_for_locking("while two nodes were frozen")
        with stage.frozen([third]):
            _hold_outage(stage)


def empty_restart(stage: Stage) -> None:
    """A quorum restarts with its data wiped, under a holder."""
    with under_a_frozen_holder(stage):
        stage.restart_empty(stage.pick_nodes(3))


def stale_restart(stage: Stage) -> None:
    """A quorum restarts from a snapshot that is older than the holder's lease and the latest fences."""
    nodes = _take_snapshots(stage)
    with under_a_frozen_holder(stage):
        stage.restart_from_snapshot(nodes)


def rolling_restart(stage: Stage) -> None:
    """Each node in turn restarts empty, once the one before it votes again."""
    for node in stage.pick_nodes(len(NODES)):
        stage.restart_empty([node])
        stage.wait_for_guards()


def partition(stage: Stage) -> None:
    """Replicas see different majorities, which share one node. One of several is left with a minority."""
    a, b, shared, c, d = stage.pick_nodes(5)
    left, *others = stage.random.sample(list(stage.replicas), len(stage.replicas))
    cut = links_of([left], [c, d]) + links_of([*others, GUEST], [a, b]) + links_of(others[:1], [shared])
    with stage.delayed(cut, None):
        stage.linger(2)
        stage.wait_for_locking("in a partition")


def slow_links(stage: Stage) -> None:
    """Every link is slow, and those to two nodes take 0.4 s or more each way."""
    nodes, clients = stage.pick_nodes(5), [*stage.replicas, GUEST]
    with stage.delayed(links_of(clients, nodes[:3]), 0.02), stage.delayed(links_of(clients, nodes[3:]), 0.4):
        stage.linger(2)
        stage.wait_for_locking("over slow links")


def flush(stage: Stage) -> None:
    """Every node is flushed under a holder."""
    with under_a_frozen_holder(stage):
        stage.flush()


def promoted_replica(stage: Stage) -> None:
    """A replica of Redis that missed the latest keys takes a node's address, under a holder."""
    (node,) = stage.pick_nodes(1)
    with stage.standing_by([node]):
        stage.copy_to_standby(node)
        with under_a_frozen_holder(stage):
            stage.promote_standby(node)
        stage.wait_for_guards()


def cut_over(stage: Stage) -> None:
    """All addresses move to standbys that have never served a lock, under a holder."""
    with stage.standing_by(NODES):
        with under_a_frozen_holder(stage):
            stage.cut_over()
        stage.wait_for_locking("on the standbys")


def rollback(stage: Stage) -> None:
    """A quorum goes back to a snapshot with no restart, under a holder."""
    nodes = _take_snapshots(stage)
    with under_a_frozen_holder(stage):
        stage.roll_back(nodes)


def one_clock(stage: Stage) -> None:
    """The clock of one node steps forward under a holder, and later back."""
    _step_clocks(stage, stage.pick_nodes(1))


def all_clocks(stage: Stage) -> None:
    """Every node's clock steps forward, which expires all of a holder's keys, and later back."""
    _step_clocks(stage, NODES)


def mixed(stage: Stage) -> None:
    """All the single faults but clock steps, in a seeded order. Holders are struck while nodes are in trouble too."""
    possible = [fault for fault in HOLDER_FAULTS if len(stage.replicas) > 1 or fault not in NEED_RIVALS]
    if stage.random.random() < 0.5:
        fault = stage.random.choice(NODE_FAULTS)
        stage.note(f"fault: {name_of(fault)}")
        fault(stage)
        return
    strike = stage.random.choice(possible)
    dead, frozen = stage.pick_nodes(2)
    stage.note(f"fault: {name_of(strike)}, with {dead} dead and {frozen} frozen")
    with stage.killed([dead]), stage.frozen([frozen]):
        strike(stage, 2)


def _hold_outage(stage: Stage) -> None:
    """Replicas that go on with no lock seldom meet by chance. After a pause, all their waits end together."""
    stage.linger(0.5)
    for _ in range(2):
        for name in stage.replicas:
            stage.pause(name)
        stage.linger(0.5)
        for name in stage.replicas:
            stage.resume(name)
        stage.linger(0.5)


def _take_snapshots(stage: Stage) -> list[str]:
    """A client notices a rollback by its health checks, which come every two seconds."""
    nodes = stage.pick_nodes(3)
    for node in nodes:
        stage.nodes.take_snapshot(node)
    stage.wait(2.5)
    return nodes


def _step_clocks(stage: Stage, nodes: Sequence[str]) -> None:
    """Fences follow the clocks, and stay in the user's data. So the step is small, and true time catches up with it."""
    seconds = max(math.ceil(stage.holdings.max_ttl) + 1, 5)
    with under_a_frozen_holder(stage):
        stage.step_clocks(nodes, seconds)
    stage.step_clocks(nodes, -seconds)
    stage.wait(seconds)


HOLDER_FAULTS: list[Callable[[Stage, int], None]] = [pause_holder, kill_holder, cut_holder, stop_holder]
NEED_RIVALS = [pause_holder, cut_holder]
NODE_FAULTS = [
    kill_minority,
    kill_majority,
    freeze_nodes,
    empty_restart,
    stale_restart,
    rolling_restart,
    partition,
    slow_links,
    flush,
    promoted_replica,
    cut_over,
    rollback,
]
CLOCK_FAULTS = [one_clock, all_clocks]
SCENARIOS: list[Callable[..., None]] = [*HOLDER_FAULTS, *NODE_FAULTS, *CLOCK_FAULTS, mixed]
DEFAULTS: list[Callable[..., None]] = [pause_holder, kill_holder, kill_majority, cut_holder, stop_holder, mixed]
