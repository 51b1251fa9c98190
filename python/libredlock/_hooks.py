"""Passes the log lines and events of every client to `logging` and to `on_event`, on one Python thread."""

import itertools
import json
import logging
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

from . import _callbacks as callbacks
from ._errors import check, make_error
from ._mailbox import Mailbox, Slot
from ._native import ffi, lib
from ._reading import read_time, read_word
from .reports import Event

logger = logging.getLogger("libredlock")

_BACKLOG = 10_000
_LEVELS = {
    lib.REDLOCK_LOG_INFO: logging.INFO,
    lib.REDLOCK_LOG_WARNING: logging.WARNING,
    lib.REDLOCK_LOG_ERROR: logging.ERROR,
}

_numbers = itertools.count(1)
_hooks: dict[int, Callable[[Event], object]] = {}
_starting = threading.RLock()
_thread: threading.Thread | None = None


def attach(client: object, handle: Slot, options: Any, on_event: Callable[[Event], object] | None) -> int:
    """Sets the hooks in a client's C options, and gives the number for `detach`."""
    _start()
    check(lib.redlock_options_set_on_log(options, callbacks.hooks_log, ffi.NULL))
    number = next(_numbers)
    if on_event is not None:
        _hooks[number] = on_event
        ending: Any = weakref.finalize(client, _end_events, handle, number)
        ending.atexit = False
        check(lib.redlock_options_set_on_event(options, callbacks.hooks_event, ffi.cast("void*", number)))
    return number


def detach(number: int) -> None:
    """Forgets a closed client's hook after its last event, since the hook may be what keeps the client alive."""
    if number in _hooks:
        lib.hooks_end(ffi.cast("void*", number))


def finish() -> None:
    """Passes on what is due and ends the thread, which could abort the exit if it were printing then."""
    if _thread:
        lib.hooks_end(ffi.NULL)
        _thread.join(2)


def _start() -> None:
    global _thread
    with _starting:
        if _thread is None:
            mailbox = Mailbox()
            mailbox.open(_BACKLOG)
            lib.hooks_open(mailbox.c)
            thread = threading.Thread(target=_serve, args=[mailbox], name="libredlock-hooks", daemon=True)
            thread.start()
            _thread = thread


def _forget_the_parent() -> None:
    global _starting, _thread
    _starting, _thread = threading.RLock(), None
    _hooks.clear()


os.register_at_fork(after_in_child=_forget_the_parent)


def _end_events(handle: Slot, number: int) -> None:
    handle.clear()  # This waits for the client's last events.
    detach(number)


def _serve(mailbox: Mailbox) -> None:
    while mailbox.take(result := Slot()):
        kind, number, *values = json.loads(str(ffi.buffer(result.c.value, result.c.number), "latin-1"))
        if kind == "end" and not number:
            return
        try:
            if result.c.dropped:
                logger.warning("%d log lines or events were dropped. Make the hooks faster.", result.c.dropped)
            if kind == "log":
                logger.log(_LEVELS[values[0]], "%s", _text(values[1]))
            elif kind == "end":
                _hooks.pop(number, None)
            elif number in _hooks:
                _hooks[number](_event(values))
        except BaseException:  # Even SystemExit must not silence every client.
            logger.exception("a hook raised an exception")


def _text(value: str) -> str:
    return value.encode("latin-1").decode(errors="backslashreplace")


def _name(value: str) -> str:
    return value.encode("latin-1").decode(errors="surrogateescape")


def _event(values: list[Any]) -> Event:
    kind, name, duration, loss, time, lock_kind, context, token, fence, previous_token, names, permits, *error = values
    answers = zip(map(_text, error[3::2]), map(_text, error[4::2]), strict=True)
    return Event(
        kind=read_word("redlock_event_kind", "REDLOCK_EVENT_", kind),
        name=_name(name),
        duration=duration / 1e6,
        error=make_error(error[0], _text(error[1]), error[2], answers) if error else None,
        loss=loss or None,
        time=read_time(time),
        lock_kind=read_word("redlock_kind", "REDLOCK_KIND_", lock_kind) if names[1:] else None,
        names=tuple(map(_name, names[1:])),
        context=_name(context),
        token=_name(token),
        fence=fence or None,
        permits=tuple(permits[1:]),
        previous_token=_name(previous_token),
    )
