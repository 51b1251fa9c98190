"""Usage: generate.py OUTPUT HEADER...: writes the C source of the extension module that binds the headers."""

import re
import sys
from importlib import import_module
from pathlib import Path

# `Handle` in _handles.py owns these kinds. For each it needs a C function that frees the handle at a given address.
KINDS = "client", "completion", "poller", "queue"
CLEAR = "void clear_{0}(redlock_{0}** owner)"
CLEAR_BODY = "{{ redlock_{0}* handle = *owner; *owner = NULL; redlock_{0}_free(handle); }}"

# Python's own `select.poll` would not do, since gevent and eventlet replace or remove it.
WAIT = "void wait_readable(int fd)"
WAIT_BODY = "{ struct pollfd entry = {fd, POLLIN, 0}; poll(&entry, 1, -1); }"


def declarations(header: Path) -> str:
    """The header without its preprocessor lines, which cffi cannot read."""
    text = re.sub(r"^#ifdef __cplusplus\n.*?^#endif", "", header.read_text(), flags=re.MULTILINE | re.DOTALL)
    text = re.sub(r"^#define (\w+) INT64_MAX$", r"static const int64_t \1;", text, flags=re.MULTILINE)
    return re.sub(r"^#.*", "", text, flags=re.MULTILINE)


def for_each_kind(line: str) -> str:
    return "".join(line.format(kind) + "\n" for kind in KINDS)


def main(output: str, *headers: str) -> None:
    ffi = import_module("cffi").FFI()  # It is imported by name so that mypy can check this file without cffi.
    ffi.cdef("".join(declarations(Path(header)) for header in headers))
    ffi.cdef(for_each_kind(f"{CLEAR};") + f"{WAIT}; void free(void* memory);")
    includes = ["poll.h", "stdlib.h", *(f"redlock/{Path(header).name}" for header in headers)]
    source = "".join(f"#include <{name}>\n" for name in includes) + for_each_kind(f"static {CLEAR} {CLEAR_BODY}")
    ffi.set_source("libredlock._native", f"{source}static {WAIT} {WAIT_BODY}\n")
    # cffi does not rewrite an output that would be the same. Its old date would make every build run this again.
    Path(output).unlink(missing_ok=True)
    ffi.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
