"""One exception for each of the library's error codes."""

from collections.abc import Iterable
from typing import Any

from ._holder import Holder, read_holder
from ._native import ffi, lib
from ._values import read_text


class Error(Exception):
    """A failure. Its text gives the cause and the remedy, and holds no password."""

    # This makes tracebacks and pickles say `libredlock.Error`, and not the name of this private module.
    __module__ = "libredlock"

    retry_after: float | None
    """In how many seconds the cause of the failure ends by itself, if that is known."""

    nodes: dict[str, str]
    """What each node said, by its address. It is empty if the nodes had no part in the failure."""

    def __init__(self, message: str, retry_after: float | None = None, nodes: Iterable[tuple[str, str]] = ()) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.nodes = dict(nodes)


class Busy(Error):
    """Someone else holds the lock, or is ahead in the queue."""

    holder: Holder | None = None
    """Who holds it, and for how long yet. Of several holders it is one. It is None if the nodes named none."""


class Unavailable(Error):
    """No quorum voted in time. Nothing is known about the lock."""


class Cancelled(Error):
    """The call's `Cancel` fired."""


class Lost(Error):
    """The lease is no longer held."""


class InvalidArgument(Error, ValueError):
    """The call can never succeed as written. Nothing was sent."""


class Misconfigured(Error):
    """An operator must fix something, such as a wrong password, a replica, or one server listed twice."""


class Overloaded(Error):
    """There are more calls than the nodes can answer in time, or 100,000 pending in the client."""


class Closed(Error):
    """The client was closed, or the call or the lease belongs to the parent of this forked process."""


_CLASSES: dict[int, type[Error]] = {
    lib.REDLOCK_BUSY: Busy,
    lib.REDLOCK_UNAVAILABLE: Unavailable,
    lib.REDLOCK_CANCELLED: Cancelled,
    lib.REDLOCK_LOST: Lost,
    lib.REDLOCK_INVALID_ARGUMENT: InvalidArgument,
    lib.REDLOCK_MISCONFIGURED: Misconfigured,
    lib.REDLOCK_OVERLOADED: Overloaded,
    lib.REDLOCK_CLOSED: Closed,
}
for _class in _CLASSES.values():
    _class.__module__ = Error.__module__


def read_error(error: Any) -> Error:
    nodes = [error.nodes[i] for i in range(error.node_count)]
    answers = [(read_text(node.node), read_text(node.answer)) for node in nodes]
    retry_after = error.retry_after_ms / 1000 if error.retry_after_ms >= 0 else None
    failure = _CLASSES[error.code](read_text(error.message), retry_after, answers)
    if isinstance(failure, Busy) and error.holder:
        failure.holder = read_holder(error.holder)
    return failure


def check(error: Any) -> None:
    """Raises and frees the error that a call returned, if it returned one."""
    if error:
        with ffi.gc(error, lib.redlock_error_free):
            raise read_error(error)
