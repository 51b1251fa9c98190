"""The faults that strike a replica while it holds a lock. Each function is one round, with many strikes."""

import contextlib
from collections.abc import Iterator

from ..rig.links import links_of
from .aim import freeze_a_holder, freeze_after, phases, successor_of
from .attempt import Attempt
from .replica import Replica
from .stage import Stage
from .supervisor import GRACE_SECONDS

LATE_WAKES, KILLS, CUTS, STOPS = 10, 10, 5, 8  # In a round.
RIVAL_SECONDS = 10  # How long after a lease's end a rival may take to ask for the lock.
MAX_MISSES = 3  # So many pauses in a row with no rival end the round.


def pause_holder(stage: Stage, count: int = LATE_WAKES) -> None:
    """A holder is frozen until another replica has had its lock. It wakes after that one's work, or in the middle."""
    # A wake in the middle needs two replicas at the right point, so it gets twice as many tries.
    pauses = [(_wake_after, phase) for phase in phases(stage, count)]
    pauses += [(_wake_during, phase) for phase in phases(stage, 2 * count)]
    stage.random.shuffle(pauses)
    misses = 0
    for wake, phase in pauses:
        attempt = _freeze(stage, phase)
        if successor := _wait_for_successor(stage, attempt, RIVAL_SECONDS):
            wake(stage, attempt, successor)
            misses = 0
        else:
            stage.resume(attempt.owner)
            stage.uncontested.add(attempt.key)
            misses += 1
        if misses == MAX_MISSES:
            return


def kill_holder(stage: Stage, count: int = KILLS) -> None:
    """A holder is killed, and started again once another replica has its lock."""
    for phase in phases(stage, count):
        replica, attempt = _freeze_to_end(stage, phase, "killed")
        with stage.fault([replica.name], "down"):
            replica.kill()
            _wait_for_successor(stage, attempt)
            replica.start()


def cut_holder(stage: Stage, count: int = CUTS) -> None:
    """A holder is cut off from all nodes. It runs on, while another replica has its lock."""
    for phase in phases(stage, count):
        attempt = freeze_a_holder(stage, phase)
        stage.note(f"{attempt.owner} is cut off while it holds {attempt.name}")
        with stage.fault([attempt.owner], "cut"), stage.delayed(links_of([attempt.owner]), None):
            stage.resume(attempt.owner)
            _wait_for_successor(stage, attempt)
            stage.linger(1)
        # What the links have held back now reaches the nodes, and would look like new leases.
        stage.linger(0.1)


def stop_holder(stage: Stage, count: int = STOPS) -> None:
    """A holder gets SIGTERM, as in a deployment, and is started again."""
    for phase in phases(stage, count):
        replica, _ = _freeze_to_end(stage, phase, "asked to stop")
        with stage.fault([replica.name], "stopping"):
            if not replica.stop(stage.wait):
                stage.note(f"{replica.name} has not stopped in {GRACE_SECONDS} s, and is killed")
        if not replica.problems:
            replica.start()
        stage.wait_for_locking("after a replica was stopped")
        stage.linger(0.5)


@contextlib.contextmanager
def under_a_frozen_holder(stage: Stage) -> Iterator[None]:
    """For a fault of the nodes. The holder cannot renew or hear of it, so its lock must stay shut for its ttl."""
    attempt = _freeze(stage, stage.random.random())
    yield
    if successor := _wait_for_successor(stage, attempt, stage.holdings.max_ttl):
        _wake_after(stage, attempt, successor)
    else:
        stage.resume(attempt.owner)


def _freeze(stage: Stage, phase: float) -> Attempt:
    attempt = freeze_a_holder(stage, phase)
    stage.note(f"{attempt.owner} is frozen while it holds {attempt.name}", stage.paused[attempt.owner].start)
    return attempt


def _freeze_to_end(stage: Stage, phase: float, fate: str) -> tuple[Replica, Attempt]:
    """The replica is still frozen, and the signal that ends it also wakes it."""
    attempt = freeze_a_holder(stage, phase)
    stage.end_pause(attempt.owner)
    stage.note(f"{attempt.owner} is {fate} while it holds {attempt.name}")
    return stage.replicas[attempt.owner], attempt


def _wait_for_successor(stage: Stage, attempt: Attempt, longer: float = 0) -> Attempt | None:
    """A single try gets a dead holder's lock within two ttls."""
    ttl = stage.holdings.max_ttl
    successor = successor_of(stage, attempt, 2 * ttl + longer if len(stage.replicas) > 1 else ttl)
    if successor:
        stage.takeovers += 1
        stage.note(f"{successor.owner} is granted {attempt.name}", successor.granted)
    return successor


def _wake_after(stage: Stage, attempt: Attempt, successor: Attempt) -> None:
    """A late write must then be refused. A successor that keeps its lock has worked after half a ttl."""
    stage.poll(lambda: successor.releases, stage.ttl / 2)
    stage.note(f"{attempt.owner} wakes after the work of {successor.owner}")
    stage.resume(attempt.owner)
    _let_it_act(stage, attempt)


def _wake_during(stage: Stage, attempt: Attempt, successor: Attempt) -> None:
    """If both have read and neither has written, a fence that guards only the writes lets both of them in."""
    point = min(stage.paused[attempt.owner].start - attempt.granted, stage.ttl)
    if successor.owner not in stage.replicas or not freeze_after(stage, successor, point):
        _wake_after(stage, attempt, successor)
        return
    stage.note(f"{attempt.owner} wakes while {successor.owner} is frozen at the same point of its work")
    stage.resume(attempt.owner)
    _let_it_act(stage, attempt)
    stage.resume(successor.owner)


def _let_it_act(stage: Stage, attempt: Attempt) -> None:
    stage.wait(min(0.1 + 2 * (stage.holdings.usual_hold(attempt.key) or 0), stage.ttl / 4))
