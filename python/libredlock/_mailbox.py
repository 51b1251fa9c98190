"""Waits for what the library's threads put in a mailbox, on a thread or in an event loop."""

import asyncio
import itertools
import math
import os
import threading
import time
import weakref

from ._native import ffi, lib

# Python runs signal handlers on the main thread, and only between two calls of C.
_MAIN_THREAD_PAUSE = 0.05
_OTHER_THREAD_PAUSE = 3600.0


class Slot:
    """Owns a result or a handle. Its destructor is C, since Python drops a Ctrl-C that comes in a `__del__`."""

    __slots__ = ("_destructor", "c")

    def __init__(self) -> None:
        self.c = ffi.new("slot*")
        self._destructor = ffi.gc(self.c, lib.slot_clear)

    def clear(self) -> None:
        lib.slot_clear(self.c)


class Mailbox(Slot):
    __slots__ = ()

    def open(self, limit: int = 1) -> None:
        if not lib.mailbox_open(self.c, limit):
            raise MemoryError

    def close(self) -> None:
        lib.mailbox_close(self.c)

    def abandon(self) -> None:
        """Called if an event loop closes while one of its tasks waits here."""
        self.close()

    def take(self, result: Slot, timeout: float = math.inf) -> bool:
        """Fills an empty slot. False means that the mailbox is closed, or that the time has passed."""
        is_main = threading.current_thread() is threading.main_thread()
        pause = _MAIN_THREAD_PAUSE if is_main else _OTHER_THREAD_PAUSE
        deadline = time.monotonic() + timeout
        while True:
            state = lib.mailbox_take(self.c, math.ceil(min(timeout, pause) * 1000), result.c)
            if state != lib.MAILBOX_EMPTY or (timeout := deadline - time.monotonic()) <= 0:
                return bool(state == lib.MAILBOX_TAKEN)

    async def take_async(self, result: Slot) -> bool:
        loop = asyncio.get_running_loop()
        wait, woken, number = Slot(), loop.create_future(), next(_numbers)
        waits = _poller_of(loop).add(self, number, wait, woken)
        try:
            await woken
        finally:
            del waits[number]
            wait.clear()
        return bool(lib.mailbox_take(self.c, 0, result.c) == lib.MAILBOX_TAKEN)


_Waits = dict[int, tuple[Mailbox, asyncio.Future[None]]]


class _Poller:
    """The one descriptor of an event loop. Only the loop refers to this, so it ends when the loop closes."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._waits: _Waits = {}
        self._slot = Slot()
        self._ready = ffi.new("int64_t[256]")
        descriptor = lib.poller_open(self._slot.c)
        if descriptor < 0:
            raise OSError(ffi.errno, os.strerror(ffi.errno))
        loop.add_reader(descriptor, self._wake)

    def add(self, mailbox: Mailbox, number: int, wait: Slot, woken: asyncio.Future[None]) -> _Waits:
        if not lib.poller_add(self._slot.c, mailbox.c, number, wait.c):
            raise MemoryError
        self._waits[number] = mailbox, woken
        return self._waits

    def _wake(self) -> None:
        try:
            self._resume(lib.poller_ready(self._slot.c, self._ready, len(self._ready)))
        except BaseException:
            # The loop may be run again after Ctrl-C. No number is used twice, so stale ones do no harm.
            self._resume(len(self._ready))
            raise

    def _resume(self, count: int) -> None:
        for number in self._ready[0:count]:
            if (wait := self._waits.get(number)) and not wait[1].done():
                wait[1].set_result(None)

    def __del__(self) -> None:
        for mailbox, _ in list(self._waits.values()):
            mailbox.abandon()


_numbers = itertools.count(1)
_pollers: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, weakref.ref[_Poller]] = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_pollers.clear)


def _poller_of(loop: asyncio.AbstractEventLoop) -> _Poller:
    known = _pollers.get(loop)
    poller = known() if known else None
    if poller is None:
        poller = _Poller(loop)
        _pollers[loop] = weakref.ref(poller)
    return poller
