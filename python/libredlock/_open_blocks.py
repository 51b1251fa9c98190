"""The blocks that are open on one lock, which any number of threads and tasks may share."""

from types import FrameType
from typing import NamedTuple

from ._block import Block
from ._schedulers import current_caller


class _Entry(NamedTuple):
    block: Block
    frame: FrameType | None
    caller: object


class OpenBlocks:
    """Python does not tell `__exit__` which block is ending, and a wrong guess would release a lease that is in use.

    A `with` statement calls `__enter__` and `__exit__` from one frame, even in a generator that another thread resumes,
    and the blocks of one frame end in reverse order. So the frame decides. The thread or task decides only for calls
    that come through a helper, such as an `ExitStack`.
    """

    def __init__(self) -> None:
        self._entries: list[_Entry] = []

    def add(self, block: Block, frame: FrameType | None) -> None:
        self._entries.append(_Entry(block, frame, current_caller()))

    def remove(self, frame: FrameType | None) -> Block:
        entries = self._entries.copy()
        own = [entry for entry in entries if frame is not None and entry.frame is frame]
        own = own or _of_caller(entries) or (entries if len(entries) == 1 else [])
        if not own:
            raise RuntimeError(
                "this thread or task has no block of this lock to end. End a block where it began, or use a new Lock."
            )
        self._entries.remove(own[-1])
        return own[-1].block

    def latest_of_caller(self) -> Block | None:
        own = _of_caller(self._entries.copy())
        return own[-1].block if own else None


def _of_caller(entries: list[_Entry]) -> list[_Entry]:
    caller = current_caller()
    return [entry for entry in entries if entry.caller == caller]
