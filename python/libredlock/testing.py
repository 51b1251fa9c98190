"""For unit tests of code that takes locks. It needs no Redis. With pytest, ask for the fixture `fake_nodes`."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Self, Unpack

from . import _arguments as arguments
from . import _hooks, _schedulers
from ._arguments import Duration
from ._client import Client
from ._errors import Closed, InvalidArgument, check
from ._handles import Completion
from ._native import ffi, lib
from ._options import ClientOptions
from ._process import this_process
from ._queue import Queue

__all__ = ["FakeNodes"]

if not hasattr(lib, "redlock_fake_nodes_new"):
    raise ImportError("libredlock was built without Lua 5.1. Install liblua5.1-0-dev, and build it again.")

_REAL_STEP_MS = 10


class FakeNodes:
    """Nodes in memory, with a clock of their own, for real clients. As a context manager it closes them at the end.

    The clock moves only in `advance`, and while a call waits. Such a wait takes no real time, unless another caller
    could end it: then it runs at the real pace. That is so for an `await` in a program that has other tasks, and for
    every wait once a second thread or greenlet has called a client.

    Each method returns once its effects are complete: leases are lost, waiters are granted, and `on_event` has been
    told. Any thread may call any method, but a hook must not wait for the test's thread. The nodes have no delay, and
    never restart empty. A wait with no limit, for a lock that nobody will release, never returns.
    """

    def __init__(self, count: int = 5) -> None:
        """From 1 to 64 nodes, all up and past their restart guard."""
        self._clock = _VirtualClock(_natural("count", count))
        self._clients: list[Client] = []

    def open(self, **options: Unpack[ClientOptions]) -> Client:
        """A new client, which acts as a separate process would. The key prefix, TLS and passwords have no effect."""
        clock = self._clock

        def open_client(settings: Any, output: Any) -> Any:
            return lib.redlock_fake_nodes_open(clock.nodes, settings, output)

        client = Client.__new__(Client)
        client._open(lib.redlock_options_new, None, options, open_client, clock)
        self._clients.append(client)
        return client

    def hold(self, name: str | bytes, span: Duration = math.inf) -> None:
        """Gives the lock to someone else, until `release` or for `span`. Leases on it are lost."""
        self._change(lib.redlock_fake_nodes_hold, arguments.data("name", name), arguments.limit("span", span))

    def release(self, name: str | bytes) -> None:
        """Ends a `hold`. It does not touch a client's lease."""
        self._change(lib.redlock_fake_nodes_release, arguments.data("name", name))

    def is_held(self, name: str | bytes) -> bool:
        """Whether anyone has the lock on a quorum of the nodes, up or down, as a writer or as a reader."""
        answer = ffi.new("bool*")
        self._change(lib.redlock_fake_nodes_is_held, arguments.data("name", name), answer)
        return bool(answer[0])

    def force_loss(self, name: str | bytes) -> None:
        """Every lease on the name is lost, and then its keys are deleted. To end a detached lease, use `hold`."""
        self._change(lib.redlock_fake_nodes_force_loss, arguments.data("name", name))

    def take_down(self, node: int) -> None:
        """Nodes count from zero. One that is down refuses connections, and keeps its data."""
        self._change(lib.redlock_fake_nodes_take_down, _natural("node", node))

    def bring_up(self, node: int) -> None:
        self._change(lib.redlock_fake_nodes_bring_up, _natural("node", node))

    def advance(self, span: Duration) -> None:
        """Runs the renewals, expiries and timeouts of that span, in order. Zero only lets pending work finish."""
        self._change(lib.redlock_fake_nodes_advance, arguments.span("span", span))

    def elapsed(self) -> float:
        """How many seconds the clock has moved."""
        return self._clock.elapsed_ms() / 1000

    def close(self) -> None:
        """Closes every client that `open` gave."""
        while self._clients:
            self._clients.pop().close()
        _hooks.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _change(self, function: Any, *given: object) -> None:
        check(function(self._clock.nodes, *given))
        _hooks.flush()


class _VirtualClock(_schedulers.Clock):
    """Moves the nodes' clock while a call waits. The library does that only for calls that block inside it."""

    def __init__(self, count: int) -> None:
        made = ffi.new("redlock_fake_nodes**")
        check(lib.redlock_fake_nodes_new(count, made))
        self._nodes = ffi.gc(made[0], lib.redlock_fake_nodes_free)
        self._process = this_process()
        self._test_thread = _schedulers.current_thread()
        self._has_other_threads = False

    @property
    def nodes(self) -> Any:
        if this_process() != self._process:
            raise Closed("these FakeNodes belong to the parent of this process. Make new ones.")
        return self._nodes

    def elapsed_ms(self) -> int:
        return int(lib.redlock_fake_nodes_elapsed_ms(self.nodes))

    def take(self, queue: Queue, result: Completion, timeout: float) -> bool:
        return any(_schedulers.REAL_TIME.take(queue, result, pause) for pause in self._pass(timeout, lambda: True))

    async def take_async(self, queue: Queue, result: Completion, timeout: float) -> bool:
        for pause in self._pass(timeout, _schedulers.event_loop().has_one_task):
            if await super().take_async(queue, result, pause):
                return True
        return False

    def _pass(self, timeout: float, is_alone: Callable[[], bool]) -> Iterator[float]:
        """Lets `timeout` pass in steps. Before each, it gives the real time for which to wait for a result."""
        if _schedulers.current_thread() != self._test_thread:
            self._has_other_threads = True
        check(lib.redlock_fake_nodes_advance(self.nodes, 0))
        end = arguments.FOREVER if timeout == math.inf else self.elapsed_ms() + round(timeout * 1000)
        yield 0
        while (now := self.elapsed_ms()) < end:
            # A jump would make this call time out before another caller had its chance to release the lock.
            if self._has_other_threads or not is_alone() or not self._advance_to_next_timer(end):
                step_end = min(now + _REAL_STEP_MS, end)
                yield (step_end - now) / 1000
                self._advance_to_next_timer(step_end)
            yield 0

    def _advance_to_next_timer(self, limit_ms: int) -> bool:
        has_advanced = ffi.new("bool*")
        check(lib.redlock_fake_nodes_advance_to_next_timer(self.nodes, limit_ms, has_advanced))
        return bool(has_advanced[0])


def _natural(what: str, value: object) -> int:
    number = arguments.whole_number(what, value)
    if number < 0:
        raise InvalidArgument(f"{what} is negative. Give zero or more.")
    return number
