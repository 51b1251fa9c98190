"""The addresses of the C functions that the library calls back."""

from ._native import ffi, lib

put_done = ffi.addressof(lib, "put_done")
put_lease = ffi.addressof(lib, "put_lease")
put_text = ffi.addressof(lib, "put_text")
put_number = ffi.addressof(lib, "put_number")
put_leader = ffi.addressof(lib, "put_leader")
put_report = ffi.addressof(lib, "put_report")
put_listing = ffi.addressof(lib, "put_listing")
put_diagnosis = ffi.addressof(lib, "put_diagnosis")
put_next_leader = ffi.addressof(lib, "put_next_leader")
put_next_report = ffi.addressof(lib, "put_next_report")
hooks_log = ffi.addressof(lib, "hooks_log")
hooks_event = ffi.addressof(lib, "hooks_event")
