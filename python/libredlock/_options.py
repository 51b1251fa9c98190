"""The keyword options of a client and of a lock."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypedDict

from . import _arguments as arguments
from ._arguments import Duration
from ._call import Cancel
from ._errors import InvalidArgument, check
from ._native import ffi, lib
from .reports import Event


class ClientOptions(TypedDict, total=False):
    """None means the default. All clients of a lock must agree on the nodes, `key_prefix`, `max_ttl` and `expiry`."""

    key_prefix: str | bytes | None
    """A prefix for the name of every Redis key and channel."""

    node_timeout: Duration | None
    """How long one request to the nodes waits for a quorum. The default is 0.5 s."""

    drift_factor: float | None
    """The most by which any two clocks differ in rate. The default is 0.01."""

    max_ttl: Duration | None
    """The longest ttl of any client, and how long a restarted node is kept from voting. The default is 60 s."""

    expiry: Literal["classic", "confirmed", "watched"] | None
    """How a client decides that a dead holder's lease is over. The default is "confirmed"."""

    restart_guard: bool | None
    """Keeps a node that may have forgotten locks from voting. Turn it off only for development."""

    allow_eviction: bool | None
    """Lets a node vote although it may evict keys. An evicted lock can be granted twice."""

    password_file: str | os.PathLike[str] | None
    """A file with the password on one line. It and the TLS files are read again at each connection."""

    tls_ca_file: str | os.PathLike[str] | None
    tls_cert_file: str | os.PathLike[str] | None
    tls_key_file: str | os.PathLike[str] | None
    tls_server_name: str | None

    on_event: Callable[[Event], object] | None
    """Is called after every grant, release, loss and change in a node, on a thread that all clients share."""


class CampaignOptions(TypedDict, total=False):
    """None means the default."""

    ttl: Duration | None
    """How long the keys outlive a holder that dies. The default is 30 s, or `max_ttl` if that is less."""

    wait: Duration | None
    """How long to queue for the lock, or math.inf. The default is one try, and for a campaign no limit."""

    max_hold: Duration | None
    """Ends the lease this long after the grant, so that hung work cannot hold the lock for ever."""

    stop_margin: Duration | None
    """How long before its validity ends a lease is declared lost. The default is a tenth of `ttl`."""

    outage_wait: Duration | None
    """Ends the call with `Unavailable` once it has been without a quorum for this long."""

    context: str | bytes | None
    """Up to 1 KiB, such as a trace id, for events and log lines. It never leaves the process."""

    payload: str | bytes | None
    """Up to 1 KiB that the nodes keep with the lease, for `inspect` and `leader`."""

    cancel: Cancel | None
    """Lets another thread end the wait with `Cancelled`. It has no effect on a lease that was granted."""

    cancel_on_loss: bool | None
    """Cancels an `async with` block when its lease is lost. The block then raises `Lost`."""


class LockOptions(CampaignOptions, total=False):
    """The options of a campaign, and two that a campaign always has on."""

    fenced: bool | None
    """Gives the lease a fence. Shared locks and permits have none."""

    auto_renew: bool | None
    """Renews the lease every third of `ttl`. It is on by default."""


def _expiry(what: str, value: object) -> Any:
    if not isinstance(value, str):
        raise arguments.wrong_type(what, value, "a str")
    mode = value.strip().upper()
    if mode not in ("CLASSIC", "CONFIRMED", "WATCHED"):
        raise InvalidArgument(f'{what} is not known. Give "classic", "confirmed" or "watched".')
    return getattr(lib, f"REDLOCK_EXPIRY_{mode}")


def _hook(what: str, value: object) -> object:
    if not callable(value):
        raise arguments.wrong_type(what, value, "a function that takes an event")
    return value


def _cancel(what: str, value: object) -> Cancel:
    if not isinstance(value, Cancel):
        raise arguments.wrong_type(what, value, "a libredlock.Cancel")
    return value


_Readers = dict[str, Callable[[str, object], Any]]

CLIENT: _Readers = {
    "key_prefix": arguments.data,
    "node_timeout": arguments.span,
    "drift_factor": arguments.fraction,
    "max_ttl": arguments.span,
    "expiry": _expiry,
    "restart_guard": arguments.flag,
    "allow_eviction": arguments.flag,
    "password_file": arguments.path,
    "tls_ca_file": arguments.path,
    "tls_cert_file": arguments.path,
    "tls_key_file": arguments.path,
    "tls_server_name": arguments.text,
    "on_event": _hook,
}
CAMPAIGN: _Readers = {
    "ttl": arguments.span,
    "wait": arguments.limit,
    "max_hold": arguments.limit,
    "stop_margin": arguments.span,
    "outage_wait": arguments.limit,
    "context": arguments.data,
    "payload": arguments.data,
    "cancel": _cancel,
    "cancel_on_loss": arguments.flag,
}
LOCK: _Readers = {**CAMPAIGN, "fenced": arguments.flag, "auto_renew": arguments.flag}


def read(options: Mapping[str, object], readers: _Readers) -> dict[str, Any]:
    """Checks the options, and converts those that are not None to C values."""
    for name in options:
        if name not in readers:
            raise TypeError(f"{name!r} is not an option here. The options are {', '.join(readers)}.")
    return {name: readers[name](name, value) for name, value in options.items() if value is not None}


def read_campaign(options: Mapping[str, object]) -> dict[str, Any]:
    values = read(options, CAMPAIGN)
    if values.get("wait") == 0:
        values["wait"] = 1  # For a campaign or partitions the library reads zero as no limit, so 1 ms means one try.
    return values


def cancels_on_loss(values: Mapping[str, Any]) -> bool:
    return bool(values.get("cancel_on_loss"))


def _make(kind: str, constructor: Any, values: Mapping[str, Any]) -> Any:
    made = ffi.new(f"{kind}**")
    check(constructor(made))
    options = ffi.gc(made[0], getattr(lib, f"{kind}_free"))
    for name, value in values.items():
        check(getattr(lib, f"{kind}_set_{name}")(options, value))
    return options


def for_client(constructor: Any, values: Mapping[str, Any]) -> Any:
    return _make("redlock_options", constructor, values)


def copy_for_client(options: Any) -> Any:
    return for_client(lambda made: lib.redlock_options_copy(options, made), {})


def for_lock(values: Mapping[str, Any], cancel: Any) -> Any:
    """Makes C lock options. The call's own C `cancel` replaces the caller's `Cancel`, which fires it through `Call`."""
    own = {**values, "cancel": cancel}
    own.pop("cancel_on_loss", None)
    return _make("redlock_lock_options", lib.redlock_lock_options_new, own)
