"""Freezes a replica at a chosen point of its hold. Every fault of a holder starts with that.

A service's bugs lie between two of its steps, such as a read and a write, and a hold can be as short as a millisecond.
So a point is a *phase*: a share of the usual hold, from 0 to 1. The replicas' links take a few milliseconds,
which lets us see a grant on the nodes before its replica does.
"""

import math
import time

from ..common import PATIENCE, expect, now
from .attempt import Attempt, process_of
from .stage import Stage

SETTLE_SECONDS = 0.03  # A release that has passed its link has been reported by then.
EXACT_TRIES, LEAST_SLACK = 4, 0.0005
GRANT_SECONDS = 1.0  # With no new grant for this long, a lease that is held will do.


def phases(stage: Stage, count: int) -> list[float]:
    """One from each equal part of the hold, so that no step longer than a part or two can be missed."""
    return [(part + stage.random.random()) / count for part in stage.random.sample(range(count), count)]


def freeze_a_holder(stage: Stage, phase: float) -> Attempt:
    """Tries until the nodes show that the frozen replica still has its lease."""
    deadline, tries = now() + PATIENCE, 0
    while True:
        attempt = _next_lease(stage)
        delay = stage.links.usual_delay
        work = max(min((stage.holdings.usual_hold(attempt.key) or stage.ttl) - 2 * delay, stage.ttl), 0)
        # On a busy machine we often wake too late for a short hold, and the next grant is a better chance.
        is_exact = tries < EXACT_TRIES and work < stage.ttl / 2
        if freeze_after(stage, attempt, delay + phase * work, max(work / 10, LEAST_SLACK) if is_exact else math.inf):
            stage.strikes += 1
            return attempt
        expect(now() < deadline, "no replica could be frozen before it released its lock, so no holder was tested")
        phase, tries = phase * 0.9, tries + 1


def freeze_after(stage: Stage, attempt: Attempt, seconds: float, slack: float = math.inf) -> bool:
    """That long after the grant, or up to `slack` later. False if it was too late, and the replica is then running."""
    due = attempt.granted + seconds
    if due - now() > SETTLE_SECONDS and stage.poll(lambda: bool(attempt.releases), due - now() - SETTLE_SECONDS):
        return False
    time.sleep(max(due - now(), 0))
    if now() - due > slack:
        return False
    stage.pause(attempt.owner)
    stage.wait(stage.links.usual_delay + SETTLE_SECONDS)
    if attempt.is_held(now()) and _has_process(stage, attempt):
        return True
    stage.resume(attempt.owner)
    return False


def successor_of(stage: Stage, attempt: Attempt, limit: float) -> Attempt | None:
    """The next grant of the key to another replica, as soon as there is one. A reader is no successor to a reader."""
    grants = stage.holdings.grants
    seen = len(grants)
    while seen and grants[seen - 1].granted > attempt.granted:
        seen -= 1

    def probe() -> Attempt | None:
        nonlocal seen
        fresh, seen = grants[seen:], len(grants)
        return next((other for other in fresh if _follows(other, attempt)), None)

    return stage.poll(probe, limit)


def _follows(other: Attempt, attempt: Attempt) -> bool:
    return other.key == attempt.key and other.owner != attempt.owner and not (other.is_shared and attempt.is_shared)


def _next_lease(stage: Stage) -> Attempt:
    """A writer's lease on a name that has had several owners is the best, since that one will pass to a rival."""
    holdings, since = stage.holdings, now()

    def rank(attempt: Attempt) -> tuple[bool, ...]:
        return attempt.key not in stage.uncontested, not attempt.is_shared, attempt.key in holdings.contended

    def best(granted_after: float) -> Attempt | None:
        """Of equals it gives the oldest, such as a leader's."""
        held = [each for each in holdings.held(now()) if each.granted > granted_after]
        ranked = sorted(held, key=rank, reverse=True)
        return next((each for each in ranked if each.owner not in stage.paused and _has_process(stage, each)), None)

    def fresh_and_good() -> Attempt | None:
        attempt = best(since)
        return attempt if attempt and all(rank(attempt)) else None

    return stage.poll(fresh_and_good, GRANT_SECONDS) or stage.wait_for("a replica to hold a lock", lambda: best(0))


def _has_process(stage: Stage, attempt: Attempt) -> bool:
    """A lease can outlive the process that took it, as a handle does."""
    return attempt.owner in stage.replicas and stage.replicas[attempt.owner].has_made(*process_of(attempt.token))
