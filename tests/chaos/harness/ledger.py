"""The PostgreSQL server of examples/ledger."""

import json
import os

from .backend import Backend
from .checker import Books
from .common import POSTGRES_SCRIPT, ROOT, VAULT, output_of, succeeds, wait_for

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
        self.environment = {"PGHOST": str(folder), "PGUSER": "postgres"}
        backend.define("ledger", ["sh", backend.share(POSTGRES_SCRIPT), folder])
        backend.start("ledger")
        wait_for(
            "the ledger to start", lambda: succeeds("pg_isready", f"--host={folder}", "--port=5432"), backend.check
        )
        self._psql("--file", str(ROOT / "examples/ledger/schema.sql"))

    def reset(self) -> None:
        owners = [VAULT, *(f"customer{number + 1}" for number in range(CUSTOMERS))]
        rows = ", ".join(f"('{owner}/{kind}', 0)" for owner in owners for kind in ("current", "savings"))
        self._psql("--command", f"TRUNCATE accounts, transfers; INSERT INTO accounts VALUES {rows}")

    def books(self) -> Books:
        return Books(**json.loads(self._psql("--command", BOOKS_QUERY)))

    def _psql(self, *arguments: str) -> str:
        environment = {"PATH": os.environ["PATH"], **self.environment}
        return output_of("psql", "-XAtq", "--set=ON_ERROR_STOP=1", *arguments, environment=environment)
