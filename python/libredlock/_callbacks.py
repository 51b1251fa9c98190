"""The addresses of the library's callbacks that post to a completion queue."""

from ._native import ffi, lib

post_done = ffi.addressof(lib, "redlock_post_done")
post_lease = ffi.addressof(lib, "redlock_post_lease")
post_handle = ffi.addressof(lib, "redlock_post_handle")
post_validity = ffi.addressof(lib, "redlock_post_validity")
post_leader = ffi.addressof(lib, "redlock_post_leader")
post_report = ffi.addressof(lib, "redlock_post_report")
post_listing = ffi.addressof(lib, "redlock_post_listing")
post_diagnosis = ffi.addressof(lib, "redlock_post_diagnosis")
post_leader_change = ffi.addressof(lib, "redlock_post_leader_change")
post_report_change = ffi.addressof(lib, "redlock_post_report_change")
post_owners = ffi.addressof(lib, "redlock_post_owners")
post_owners_change = ffi.addressof(lib, "redlock_post_owners_change")
post_gain = ffi.addressof(lib, "redlock_post_gain")
