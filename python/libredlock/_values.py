"""Copies the library's strings, enums and times."""

from datetime import UTC, datetime, timedelta
from typing import Any

from ._native import ffi


def read_text(pointer: Any) -> str:
    return str(ffi.string(pointer), errors="backslashreplace")


def read_bytes(value: Any) -> bytes:
    return bytes(ffi.buffer(value.data, value.size)) if value.size else b""


def read_name(value: Any) -> str:
    return read_bytes(value).decode(errors="surrogateescape")


def read_word(enum: str, prefix: str, value: int) -> Any:
    """The enumerator's name, such as "voting" for REDLOCK_NODE_VOTING."""
    return ffi.typeof(enum).elements[value].removeprefix(prefix).lower()


def read_time(microseconds: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=microseconds)
