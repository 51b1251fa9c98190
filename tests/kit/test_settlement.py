"""The guide's three settlement jobs, on real nodes and PostgreSQL. CTest says where the built programs are."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
import redis
from databases import Postgres
from support import PATIENCE, ROOT, server

EXAMPLE = ROOT / "examples/settlement"
JOBS = {
    "cpp": [os.environ.get("SETTLE_PROGRAM")],
    "python": [sys.executable, "-B", EXAMPLE / "settle.py"],
    "shell": [EXAMPLE / "settle.sh"],
}
DAY = "2026-03-01"


def node_at(folder):
    return redis.Redis(unix_socket_path=f"{folder}/redis.sock")


@pytest.fixture(scope="module")
def site():
    """The database, and the environment in which a job finds it and the nodes."""
    with contextlib.ExitStack() as stack:
        db = stack.enter_context(Postgres.start([]))
        db.admin.run((EXAMPLE / "schema.sql").read_text())
        db.admin.run(f"INSERT INTO sales VALUES ('cafe', '{DAY}', 3), ('cafe', '{DAY}', 4), ('cafe', '2026-03-02', 9)")
        node = ["redis.sh", ["127.0.0.1", "0"], lambda folder: node_at(folder).ping(), redis.ConnectionError]
        folders = [stack.enter_context(server(*node)) for _ in range(3)]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PG", "REDLOCK_"))}
        places = {
            "PATH": f"{Path(os.environ['REDLOCK_COMMAND']).parent}:{os.environ['PATH']}",
            "PGHOST": db.folder,
            "PGUSER": "postgres",
            "PGDATABASE": "bank",
            "REDLOCK_NODES": ",".join(f"unix://{folder}/redis.sock" for folder in folders),
            "REDLOCK_RESTART_GUARD": "0",
            "REDLOCK_NODE_TIMEOUT": "5s",  # A busy machine must not look like an outage.
        }
        yield db, inherited | places


@pytest.fixture
def bank(site):
    db, _ = site
    db.empty()
    db.admin.run("DELETE FROM payouts")
    yield db
    db.close_sessions()


@pytest.fixture(params=JOBS)
def settle(request, site):
    def run(day=DAY):
        command = [*JOBS[request.param], day]
        return subprocess.run(command, env=site[1], text=True, capture_output=True, timeout=PATIENCE)

    return run


def payouts(db):
    return db.admin.run("SELECT merchant, amount FROM payouts ORDER BY day")


def test_each_day_is_paid_once(bank, settle):
    for day in (DAY, DAY, "2026-03-02", "2026-3-2"):
        result = settle(day)
        assert result.returncode == 0, result.stderr
    assert payouts(bank) == [("cafe", 7), ("cafe", 9)]


def test_a_stale_holder_pays_nothing(bank, settle):
    bank.session().visit("settlement", 2**53 - 1)
    result = settle()
    assert (result.returncode != 0, "stale fence" in result.stderr, payouts(bank)) == (True, True, [])


def test_a_day_whose_work_failed_is_paid_by_the_next_run(bank, settle):
    bank.admin.run("ALTER TABLE payouts ADD CONSTRAINT broken CHECK (false)")
    result = settle()
    bank.admin.run("ALTER TABLE payouts DROP CONSTRAINT broken")
    assert (result.returncode != 0, "broken" in result.stderr) == (True, True)
    assert (settle().returncode, payouts(bank)) == (0, [("cafe", 7)])
