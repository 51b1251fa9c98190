"""Runs one scenario on the user's service, from the start of its replicas to the check of its data."""

import contextlib
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..common import GUEST, NODES, PATIENCE, Failure, expect, now
from ..console import Console
from ..files import COMMAND_PROGRAM
from ..leases import Span
from ..rig.clocks import Clocks
from ..rig.stage import Rig
from ..suite import Plan, Result, Scenario, Suite
from .deployment import Deployment
from .holder_faults import pause_holder
from .pace import LINK_DELAY
from .processes import run_once
from .replica import Replica
from .scenarios import CLOCK_FAULTS, SCENARIOS
from .stage import ReplicaFailed, Stage
from .supervisor import GRACE_SECONDS
from .verdict import CHECK_SECONDS, Verdict

CATALOGUE = [Scenario(play) for play in SCENARIOS]

FIRST_LOCK_SECONDS = 30
# Our nodes have no password and no TLS. The library takes an empty variable for one that is not set.
UNSET = ("PASSWORD_FILE", "TLS_CA_FILE", "TLS_CERT_FILE", "TLS_KEY_FILE", "TLS_SERVER_NAME")


class ServiceSuite(Suite):
    link_delay = LINK_DELAY
    stops_at_failure = True  # The service's data may be spoilt by then, which would fail every later check too.

    def __init__(
        self, plan: Plan, deployment: Deployment, replicas: int, check: str | None, scenarios: Sequence[Scenario]
    ) -> None:
        self._plan, self._deployment, self._check = plan, deployment, check
        self._names = [f"replica{number + 1}" for number in range(replicas)]
        self.clients = [*self._names, GUEST]
        self._moves_clocks = any(scenario.play in CLOCK_FAULTS for scenario in scenarios)
        self._replicas: list[Replica] = []

    def open(self, rig: Rig, console: Console) -> None:
        """The nodes serve the whole run, as the service's data does."""
        self._rig, self._console, self._clocks = rig, console, Clocks(rig.backend)
        if not self._check:
            console.say("There is no --check, so only the replicas' exits and their leases are judged.")
        rig.nodes.define(self._clocks if self._moves_clocks else None)
        rig.nodes.start(*NODES)
        self._deployment.open(rig, {each: self._variables(each, self._deployment.links_host) for each in self.clients})
        self._wait_until_nodes_vote()

    def close(self) -> None:
        with contextlib.ExitStack() as steps:
            steps.callback(self._deployment.close)
            for replica in self._replicas:
                steps.callback(replica.kill)

    def run(self, scenario: Scenario) -> Result:
        self._replicas = [self._deployment.replica(name) for name in self._names]
        stage = Stage(self._rig, self._clocks, self._replicas, f"{self._plan.seed} {scenario.name}", self._plan.ttl)
        verdict = Verdict(scenario, stage)
        with self._console.progress(scenario.name, stage.tally), contextlib.closing(stage.watch):
            try:
                self._play_rounds(scenario, stage)
            except ReplicaFailed:
                pass
            except Failure as failure:
                verdict.fail(str(failure))
            verdict.expect_a_lock()
            self._stop_replicas(stage)
            verdict.judge_replicas()
            if self._check:
                variables = {**self._variables(GUEST), **self._deployment.check_variables()}
                verdict.judge_check(*run_once(self._check, variables, CHECK_SECONDS))
        result = verdict.result()
        for line in (stage.tally(), *verdict.last_words(), *(self._deployment.failures() if result.problems else ())):
            self._console.say(f"  {line}")
        return result

    def _variables(self, client: str, host: str = "") -> dict[str, str]:
        variables = {f"REDLOCK_{name}": "" for name in UNSET}
        variables["REDLOCK_NODES"] = self._rig.links.nodes_for(client, host)
        variables["REDLOCK_MAX_TTL"] = f"{self._plan.ttl * 1000:.0f}ms"
        if self._plan.expiry:
            variables["REDLOCK_EXPIRY"] = self._plan.expiry
        if client != GUEST:
            variables["REDLOCK_REPLICA"] = str(self._names.index(client) + 1)
        return variables

    def _wait_until_nodes_vote(self) -> None:
        """A service in production does not start on nodes that are all in their restart guard."""
        limit = PATIENCE + self._plan.ttl
        doctor = shlex.join([str(COMMAND_PROGRAM), "doctor", "--wait-ready", f"{limit:.0f}s"])
        status, output = run_once(doctor, {**self._variables(GUEST), "REDLOCK_RESTART_GUARD": "1"}, 2 * limit)
        if status != 0:
            for line in output.last_words(30):
                self._console.say(f"  redlock doctor | {line}")

    def _play_rounds(self, scenario: Scenario, stage: Stage) -> None:
        for replica in self._replicas:
            replica.start()
        self._deployment.start_callers()
        if not stage.poll(lambda: stage.holdings.grants, FIRST_LOCK_SECONDS + 2 * self._plan.ttl):
            return
        start = now()
        while True:
            stage.linger(0.5)
            scenario.play(stage)
            expect(
                stage.takeovers or scenario.play is not pause_holder,
                "no other replica took a frozen holder's lock, so nothing was tested: let the replicas share names",
            )
            stage.wait_for_guards()
            stage.wait_for_locking("once the fault was over")
            if now() - start >= self._plan.duration:
                break
        stage.backend.check()

    def _stop_replicas(self, stage: Stage) -> None:
        """A scenario that has failed can leave its fault in place, which would fail its replicas and its check too."""
        self._rig.links.mend()
        if dead := [node for node in NODES if node not in stage.backend.started]:
            stage.nodes.start(*dead)
            self._wait_until_nodes_vote()
        for name in list(stage.paused):
            stage.resume(name)
        stage.faults += [Span(name, "stopping", now()) for name in self._names]
        with ThreadPoolExecutor(len(self._replicas)) as pool:
            stops = {replica.name: pool.submit(replica.stop) for replica in self._replicas}
            while not all(stop.done() for stop in stops.values()):
                with contextlib.suppress(Failure):
                    stage.watch.read(0.02)
        with contextlib.suppress(Failure):
            stage.watch.read(0.02)
        for name in [name for name, stop in stops.items() if not stop.result()]:
            stage.note(f"{name} has not stopped in {GRACE_SECONDS} s, and is killed")
