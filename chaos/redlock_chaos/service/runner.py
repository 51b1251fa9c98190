"""Runs one scenario on the user's service, from the start of its replicas to the check of its data."""

import contextlib
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..common import GUEST, NODES, PATIENCE, Failure, expect, now
from ..console import Console
from ..files import COMMAND_PROGRAM
from ..leases import Lease, Pair, Span, conflicts
from ..rig.clocks import Clocks
from ..rig.stage import Rig
from ..suite import Plan, Result, Scenario, Suite
from .aim import LINK_DELAY
from .attempt import UNKNOWN
from .deployment import Deployment
from .output import Output
from .processes import run_once
from .replica import Problem, Replica, describe
from .scenarios import CLOCK_FAULTS, SCENARIOS
from .stage import ReplicaFailed, Stage
from .supervisor import GRACE_SECONDS

CATALOGUE = [Scenario(play) for play in SCENARIOS]

FIRST_LOCK_SECONDS = 30
CHECK_SECONDS = 600
CHECK = "the check"
NO_LOCK = "the service never took a lock"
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
        start, problems = now(), []

        def status() -> str:
            return f"{len(stage.holdings.grants):,} grants, {stage.strikes} holders struck"

        with self._console.progress(scenario.name, status), contextlib.closing(stage.watch):
            try:
                self._play_rounds(scenario, stage)
            except ReplicaFailed:
                pass
            except Failure as failure:
                problems.append(Problem(now(), str(failure), self._names[0]))
            self._stop_replicas(stage)
            end = now()
            outputs = {replica.name: replica.output for replica in self._replicas}
            problems += [problem for replica in self._replicas for problem in replica.problems]
            leases = stage.holdings.leases()
            overlaps = conflicts(leases, lambda lease: lease.end)
            problems += [_describe_overlap(pair, start) for pair in overlaps[:1]]
            if not leases and not any(problem.text.startswith(NO_LOCK) for problem in problems):
                problems.append(Problem(now(), self._no_lock()))
            if self._check:
                outputs[CHECK], complaint = self._run_check(self._check)
                problems += [Problem(now(), complaint, CHECK)] if complaint else []

        problems.sort(key=lambda problem: problem.at)
        self._console.say(f"  {status()}")
        for problem in [problem for problem in problems if problem.culprit][:1]:
            for line in outputs[problem.culprit].last_words():
                self._console.say(f"  {problem.culprit} | {line}")
        return Result(
            scenario,
            start,
            end,
            clients=[*self._names, *{lease.worker for lease in leases if lease.worker == UNKNOWN}],
            leases=leases,
            spans=stage.faults,
            overlaps=overlaps,
            figures={
                "grants": str(len(leases)),
                "holders struck": str(stage.strikes),
                "overlaps": str(len(overlaps)),
                "longest outage": f"{_longest_outage(leases, end):.2f} s",
            },
            problems=[problem.text for problem in problems],
            events=sorted(stage.events, key=lambda line: line.at),
            outputs={
                name: output.around(now() if name == CHECK else problems[0].at)
                for name, output in outputs.items()
                if problems
            },
        )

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
        doctor = shlex.join([str(COMMAND_PROGRAM), "doctor", "--wait-all", f"{limit:.0f}s"])
        status, output = run_once(doctor, {**self._variables(GUEST), "REDLOCK_RESTART_GUARD": "1"}, 2 * limit)
        if status != 0:
            for line in output.last_words(30):
                self._console.say(f"  redlock doctor | {line}")

    def _play_rounds(self, scenario: Scenario, stage: Stage) -> None:
        for replica in self._replicas:
            replica.start()
        self._deployment.start_callers()
        first_lock = stage.poll(lambda: stage.holdings.grants, FIRST_LOCK_SECONDS + 2 * self._plan.ttl)
        expect(first_lock, self._no_lock())
        start = now()
        while True:
            stage.linger(0.5)
            scenario.play(stage)
            stage.wait_for_guards()
            stage.wait_for_locking("once the fault was over")
            if now() - start >= self._plan.duration:
                break
        stage.backend.check()

    def _no_lock(self) -> str:
        return (
            f"{NO_LOCK}, so nothing was tested. It must read REDLOCK_NODES, have work to do, and ask for no ttl above "
            f"--ttl, which is {self._plan.ttl:g} s"
        )

    def _stop_replicas(self, stage: Stage) -> None:
        """A scenario that has failed can leave its fault in place, in which a replica could not stop cleanly."""
        self._rig.links.mend()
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

    def _run_check(self, command: str) -> tuple[Output, str]:
        """Gives its output, and what is wrong."""
        variables = {**self._variables(GUEST), **self._deployment.check_variables()}
        status, output = run_once(command, variables, CHECK_SECONDS)
        if status is None:
            return output, f"{CHECK} did not end in {CHECK_SECONDS} s"
        return output, f"{CHECK} {describe(status)}" if status else ""


def _describe_overlap(pair: Pair, start: float) -> Problem:
    first, second = pair
    return Problem(
        second.granted,
        f"two holders: at {second.granted - start:.2f} s, {second.worker} was granted {second.names[0]} while the "
        f"lease of {first.worker} was valid. Look for a restart guard that is off, or for classic expiry",
    )


def _longest_outage(leases: Sequence[Lease], end: float) -> float:
    """The longest time after the first grant in which nothing was held."""
    longest, covered = 0.0, leases[0].granted if leases else end
    for lease in leases:
        longest, covered = max(longest, lease.granted - covered), max(covered, lease.end)
    return longest
