"""settle.py DAY: the job of main.cpp, with psycopg 3."""

import sys
from datetime import date, datetime
from typing import Any

import libredlock
import psycopg


def settle(client: libredlock.Client, db: psycopg.Connection[Any], day: date) -> None:
    with client.lock("settlement", wait=30, fenced=True) as lease, db.transaction():
        db.execute("SELECT redlock_enter('settlement', %s)", [lease.fence])
        db.execute("SELECT pay_out(%s) WHERE redlock_once(%s)", [day, f"settlement:{day}"])


if len(sys.argv) != 2:
    sys.exit("usage: settle.py YYYY-MM-DD")
with libredlock.Client.from_env() as client, psycopg.connect(autocommit=True) as db:
    settle(client, db, datetime.strptime(sys.argv[1], "%Y-%m-%d").date())
