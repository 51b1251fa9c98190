"""A transfer between two accounts in each store, with and without the fence kit. The drivers' protocols are in C."""

import contextlib
import functools
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import MySQLdb
import psycopg2
import redis

ROOT = Path(__file__).resolve().parents[2]
ACCOUNTS = 1000
PLAIN, ENTER, ENTER_ONCE, ENTER_TWO = "no kit", "enter", "enter and once", "enter two names"
# The least that any fence can cost: one more write, which checks nothing.
BARE = "one more write"


@dataclass
class Order:
    key: str
    payer: int
    payee: int
    fence: int


# Carries out an order in one of the ways above.
Transfer = Callable[[str, Order], None]


@contextlib.contextmanager
def server(script: str, arguments: list[str], connect: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    """Starts a server from tests/support, and gives its folder and a connection."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        command = [str(ROOT / "tests/support" / script), folder, *arguments]
        with subprocess.Popen(command, stdout=log, stderr=log) as process:
            try:
                deadline = time.monotonic() + 120
                while process.poll() is None and time.monotonic() < deadline:
                    with contextlib.suppress(psycopg2.OperationalError, MySQLdb.OperationalError, redis.RedisError):
                        connection = connect(folder)
                        break
                    time.sleep(0.05)
                else:
                    log.seek(0)
                    raise SystemExit(f"{script} did not start its server:\n{log.read()}")
                yield folder, connection
            finally:
                process.send_signal(signal.SIGQUIT if script == "postgres.sh" else signal.SIGKILL)


def create_tables(cursor: Any) -> None:
    cursor.execute("CREATE TABLE accounts (id int PRIMARY KEY, balance bigint NOT NULL)")
    cursor.execute("CREATE TABLE transfers (id varchar(40) PRIMARY KEY, payer int, payee int, amount bigint)")
    cursor.execute("CREATE TABLE marks (id int PRIMARY KEY, fence bigint NOT NULL)")
    rows = ", ".join(f"({account}, 0)" for account in range(ACCOUNTS))
    for table in ("accounts", "marks"):
        cursor.execute(f"INSERT INTO {table} VALUES {rows}")


def sql_transfer(cursor: Any, array: str, way: str, order: Order) -> None:
    def value(statement: str, *arguments: object) -> Any:
        cursor.execute(statement, arguments)
        return cursor.fetchone()[0]

    cursor.execute("BEGIN")
    if way == BARE:
        cursor.execute("UPDATE marks SET fence = %s WHERE id = %s", (order.fence, order.payer))
    elif way == ENTER_TWO:
        value(f"SELECT redlock_enter_all({array}, %s)", f"account:{order.payer}", f"account:{order.payee}", order.fence)
    elif way != PLAIN:
        value("SELECT redlock_enter(%s, %s)", f"account:{order.payer}", order.fence)
    if way == ENTER_ONCE and not value("SELECT redlock_once(%s)", order.key):
        raise SystemExit(f"the new key {order.key} was refused")
    payer = value("SELECT balance FROM accounts WHERE id = %s", order.payer)
    payee = value("SELECT balance FROM accounts WHERE id = %s", order.payee)
    cursor.execute("UPDATE accounts SET balance = %s WHERE id = %s", (payer - 1, order.payer))
    cursor.execute("UPDATE accounts SET balance = %s WHERE id = %s", (payee + 1, order.payee))
    cursor.execute("INSERT INTO transfers VALUES (%s, %s, %s, 1)", (order.key, order.payer, order.payee))
    cursor.execute("COMMIT")


@contextlib.contextmanager
def postgres(durable: bool) -> Iterator[Transfer]:
    def connect(folder: str) -> Any:
        return psycopg2.connect(host=folder, port=5432, user="postgres", dbname="postgres")

    with server("postgres.sh", ["-c", "fsync=on"] if durable else [], connect) as (_, connection):
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute((ROOT / "kit/postgres.sql").read_text())
        create_tables(cursor)
        yield functools.partial(sql_transfer, cursor, "ARRAY[%s, %s]")


@contextlib.contextmanager
def mariadb(durable: bool) -> Iterator[Transfer]:
    def connect(folder: str) -> Any:
        return MySQLdb.connect(unix_socket=f"{folder}/mysql.sock", user="root", autocommit=True)

    with server("mariadb.sh", ["--innodb-flush-log-at-trx-commit=1"] if durable else [], connect) as (folder, link):
        cursor = link.cursor()
        cursor.execute("CREATE DATABASE bank")
        cursor.execute("USE bank")
        client = ["mariadb", "--no-defaults", "--user=root", f"--socket={folder}/mysql.sock", "bank"]
        subprocess.run(client, input=(ROOT / "kit/mysql.sql").read_bytes(), check=True)
        create_tables(cursor)
        yield functools.partial(sql_transfer, cursor, "JSON_ARRAY(%s, %s)")


REDIS_TRANSFER = """
local payer, payee = redis.call('GET', KEYS[1]) or 0, redis.call('GET', KEYS[2]) or 0
redis.call('SET', KEYS[1], payer - 1)
redis.call('SET', KEYS[2], payee + 1)
redis.call('HSET', KEYS[3], ARGV[1], 1)
"""


@contextlib.contextmanager
def redis_script(durable: bool) -> Iterator[Transfer]:
    def connect(folder: str) -> Any:
        connection = redis.Redis(unix_socket_path=f"{folder}/redis.sock", single_connection_client=True)
        connection.ping()
        return connection

    arguments = ["127.0.0.1", "0", *(["--appendonly", "yes", "--appendfsync", "always"] if durable else [])]
    with server("redis.sh", arguments, connect) as (_, connection):
        kit = (ROOT / "kit/redis.lua").read_text()
        enter = kit + "redlock_enter(KEYS[1], ARGV[2])"
        sources = {
            PLAIN: REDIS_TRANSFER,
            BARE: "redis.call('HSET', 'marks', KEYS[1], ARGV[2])" + REDIS_TRANSFER,
            ENTER: enter + REDIS_TRANSFER,
            ENTER_ONCE: enter + f" assert(redlock_once(ARGV[1], function() {REDIS_TRANSFER} end))",
            ENTER_TWO: kit + "redlock_enter_all({KEYS[1], KEYS[2]}, ARGV[2])" + REDIS_TRANSFER,
        }
        scripts = {way: connection.script_load(source) for way, source in sources.items()}

        def transfer(way: str, order: Order) -> None:
            keys = f"account:{order.payer}", f"account:{order.payee}", "transfers"
            connection.evalsha(scripts[way], len(keys), *keys, order.key, order.fence)

        yield transfer
