"""How a `with` or `async with` block under a lease begins and ends."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ._call import fail
from ._errors import Error, Lost, check
from ._hooks import logger
from ._queue import Queue
from ._schedulers import event_loop

if TYPE_CHECKING:
    from ._lease import Lease


def refuse_to_cancel_a_thread(cancels_on_loss: bool) -> None:
    if cancels_on_loss:
        raise TypeError("cancel_on_loss needs `async with`. In other code, check lease.valid or call wait_lost().")


def require_valid(lease: "Lease") -> None:
    if not lease.valid:
        fail(Lost(f"the lease on {lease.name!r} is no longer held. Leave its blocks, and take the lock again."))


class Block:
    """One block. `leave` is called once at its end, and tells whether no other block is left under the lease."""

    def __init__(self, lease: "Lease", leave: Callable[[], bool] = lambda: True) -> None:
        self.lease = lease
        self._leave = leave
        self._end_cancelling: Callable[[BaseException | None], bool] = lambda _error: False

    def cancel_task_on_loss(self) -> None:
        """If this fails, for lack of descriptors, it ends the block."""
        try:
            loss = Queue()
            check(self.lease._follow_loss(loss))
            self._end_cancelling = event_loop().cancel_when_ready(loss)
        except BaseException:
            self.abandon()
            raise

    def abandon(self) -> None:
        """Ends a block that has not run, without waiting."""
        self._end_cancelling(None)
        if self._leave():
            self.lease._release().start()

    def end(self, error: BaseException | None) -> None:
        """`error` is the exception that ended the block."""
        if not self._leave():
            return self._report_any_loss(error)
        try:
            if not self.lease._was_given_up:
                self.lease.release()
        except Error as failure:
            self._report(failure, error)
        except BaseException:
            self.lease._release().start()  # The interrupt may have come before the release began.
            raise

    async def end_async(self, error: BaseException | None) -> None:
        was_cancelled = False
        try:
            was_cancelled = self._end_cancelling(error)
        finally:
            await self._release_async(None if was_cancelled else error)

    async def _release_async(self, error: BaseException | None) -> None:
        if not self._leave():
            return self._report_any_loss(error)
        try:
            if isinstance(error, GeneratorExit):
                self.lease._release().start()  # A coroutine that is being destroyed cannot wait.
            elif not self.lease._was_given_up:
                await self.lease.release_async()
        except Error as failure:
            self._report(failure, error)
        except BaseException as interruption:
            self.lease._release().start()
            self._report_any_loss(interruption)
            raise

    def _report_any_loss(self, pending: BaseException | None) -> None:
        if not self.lease.valid and not self.lease._was_given_up:
            self._report_loss(pending, {})

    def _report(self, failure: Error, pending: BaseException | None) -> None:
        if self.lease._was_given_up and not isinstance(failure, Lost):
            # The lease was valid until the release, so the work is good. An exception might make the caller repeat it.
            logger.warning("the keys of %r may be left to expire: %s", self.lease.name, failure)
        else:
            self._report_loss(pending, failure.nodes)

    def _report_loss(self, pending: BaseException | None, nodes: dict[str, str]) -> None:
        message = f"the lease on {self.lease.name!r} was lost before its block ended. Check the work done under it."
        if pending is None:
            raise Lost(message, nodes=nodes.items()) from None
        pending.add_note(f"libredlock.Lost: {message}")
