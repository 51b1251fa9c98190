"""A lock that its holder may take again."""

from collections.abc import Callable

from ._block import Block, require_valid
from ._call import Call
from ._connection import Connection, Connector
from ._lease import Lease
from ._lock import BaseLock
from ._schedulers import current_caller


class ReentrantLock(BaseLock):
    """An exclusive lock that a thread, greenlet or task may take again, by any `ReentrantLock` of its client and name.

    Nested blocks send nothing, and share the outermost lease, which the last one to end releases. Once that lease is
    lost, a nested block raises `Lost` at once. A task that the holder starts is another caller, and so waits.
    """

    def __init__(
        self, connector: Connector, make_call: Callable[[Connection], Call[Lease]], cancels_on_loss: bool, name: bytes
    ) -> None:
        super().__init__(connector, make_call, cancels_on_loss)
        self._name = name

    def _begin_block(self) -> Block:
        nest = self._own_nest()
        return nest.enter(nest.lease if nest.is_open else self._acquire())

    async def _begin_block_async(self) -> Block:
        nest = self._own_nest()
        return nest.enter(nest.lease if nest.is_open else await self._acquire_async())

    def _own_nest(self) -> "_Nest":
        """The table belongs to a connection, so a forked child's starts empty."""
        nest: _Nest = self._connector.current().reentrant.setdefault((current_caller(), self._name), _Nest())
        return nest


class _Nest:
    """One caller's open blocks on one name.

    Only those blocks keep it alive. So if an interrupt skips the end of the last one, the next block starts afresh.
    """

    lease: Lease

    def __init__(self) -> None:
        self._depth = 0

    @property
    def is_open(self) -> bool:
        return self._depth > 0

    def enter(self, lease: Lease) -> Block:
        if self.is_open:
            require_valid(self.lease)  # A new lease would hide from the outer work that the lock was not always held.
        self.lease = lease
        self._depth += 1
        return Block(lease, self._leave)

    def _leave(self) -> bool:
        self._depth -= 1
        return not self.is_open
