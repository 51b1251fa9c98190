"""The PostgreSQL server of examples/ledger, with the fence kit."""

import json
import os

from .backend import Backend
from .checker import Books
from .common import PARTITIONS, POSTGRES_SCRIPT, ROOT, VAULT, output_of, succeeds, wait_for

CUSTOMERS = 3  # As in worker/main.cpp.

# Every account opens at zero. One statement, so that it sees one moment.
BOOKS_QUERY = """
SELECT json_build_object(
  'balances', (SELECT json_object_agg(name, balance) FROM accounts),
  'transfers',
  (SELECT coalesce(json_object_agg(order_id, json_build_array(payer, payee, amount)), '{}') FROM transfers))
"""


class Ledger:
    def __init__(self, backend: Backend) -> None:
        folder = backend.folder("ledger") / "server"
        folder.mkdir()
        # A worker that freezes inside a transaction must not keep its successor out for longer than its lease does.
        self.environment = {"PGHOST": str(folder), "PGUSER": "postgres", "PGOPTIONS": "-c redlock.pause_limit=1s"}
        backend.define("ledger", ["sh", backend.share(POSTGRES_SCRIPT), folder])
        backend.start("ledger")
        wait_for(
            "the ledger to start", lambda: succeeds("pg_isready", f"--host={folder}", "--port=5432"), backend.check
        )

    def reset(self) -> None:
        """The kit starts afresh too, since the last scenario may have left fences from a clock that was ahead."""
        owners = [VAULT, *PARTITIONS, *(f"customer{number + 1}" for number in range(CUSTOMERS))]
        rows = ", ".join(f"('{owner}/{kind}', 0)" for owner in owners for kind in ("current", "savings"))
        self._psql(
            "--command=DROP SCHEMA public CASCADE; CREATE SCHEMA public",
            f"--file={ROOT}/kit/postgres.sql",
            f"--file={ROOT}/examples/ledger/schema.sql",
            f"--command=INSERT INTO accounts VALUES {rows}",
        )

    def books(self) -> Books:
        return Books(**json.loads(self._psql("--command", BOOKS_QUERY)))

    def _psql(self, *arguments: str) -> str:
        environment = {"PATH": os.environ["PATH"], **self.environment}
        return output_of("psql", "-XAtq", "--set=ON_ERROR_STOP=1", *arguments, environment=environment)
