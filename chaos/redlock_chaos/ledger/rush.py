"""Transfers and deposits that compete for the same three accounts, and how each kind fared."""

from collections.abc import Callable, Iterator, Sequence

from ..common import WORKERS, now
from .checker import p99_wait
from .history import History
from .stage import Stage

KINDS = ("hot-transfer", "deposit")  # As in worker/main.cpp.
CALM_WRITES = 25  # Of each kind, by each worker.


def wait_for_progress(stage: Stage, workers: Sequence[str] = WORKERS, writes: int = 1) -> None:
    since = now()
    stage.wait_for(
        f"each of {', '.join(workers)} to write {writes} of each of {' and '.join(KINDS)}",
        lambda: fewest_writes(stage.history, workers, since) >= writes,
    )


def fewest_writes(history: History, workers: Sequence[str], since: float) -> int:
    """Of any kind by any worker, so that one which starves is not hidden by the others."""
    written = [(lease.worker, lease.kind) for lease in history.granted_since(since) if lease.outcome == "written"]
    return min(written.count((worker, kind)) for worker in workers for kind in KINDS)


def run_calmly(stage: Stage) -> None:
    """The calm starts once everyone is served, since the last fault may have left keys behind."""
    wait_for_progress(stage)
    start = now()
    wait_for_progress(stage, writes=CALM_WRITES)
    stage.history.calm.append((start, now()))


def summary(history: History) -> Iterator[str]:
    """Of all rounds so far. A call is calm if it began and ended with no fault."""

    def is_calm(asked: float, answered: float) -> bool:
        return any(start <= asked and answered <= end for start, end in history.calm)

    for kind in KINDS:
        yield f"{kind}, calm: {_tally(history, kind, is_calm)}"
        yield f"{kind}, in all: {_tally(history, kind, lambda *_: True)}"


def _tally(history: History, kind: str, counts: Callable[[float, float], bool]) -> str:
    leases = [lease for lease in history.leases if lease.kind == kind and counts(lease.asked, lease.granted)]
    codes = [each.code for each in history.refusals if each.kind == kind and counts(each.asked, each.at)]
    return (
        f"{len(leases):,} granted, with a p99 wait of {p99_wait(leases) * 1000:.0f} ms; "
        f"{codes.count('busy'):,} busy, {codes.count('unavailable'):,} unavailable"
    )
