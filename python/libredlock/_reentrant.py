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
        held, key = self._place()
        return _nest(held, key, held[key][0] if key in held else self._acquire())

    async def _begin_block_async(self) -> Block:
        held, key = self._place()
        return _nest(held, key, held[key][0] if key in held else await self._acquire_async())

    def _place(self) -> tuple[dict[object, list[Lease]], object]:
        """The table of a connection has the lease once for each block that is open. A forked child's starts empty."""
        return self._connector.current().reentrant, (current_caller(), self._name)


def _nest(held: dict[object, list[Lease]], key: object, lease: Lease) -> Block:
    if key in held:
        # A new lease would hide from the outer work that the lock was not held throughout.
        require_valid(lease)
    blocks = held.setdefault(key, [])
    blocks.append(lease)

    def leave() -> bool:
        blocks.pop()
        if not blocks:
            del held[key]
        return not blocks

    return Block(lease, leave)
