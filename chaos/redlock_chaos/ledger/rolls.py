"""Restarts of all nodes in turn, under load. They differ only in the gate between one node and the next."""

import secrets
import shlex
import time
from collections.abc import Callable

from ..common import GUEST, NODES, PATIENCE, WORKERS, Failure, expect, now, output_of, succeeds
from ..files import COMMAND_PROGRAM, READY_SCRIPT
from ..leases import Lease
from ..rig.links import links_of
from ..service.processes import ProcessReplica
from .names import CLIENTS
from .roll_cost import RollCost, cost_since
from .stage import Stage

Step = Callable[[Stage, str], None]  # Restarts the node, and returns when the next may follow.

LEAST_TTL = 8  # A shorter guard can end while the next container restarts, and then no gate is needed.
STAMP = "__redlock__:stamp"
ROUTING_SECONDS = 3  # How long a new pod stays out of its clients' reach.


def kubernetes_roll(stage: Stage) -> None:
    """Each node in turn restarts, gated by the manifests' readiness probe. No lease is lost, no call unavailable."""
    _expect_no_cost(stage, _replace_pod)


def doctor_roll(stage: Stage) -> None:
    """The same, gated by `redlock doctor --wait-all`."""
    _expect_no_cost(stage, _restart_and_ask_doctor)


def ungated_roll(stage: Stage) -> None:
    """The control of those two: the next node restarts once the last one answers. Leases are lost, and calls fail."""
    cost = _roll(stage, _restart)
    expect(cost.lost and cost.unavailable, "a roll with no gate must cost leases and calls, or the gates prove nothing")


def _expect_no_cost(stage: Stage, step: Step) -> None:
    # Cron jobs know a node only by what it tells them, so new processes must get their quorum too.
    job = shlex.join([str(COMMAND_PROGRAM), "run", "--nonblock", "--conflict-exit-code=0", "cron", "--", "true"])
    cron = ProcessReplica("the cron job", job, stage.settings_for(GUEST))
    cron.start()
    try:
        cost = _roll(stage, step)
    finally:
        cron.stop()
    for problem in cron.problems:
        raise Failure(problem.text)
    expect(not cost.lost and not cost.unavailable, f"the roll was not free: {cost}")


def _roll(stage: Stage, step: Step) -> RollCost:
    """Two workers each hold a lease throughout, and a third keeps asking for one of those."""
    payer, keeper, rival = stage.random.sample(WORKERS, 3)
    since = now()
    with stage.parked(payer) as transfer, stage.ordered(keeper, "hold"):
        held = [transfer, stage.wait_for_parked(keeper)]
        with stage.ordered(rival, "ask"):
            for node in stage.pick_nodes(len(NODES)):
                step(stage, node)
            _wait_for_renewal_or_loss(stage, held)
    cost = cost_since(stage.history, since)
    stage.say(f"  {cost}")
    return cost


def _wait_for_renewal_or_loss(stage: Stage, leases: list[Lease]) -> None:
    """A lease that has outlived the last restart by a ttl was renewed on the new servers alone."""
    due = now() + stage.ttl
    stage.wait_for("the long leases to be renewed", lambda: all(each.until > due or each.lost < due for each in leases))


def _restart(stage: Stage, node: str) -> None:
    stage.restart_empty([node])


def _restart_and_ask_doctor(stage: Stage, node: str) -> None:
    _restart(stage, node)
    limit = f"{PATIENCE + stage.ttl:.0f}s"
    output_of(COMMAND_PROGRAM, "doctor", "--wait-all", limit, environment=stage.settings_for(GUEST))


def _replace_pod(stage: Stage, node: str) -> None:
    """Its clients hear nothing of its end, and reach its successor late, which starts their guards late."""
    since = now()
    with stage.delayed(links_of(CLIENTS, [node]), None):
        _restart(stage, node)
        time.sleep(ROUTING_SECONDS)

    # What the pod's start.sh gives its probe.
    folder, password = stage.backend.folder(node), secrets.token_hex()
    (folder / "probe-password").write_text(password)
    stage.nodes.command(node, "ACL", "SETUSER", "probe", "on", f">{password}", "+info", "+get", f"~{STAMP}")

    max_ttl = f"REDLOCK_MAX_TTL={stage.settings_for(GUEST)['REDLOCK_MAX_TTL']}"
    stage.wait_for(
        f"{node} to be ready", lambda: succeeds("env", f"--chdir={folder}", max_ttl, "sh", str(READY_SCRIPT))
    )
    # A quorum would hide a gate that is one node too early.
    for worker in WORKERS:
        latest = stage.history.views[worker, node][-1]
        expect(latest.state == "voting" and latest.start > since, f"{node} was ready before it voted for {worker}")


ROLLS = [kubernetes_roll, doctor_roll, ungated_roll]
