"""Checks a caller's values and turns them into C's. The library checks their ranges.

An error message never quotes the caller's string, since a node's address may hold a password.
"""

import math
import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from numbers import Real
from typing import Any, TypeAlias

from ._errors import InvalidArgument
from ._native import ffi, lib

Duration: TypeAlias = float | timedelta
"""Seconds, or a timedelta. It is rounded up to a millisecond."""

FOREVER: int = lib.REDLOCK_FOREVER
_CENTURY = timedelta(days=36525).total_seconds()


def wrong_type(what: str, value: object, wanted: str) -> TypeError:
    return TypeError(f"{what} has the type {type(value).__name__}. Give {wanted}.")


def span(what: str, value: object) -> int:
    """Converts seconds or a timedelta to milliseconds, rounding up."""
    seconds: Any = value.total_seconds() if isinstance(value, timedelta) else value
    if isinstance(seconds, bool) or not isinstance(seconds, int | float | Real):
        raise wrong_type(what, value, "a number of seconds or a timedelta")
    if seconds > _CENTURY:
        raise InvalidArgument(f"{what} is over 100 years. Give seconds, or math.inf for a wait with no end.")
    if not seconds >= 0:
        raise InvalidArgument(f"{what} is negative or NaN. Give zero or more seconds.")
    # Round to microseconds first, or a float's rounding error could be rounded up to a whole extra millisecond.
    return max(math.ceil(round(seconds * 1_000_000) / 1000), 1) if seconds else 0


def limit(what: str, value: object) -> int:
    """Like `span`, but it also accepts math.inf."""
    return FOREVER if value == math.inf else span(what, value)


def flag(what: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(what, value, "True or False")
    return value


def whole_number(what: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise wrong_type(what, value, "an int")
    if abs(value) >= 2**31:
        raise InvalidArgument(f"{what} is out of range. Give at most 1000.")
    return value


def fraction(what: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise wrong_type(what, value, "a float")
    if not 0 <= value <= 1:
        raise InvalidArgument(f"{what} is not a fraction. Give one such as 0.01.")
    return value


def encoded(what: str, value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    if not isinstance(value, str):
        raise wrong_type(what, value, "a str or bytes")
    try:
        return value.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise InvalidArgument(f"{what} has a lone surrogate, which UTF-8 cannot hold. Give bytes.") from None


def data(what: str, value: object) -> tuple[Any, int]:
    """Gives a tuple that cffi accepts as a `redlock_bytes`. The tuple owns the bytes, so keep it during the call."""
    raw = encoded(what, value)
    return ffi.new("char[]", raw), len(raw)


def text(what: str, value: object) -> bytes:
    """Gives bytes that can be passed as a C string."""
    raw = encoded(what, value)
    if b"\0" in raw:
        raise InvalidArgument(f"{what} has a zero byte. Remove it.")
    return raw


def path(what: str, value: object) -> bytes:
    if not isinstance(value, str | bytes | os.PathLike):
        raise wrong_type(what, value, "a path")
    return text(what, os.fsencode(value))


def names(value: object) -> list[tuple[Any, int]]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise wrong_type("names", value, "a list of names, or call lock() for one name")
    return [data("a name", name) for name in value]


def nodes(value: object) -> list[Any]:
    """Other libraries take dicts, tuples or redis-py clients, whose TLS settings could be lost in silence here."""
    example = 'such as ["10.0.0.1:6379", "rediss://user:password@host:6380/0"]'
    if isinstance(value, str | bytes):
        value = [value]
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise wrong_type("nodes", value, f"a list of addresses, {example}")
    addresses = list(value)
    for node in addresses:
        if not isinstance(node, str | bytes):
            raise wrong_type("a node", node, f"each address as one str, {example}")
    return [ffi.new("char[]", text("a node", node)) for node in addresses]
