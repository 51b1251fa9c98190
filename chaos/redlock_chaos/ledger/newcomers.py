"""New worker processes that meet the nodes only after a fault, and so know nothing of the time before it."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from ..common import now
from .stage import Stage

Arrive = Callable[[Sequence[str]], None]  # Lets them open their clients, and waits until the first has met those nodes.


@contextlib.contextmanager
def newcomers(stage: Stage, workers: Sequence[str]) -> Iterator[Arrive]:
    """They start now and sleep, since to start a container only after the fault could outlast a lease."""
    with contextlib.ExitStack() as asleep:
        asleep.enter_context(stage.fault(workers, "down"))
        asleep.enter_context(stage.all_ordered("sleep", workers))
        stage.backend.kill(*workers)
        killed = now()
        stage.start_workers(workers)
        stage.wait_for(
            f"new processes of {', '.join(workers)}",
            lambda: all(stage.history.started[worker] > killed for worker in workers),
        )

        def arrive(nodes: Sequence[str]) -> None:
            asleep.close()
            stage.wait_for(f"{workers[0]} to meet {', '.join(nodes)}", lambda: all(map(has_met, nodes)))

        def has_met(node: str) -> bool:
            view = stage.history.views[workers[0], node]
            return any(span.start > killed and span.state in ("guarded", "voting") for span in view)

        yield arrive
