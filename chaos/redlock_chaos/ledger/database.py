"""The PostgreSQL server of examples/ledger, with the fence kit."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from ..common import expect, output_of, succeeds, wait_for
from ..files import KIT_SCHEMA, LEDGER_SCHEMA, POSTGRES_SCRIPT
from ..rig.backend import Backend
from .checker import Books
from .names import CUSTOMERS, PARTITIONS, VAULT

# Every account opens at zero. One statement, so that it sees one moment.
BOOKS_QUERY = """
SELECT json_build_object(
  'balances', (SELECT json_object_agg(name, balance) FROM accounts),
  'transfers',
  (SELECT coalesce(json_object_agg(order_id, json_build_array(payer, payee, amount)), '{}') FROM transfers))
"""


def server_files() -> Iterator[Path]:
    """What an image needs to run PostgreSQL."""
    servers = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    expect(servers, "the image needs PostgreSQL where Debian puts it: install it, or use --backend process")
    home = servers[-1].parents[1]
    yield from (home / name for name in ("bin/initdb", "bin/postgres", "lib/plpgsql.so", "lib/dict_snowball.so"))
    yield from (path for path in Path("/usr/share/postgresql", home.name).rglob("*") if _is_server_data(path))
    yield Path("/usr/share/zoneinfo/UTC")


def _is_server_data(path: Path) -> bool:
    is_needed = "plpgsql" in path.name or not {"man", "extension"}.intersection(path.parts)
    return is_needed and path.is_file()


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
            f"--file={KIT_SCHEMA}",
            f"--file={LEDGER_SCHEMA}",
            f"--command=INSERT INTO accounts VALUES {rows}",
        )

    def books(self) -> Books:
        return Books(**json.loads(self._psql("--command", BOOKS_QUERY)))

    def _psql(self, *arguments: str) -> str:
        environment = {"PATH": os.environ["PATH"], **self.environment}
        return output_of("psql", "-XAtq", "--set=ON_ERROR_STOP=1", *arguments, environment=environment)
