"""Python objects that own the library's handles."""

from typing import Any

from ._native import ffi, lib


class Handle:
    """Owns one `redlock_<kind>`, and is safe against Ctrl-C.

    The C function that makes the handle writes it straight into `output`, so it has an owner before Python can raise
    `KeyboardInterrupt`. The destructor is a C function, since Python discards an interrupt that comes in a `__del__`.
    """

    __slots__ = ("_clear", "_destructor", "output")

    def __init__(self, kind: str) -> None:
        self.output = ffi.new(f"redlock_{kind}**")
        self._clear = getattr(lib, f"clear_{kind}")
        self._destructor = ffi.gc(self.output, self._clear)

    @property
    def c(self) -> Any:
        """The C pointer. It is NULL before the handle is made and after `clear`."""
        return self.output[0]

    def clear(self) -> None:
        """Frees the handle now."""
        self._clear(self.output)


class Completion(Handle):
    """Owns what was taken from a queue, including its lease or its partition if it has one."""

    __slots__ = ()

    def __init__(self) -> None:
        super().__init__("completion")

    @property
    def lease(self) -> Any:
        """The C lease, or NULL after `clear`. The library treats NULL as a lease that has ended."""
        completion = self.c
        return (completion.lease or lib.redlock_partition_lease(completion.partition)) if completion else ffi.NULL
