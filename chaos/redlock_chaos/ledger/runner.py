"""Runs one of the ledger's scenarios from its first process to its verdict."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from ..common import WORKERS, Failure, expect, now, require_program
from ..console import Console
from ..files import BURST_PROGRAM, WORKER_PROGRAM
from ..leases import Span
from ..rig.stage import Rig
from ..suite import Plan, Result, Scenario, Suite
from .checker import Findings, check, complaints
from .controls import CONTROLS, unfenced_ledger
from .database import Ledger, server_files
from .history import KINDS
from .names import CLIENTS
from .rolls import LEAST_TTL, ROLLS
from .scenarios import CLOCK_FAULTS, SCENARIOS
from .stage import Stage

CATALOGUE = [Scenario(play, play in CONTROLS) for play in (*SCENARIOS, *ROLLS, *CONTROLS)]


class LedgerSuite(Suite):
    services = (*WORKERS, "sentinel", "ledger", "burst")
    clients = CLIENTS

    def __init__(self, plan: Plan) -> None:
        expect(
            WORKER_PROGRAM.exists(),
            "this build has no ledger, since libpq was missing: give --service, or install libpq-dev and build again",
        )
        require_program("psql", "postgresql")
        self._plan = plan

    def needs(self) -> Iterable[Path]:
        return BURST_PROGRAM, WORKER_PROGRAM, *server_files()

    def open(self, rig: Rig, console: Console) -> None:
        self._rig, self._console, self._ledger = rig, console, Ledger(rig.backend)

    def close(self) -> None:
        """The backend has started everything."""

    def run(self, scenario: Scenario) -> Result:
        plan, say = self._plan, self._console.say
        self._ledger.reset()
        self._rig.links.mend()
        ttl = max(plan.ttl, LEAST_TTL) if scenario.play in ROLLS else plan.ttl
        stage = Stage(self._rig, self._ledger, f"{plan.seed} {scenario.name}", ttl, plan.expiry, say)
        history = stage.history
        start, problems = now(), []
        try:
            with self._console.progress(scenario.name, lambda: f"{len(history.leases):,} grants"):
                if scenario.is_control:
                    scenario.play(stage)
                else:
                    stage.start_all(movable_clocks=scenario.play in CLOCK_FAULTS)
                    start = now()
                    self._play_rounds(scenario, stage)
            stage.backend.check()
        except Failure as failure:
            problems.append(str(failure))
        end = now()

        _stop(stage)
        if scenario.is_control:
            start = min((lease.granted for lease in history.leases), default=start)
        books = self._ledger.books()
        say(f"  ledger: {books}")
        findings = check(history, books, start, end)
        expects_wrong_total = scenario.play is unfenced_ledger
        expects_overlap = scenario.is_control and not expects_wrong_total
        problems += complaints(findings, () if scenario.is_control else KINDS, expects_overlap, expects_wrong_total)
        guarded = [span for view in history.views.values() for span in view if span.state == "guarded"]
        return Result(
            scenario,
            start,
            end,
            clients=WORKERS,
            leases=history.leases,
            spans=[*history.faults, *guarded],
            overlaps=findings.overlaps,
            figures=_figures(findings),
            problems=problems,
            passed_as="ok: wrong total" if expects_wrong_total else "ok: two holders" if expects_overlap else "ok",
        )

    def _play_rounds(self, scenario: Scenario, stage: Stage) -> None:
        start = now()
        while True:
            stage.linger(0.25)
            scenario.play(stage)
            stage.settle()
            stage.say(f"  {now() - start:4.0f} s, {len(stage.history.leases)} grants")
            if now() - start >= self._plan.duration:
                break
        stage.wait_for_enough_grants(KINDS)


def _stop(stage: Stage) -> None:
    with contextlib.suppress(Failure):
        stage.backend.check()  # Forgets services that have ended, which cannot be killed.
    stage.history.faults += [Span(worker, "stopped", now()) for worker in WORKERS]
    stage.backend.kill(*sorted(stage.backend.started.intersection(WORKERS)))
    stage.backend.kill(*sorted(stage.backend.started - {"links", "ledger"}))
    stage.read_history()


def _figures(found: Findings) -> dict[str, str]:
    return {
        "grants": str(found.grants.total()),
        "overlaps": str(len(found.overlaps)),
        "fence inversions": str(len(found.inversions)),
        "stale writes refused": str(found.stale_writes),
        "lost updates": str(len(found.lost_updates)),
        "longest outage": f"{found.longest_outage:.2f} s",
        "p99": f"{found.p99 * 1000:.0f} ms",
    }
