"""A distributed lock on a quorum of Redis masters. Start with `Client`."""

from . import _native, reports
from ._arguments import Duration
from ._call import Cancel
from ._client import Client
from ._errors import Busy, Cancelled, Closed, Error, InvalidArgument, Lost, Misconfigured, Overloaded, Unavailable
from ._lease import Lease
from ._lock import Lock
from ._options import ClientOptions, LockOptions
from ._partitions import Gains, Partition, Partitions
from ._reentrant import ReentrantLock
from ._watch import Watch

__version__: str = _native.ffi.string(_native.lib.redlock_version()).decode()

__all__ = [
    "Busy",
    "Cancel",
    "Cancelled",
    "Client",
    "ClientOptions",
    "Closed",
    "Duration",
    "Error",
    "Gains",
    "InvalidArgument",
    "Lease",
    "Lock",
    "LockOptions",
    "Lost",
    "Misconfigured",
    "Overloaded",
    "Partition",
    "Partitions",
    "ReentrantLock",
    "Unavailable",
    "Watch",
    "reports",
]
