"""PostgreSQL and MariaDB or MySQL behind one interface, so that one test serves them all."""

import concurrent.futures
import contextlib
import json
import os
import socket
import struct
import subprocess
from pathlib import Path

import psycopg
import pymysql
import pytest
from support import PATIENCE, ROOT, eventually, server

LEVELS = ["READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
STALE, AUTOCOMMIT, BAD_INPUT, RETRY = "RL001", "RL002", "22023", "40001"


class Refused(Exception):
    """An error from the database. The code is its SQLSTATE, or else MySQL's number."""

    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code = code


def refused(code, words=""):
    return pytest.raises(Refused, match=f"^{code}: .*{words}")


class Session:
    """A connection under autocommit, so that a test sends every BEGIN and COMMIT itself."""

    def __init__(self, connection):
        self.connection = connection
        self.thread = concurrent.futures.ThreadPoolExecutor(1)
        self.level = None

    def start(self, function, *arguments):
        """Calls a function on this session's own thread, after those that were started before."""
        return self.thread.submit(function, *arguments)

    def value(self, statement, *arguments):
        return self.run(statement, *arguments)[0][0]

    def enter(self, name, fence):
        assert self.value("SELECT redlock_enter(%s, %s)", name, fence)

    def once(self, key):
        return bool(self.value("SELECT redlock_once(%s)", key))

    def balance(self):
        return self.value("SELECT balance FROM account")

    def set_balance(self, balance):
        self.run("UPDATE account SET balance = %s", balance)

    def commit(self):
        self.run("COMMIT")

    def rollback(self):
        self.run("ROLLBACK")

    def transact(self, function, *arguments):
        """Calls a function in a transaction, and again if the database asks for that."""
        while True:
            self.begin()
            try:
                result = function(*arguments)
                self.commit()
                return result
            except Refused as error:
                self.rollback()
                if error.code != RETRY:
                    raise

    def visit(self, name, fence):
        self.transact(self.enter, name, fence)

    def send(self, data):
        """Sends bytes behind the driver's back."""
        os.write(self.descriptor(), data)

    def crash(self):
        """Ends the connection as the death of its process does."""
        with contextlib.suppress(OSError), socket.socket(fileno=os.dup(self.descriptor())) as link:
            link.shutdown(socket.SHUT_RDWR)

    def close(self):
        with contextlib.suppress(psycopg.Error, pymysql.Error):
            self.crash()
        self.thread.shutdown(cancel_futures=True)
        with contextlib.suppress(pymysql.Error):
            self.connection.close()


class PostgresSession(Session):
    def run(self, statement, *arguments):
        try:
            cursor = self.connection.execute(statement, arguments or None)
        except psycopg.Error as error:
            raise Refused(error.sqlstate, error) from None
        return cursor.fetchall() if cursor.description else []

    def begin(self):
        self.run(f"BEGIN ISOLATION LEVEL {self.level}" if self.level else "BEGIN")

    def enter_all(self, names, fence):
        assert self.value("SELECT redlock_enter_all(%s, %s)", names, fence)

    def limit_pauses(self, seconds):
        self.run(f"SET redlock.pause_limit = '{seconds}s'")

    def limit_waits(self, seconds):
        self.run(f"SET lock_timeout = '{seconds}s'")

    def descriptor(self):
        return self.connection.fileno()

    @staticmethod
    def message(kind, body):
        return kind + struct.pack("!I", len(body) + 4) + body

    def request(self, statement):
        return self.message(b"Q", statement.encode() + b"\0")


class MySqlSession(Session):
    # The driver does not show the SQLSTATE.
    STATES = {45000: BAD_INPUT, 45001: STALE, 45002: AUTOCOMMIT, 45003: RETRY, 1020: RETRY, 1213: RETRY}

    def run(self, statement, *arguments):
        cursor = self.connection.cursor()
        try:
            cursor.execute(statement, arguments or None)
        except pymysql.Error as error:
            number = error.args[0] & 0xFFFF  # The driver reads it as a signed number.
            raise Refused(self.STATES.get(number, number), error.args[-1]) from None
        return list(cursor.fetchall())

    def begin(self):
        if self.level:
            self.run(f"SET TRANSACTION ISOLATION LEVEL {self.level}")
        self.run("BEGIN")

    def enter_all(self, names, fence):
        assert self.value("SELECT redlock_enter_all(%s, %s)", json.dumps(names), fence)

    def limit_pauses(self, seconds):
        self.run("SET @redlock_pause_limit = %s", seconds)

    def limit_waits(self, seconds):
        self.run("SET innodb_lock_wait_timeout = %s", seconds)

    def descriptor(self):
        if not self.connection.open:
            raise pymysql.InterfaceError("the connection is closed")
        return self.connection._sock.fileno()

    def request(self, statement):
        return struct.pack("<I", len(statement) + 1) + b"\x03" + statement.encode()


class Database:
    """A server whose database "bank" has the kit and one account. `admin` is for setting up and looking on."""

    def __init__(self, folder):
        self.folder = folder
        self.sessions = []
        with contextlib.closing(self.connect(self.first_database)) as first:
            first.run("CREATE DATABASE bank")
        self.load()
        self.admin = self.connect("bank")
        self.admin.run("CREATE TABLE account (id int PRIMARY KEY, balance bigint NOT NULL)")
        self.admin.run("INSERT INTO account VALUES (1, 0)")

    def session(self, level=None, database="bank", user=None):
        self.sessions.append(session := self.connect(database, user))
        session.level = level
        return session

    def load(self, database="bank", before=""):
        """Loads the kit with the stock client."""
        result = self.client(before + self.kit.read_text(), database)
        assert result.returncode == 0, result.stderr

    def client(self, script, database="bank"):
        command = self.client_command(database)
        return subprocess.run(command, input=script, errors="surrogateescape", capture_output=True, timeout=PATIENCE)

    def close_sessions(self):
        while self.sessions:
            self.sessions.pop().close()

    def empty(self):
        self.admin.run("DELETE FROM redlock_fences")
        self.admin.run("DELETE FROM redlock_keys")
        self.admin.run("UPDATE redlock_floor SET fence = 0")
        self.admin.set_balance(0)

    def is_blocked(self, future, waiters=1):
        """Waits until a call has ended or this many sessions wait for a lock, and says whether it was the latter."""
        eventually(lambda: future.done() or self.waiters() >= waiters)
        return not future.done()

    def backdate(self, days):
        """Makes every row of the kit that much older."""
        self.admin.run(f"UPDATE redlock_fences SET entered_at = entered_at - INTERVAL '{days}' DAY")
        self.admin.run(f"UPDATE redlock_keys SET done_at = done_at - INTERVAL '{days}' DAY")

    def names(self):
        return sorted(map(self.text, self.admin.run("SELECT name FROM redlock_fences")))

    def keys(self):
        return sorted(map(self.text, self.admin.run("SELECT k.key FROM redlock_keys AS k")))

    @staticmethod
    def text(row):
        return row[0].decode() if isinstance(row[0], bytes) else row[0]


class Postgres(Database):
    kind, first_database, kit = "postgres", "postgres", ROOT / "kit/postgres.sql"
    timed_out = "55P03"

    @classmethod
    @contextlib.contextmanager
    def start(cls, _):
        def probe(folder):
            psycopg.connect(host=folder, port=5432, user="postgres").close()

        with server("postgres.sh", ["-c", "deadlock_timeout=100ms"], probe, psycopg.OperationalError) as folder:
            yield cls(folder)

    def connect(self, database, user=None):
        place = {"host": self.folder, "port": 5432, "dbname": database, "user": user or "postgres"}
        return PostgresSession(psycopg.connect(**place, client_encoding="UTF8", autocommit=True))

    def client_command(self, database):
        return ["psql", "-qXAt", "-v", "ON_ERROR_STOP=1", "-h", self.folder, "-p", "5432", "-U", "postgres", database]

    def waiters(self):
        return self.admin.value("SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype <> 'relation'")


class MySql(Database):
    """MariaDB, or the MySQL in $REDLOCK_TEST_MYSQLD."""

    kind, first_database, kit = "mysql", "mysql", ROOT / "kit/mysql.sql"
    timed_out = 1205
    mysqld = os.environ.get("REDLOCK_TEST_MYSQLD")

    @classmethod
    @contextlib.contextmanager
    def start(cls, options):
        def probe(folder):
            pymysql.connect(unix_socket=f"{folder}/mysql.sock", user="root").close()

        # The binary log restricts functions, and changes how their reads lock.
        with server("mariadb.sh", ["--log-bin=log", "--server-id=1", *options], probe, pymysql.Error) as folder:
            yield cls(folder)

    def connect(self, database, user=None):
        place = {"unix_socket": f"{self.folder}/mysql.sock", "database": database, "user": user or "root"}
        return MySqlSession(pymysql.connect(**place, charset="utf8mb4", autocommit=True))

    def client_command(self, database):
        return [self.program("mysql"), "--no-defaults", "--user=root", f"--socket={self.folder}/mysql.sock", database]

    def program(self, name):
        # Debian 13 has some of MariaDB's programs only under their own names.
        mariadb = {"mysql": "mariadb", "mysqlbinlog": "mariadb-binlog"}
        return Path(self.mysqld).with_name(name) if self.mysqld else mariadb[name]

    def waiters(self):
        if self.mysqld:
            return self.admin.value("SELECT count(*) FROM performance_schema.data_locks WHERE lock_status = 'WAITING'")
        return int(self.admin.run("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'")[0][1])
