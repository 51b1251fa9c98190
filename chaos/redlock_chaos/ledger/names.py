"""The clients of a ledger's run, and the names that the workers lock."""

from ..common import GUEST, WORKERS

CLIENTS = (*WORKERS, GUEST)
CUSTOMERS = 3  # As in worker/main.cpp.
VAULT = "vault"  # The lock that workers take only when told to, as in worker/main.cpp.
PARTITIONS = tuple(f"shards/{index}" for index in range(10))  # As in worker/shards.cpp.
