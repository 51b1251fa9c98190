"""Runs one scenario from its first process to its verdict."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from .checker import Findings, check, complaints
from .common import GUEST, WORKERS, Failure, name_of, now
from .controls import CONTROLS, unfenced_ledger
from .guest import guest
from .history import KINDS, History, Span
from .links import ALL_LINKS
from .rolls import LEAST_TTL, ROLLS
from .scenarios import CLOCK_FAULTS, SCENARIOS
from .stage import Rig, Stage


@dataclass(frozen=True)
class Scenario:
    play: Callable[[Stage], None]
    is_control: bool

    @property
    def name(self) -> str:
        return name_of(self.play)

    @property
    def expects_wrong_total(self) -> bool:
        return self.play is unfenced_ledger

    @property
    def expects_overlap(self) -> bool:
        return self.is_control and not self.expects_wrong_total

    @property
    def summary(self) -> str:
        return self.play.__doc__ or ""


CATALOGUE = [Scenario(play, play in CONTROLS) for play in (*SCENARIOS, *ROLLS, *CONTROLS)]


@dataclass(frozen=True)
class Plan:
    seed: int
    duration: float
    ttl: float
    expiry: str  # Empty for the library's default.
    service: str | None


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    history: History
    start: float
    end: float
    findings: Findings
    problems: list[str]

    @property
    def verdict(self) -> str:
        if self.problems:
            return "FAILED"
        if self.scenario.expects_wrong_total:
            return "ok: wrong total"
        return "ok: two holders" if self.scenario.expects_overlap else "ok"


def run(scenario: Scenario, rig: Rig, plan: Plan, progress: Callable[[str], None]) -> Result:
    rig.ledger.reset()
    rig.links.set_delay(ALL_LINKS, 0)
    ttl = max(plan.ttl, LEAST_TTL) if scenario.play in ROLLS else plan.ttl
    stage = Stage(rig, f"{plan.seed} {scenario.name}", ttl, plan.expiry, progress)
    start, problems = now(), []
    try:
        if scenario.is_control:
            scenario.play(stage)
        else:
            stage.start_all(movable_clocks=scenario.play in CLOCK_FAULTS)
            start = now()
            _play_rounds(scenario, stage, plan)
        rig.backend.check()
    except Failure as failure:
        problems.append(str(failure))
    end = now()

    _stop(stage)
    if scenario.is_control:
        start = min((lease.granted for lease in stage.history.leases), default=start)
    books = rig.ledger.books()
    progress(f"  ledger: {books}")
    findings = check(stage.history, books, start, end)
    kinds = () if scenario.is_control else KINDS
    problems += complaints(findings, kinds, scenario.expects_overlap, scenario.expects_wrong_total)
    return Result(scenario, stage.history, start, end, findings, problems)


def _play_rounds(scenario: Scenario, stage: Stage, plan: Plan) -> None:
    start = now()
    with guest(plan.service, stage.settings_for(GUEST)) if plan.service else contextlib.nullcontext():
        while True:
            stage.linger(0.25)
            scenario.play(stage)
            stage.settle()
            stage.say(f"  {now() - start:4.0f} s, {len(stage.history.leases)} grants")
            if now() - start >= plan.duration:
                break
    stage.wait_for_enough_grants(KINDS)


def _stop(stage: Stage) -> None:
    with contextlib.suppress(Failure):
        stage.backend.check()  # Forgets services that have ended, which cannot be killed.
    stage.history.faults += [Span(worker, "stopped", now()) for worker in WORKERS]
    stage.backend.kill(*sorted(stage.backend.started.intersection(WORKERS)))
    stage.backend.kill(*sorted(stage.backend.started - {"links", "ledger"}))
    stage.read_history()
