"""Faults that take a held key away with no restart. A scenario and its control play the same schedule from here."""

import re
from collections.abc import Sequence

from ..common import NODES, WORKERS, at_once, expect, now
from ..leases import Lease
from .contest import Contest, play_contest, until_decided
from .newcomers import newcomers
from .stage import Stage

STEP_SECONDS = 3600  # No ttl is longer.


def step_one_clock(stage: Stage) -> Contest:
    quorum = stage.pick_nodes(3)
    return _step_node_clocks(stage, quorum[:1], held_on=quorum)


def step_all_clocks(stage: Stage) -> Contest:
    return _step_node_clocks(stage, NODES, held_on=NODES)


def step_shared_clock(stage: Stage) -> Contest:
    """The rival and one more worker are new, and so cannot see the step. The last worker runs through it."""

    def play(holder: str, rival: str) -> Contest:
        with newcomers(stage, [rival, _bystanders(holder, rival)[0]]) as arrive:

            def strike(lease: Lease) -> None:
                _step_clocks(stage, lease, NODES, WORKERS)
                arrive(NODES)

            contest = play_contest(stage, holder, rival, held_on=NODES, strike=strike, code="busy")
        for worker in WORKERS:
            reading = now() + stage.history.wall_leads[worker]
            expect(stage.clocks.has_followed(worker, reading), f"the clock of {worker} did not move")
        return contest

    return until_decided(stage, play)


def flush_all(stage: Stage) -> Contest:
    def strike(lease: Lease) -> None:
        stage.flush()
        _expect_gone(stage, lease, NODES)

    return until_decided(
        stage,
        lambda holder, rival: play_contest(stage, holder, rival, held_on=NODES, strike=strike, code="unavailable"),
    )


def promote_replica(stage: Stage, quorum: Sequence[str]) -> Contest:
    """The replica is that of the quorum's first node. It has that node's data from before the hold."""
    master = quorum[0]

    def play(holder: str, rival: str) -> Contest:
        # A client that knew the old master would see the change, and might pass that on through the new one.
        old_links = [(client, master) for client in WORKERS if client not in (holder, rival)]
        with stage.standing_by([master]) as (replica,):
            stage.copy_to_standby(master)
            with stage.delayed(old_links, None), newcomers(stage, [rival]) as arrive:

                def strike(lease: Lease) -> None:
                    stage.promote_standby(master)
                    _expect_gone(stage, lease, [replica])
                    arrive([master])

                return play_contest(stage, holder, rival, held_on=quorum, strike=strike, code="busy")

    return until_decided(stage, play)


def cut_over(stage: Stage) -> Contest:
    """All workers but the holder are new, since one that knew the old servers would see the change."""

    def play(holder: str, rival: str) -> Contest:
        with stage.standing_by(NODES) as standbys:
            _wait_until_old(stage, standbys)
            with newcomers(stage, [rival, *_bystanders(holder, rival)]) as arrive:

                def strike(lease: Lease) -> None:
                    stage.cut_over()
                    arrive(NODES)

                contest = play_contest(stage, holder, rival, held_on=NODES, strike=strike, code="unavailable")
            for standby in standbys:
                expect(stage.nodes.calls(standby, "set"), f"no worker asked {standby} for a lock")
        return contest

    return until_decided(stage, play)


def roll_back(stage: Stage, quorum: Sequence[str]) -> Contest:
    def strike(lease: Lease) -> None:
        stage.roll_back(quorum)
        _expect_gone(stage, lease, quorum)

    def play(holder: str, rival: str) -> Contest:
        for node in quorum:
            stage.nodes.take_snapshot(node)
        _wait_for_health_checks(stage, quorum)
        contest = play_contest(stage, holder, rival, held_on=NODES, strike=strike, code="unavailable")
        for node in quorum:
            stage.nodes.expect_snapshot(node)
        return contest

    return until_decided(stage, play)


def _step_node_clocks(stage: Stage, nodes: Sequence[str], held_on: Sequence[str]) -> Contest:
    def strike(lease: Lease) -> None:
        _step_clocks(stage, lease, nodes)

    return until_decided(
        stage, lambda holder, rival: play_contest(stage, holder, rival, held_on=held_on, strike=strike, code="busy")
    )


def _step_clocks(stage: Stage, lease: Lease, nodes: Sequence[str], workers: Sequence[str] = ()) -> None:
    """The clocks stay ahead, since a step back would make every key of that moment last an hour."""
    # A fault that is recorded for a worker would excuse it from hearing of a loss in time.
    with stage.fault(nodes, "clock stepped"):
        stage.clocks.step([*nodes, *workers], STEP_SECONDS)
    for node, reading in zip(nodes, at_once(stage.nodes.time, nodes), strict=True):
        expect(stage.clocks.has_followed(node, reading), f"the clock of {node} did not move")
    _expect_gone(stage, lease, nodes)


def _expect_gone(stage: Stage, lease: Lease, nodes: Sequence[str]) -> None:
    at_once(lambda node: expect(not stage.nodes.has_key(node, lease), f"{node} still has the holder's key"), nodes)


def _bystanders(holder: str, rival: str) -> list[str]:
    return [worker for worker in WORKERS if worker not in (holder, rival)]


def _wait_until_old(stage: Stage, servers: Sequence[str]) -> None:
    """Until a client that believed uptime would let them vote. It would take a second off, and allow for drift."""
    stage.wait_for(
        "the standbys to outlive the guard",
        lambda: all(stage.nodes.uptime(server) - 1 > stage.ttl * 1.02 for server in servers),
    )


def _wait_for_health_checks(stage: Stage, nodes: Sequence[str]) -> None:
    """Each check renews its client's note. The second shows that the answer to the first has arrived."""
    expiries: dict[tuple[str, str], set[float]] = {(worker, node): set() for worker in WORKERS for node in nodes}

    def all_renewed_twice() -> bool:
        for node in nodes:
            notes = stage.nodes.notes(node)
            for worker in WORKERS:
                address = stage.links.address(worker, node)
                own = (expiry for note, expiry in notes.items() if address in re.split("[=, ]", note))
                expiries[worker, node].add(max(own, default=0))
        return all(len(seen) > 2 for seen in expiries.values())

    stage.wait_for(f"every worker to check {', '.join(nodes)}", all_renewed_twice)
