"""Usage: generate.py OUTPUT HEADER...: writes the C source of the extension module that binds these headers."""

import re
import sys
from importlib import import_module
from pathlib import Path


def declarations(header: Path) -> str:
    """The header as cffi can read it, which is without the preprocessor."""
    text = re.sub(r"^#ifdef __cplusplus\n.*?^#endif", "", header.read_text(), flags=re.MULTILINE | re.DOTALL)
    text = re.sub(r"^#define (\w+) INT64_MAX$", r"static const int64_t \1;", text, flags=re.MULTILINE)
    return re.sub(r"^#.*", "", text, flags=re.MULTILINE)


def main(output: str, *headers: str) -> None:
    ffi = import_module("cffi").FFI()  # By name, so that checking this file's types does not need it installed.
    for header in headers:
        ffi.cdef(declarations(Path(header)))
    ffi.set_source("libredlock._native", '#include "hooks.h"')
    # cffi keeps the date of a file that would not change, and the build would then run this again each time.
    Path(output).unlink(missing_ok=True)
    ffi.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
