"""What the databases refuse, and what the manual warns of because they cannot."""

import pytest
from databases import AUTOCOMMIT, BAD_INPUT, STALE, refused

READ_ONLY = 1792


def test_autocommit_is_refused_and_records_nothing(db):
    session = db.session()
    session.visit("known", 1)
    for call in (
        lambda: session.enter("known", 2),
        lambda: session.enter("new", 2),
        lambda: session.enter_all(["known", "new"], 2),
        lambda: session.once("key"),
        lambda: session.run("SELECT redlock_enter('new', 2);"),  # With no arguments, psycopg uses the simple protocol.
        lambda: session.run("/* ; a */ SELECT redlock_enter('a;b', 2) -- ; b"),
    ):
        with refused(AUTOCOMMIT, "BEGIN"):
            call()
    assert (db.names(), db.keys(), db.admin.value("SELECT redlock_highest_fence()")) == (["known"], [], 1)


def test_the_stock_client_is_refused_under_autocommit(db):
    assert "autocommit" in db.client("SELECT redlock_enter('a', 1); UPDATE account SET balance = 1;").stderr
    assert db.admin.balance() == 0


@pytest.mark.only("postgres")
@pytest.mark.parametrize(
    "query",
    [
        "BEGIN; SELECT redlock_enter('a', 1); UPDATE account SET balance = 1; COMMIT",
        "SELECT redlock_enter('a', 1); UPDATE account SET balance = 1",
        "DO $$ BEGIN PERFORM redlock_enter('a', 1); UPDATE account SET balance = 1; END $$",
        "SELECT pg_temp.deposit()",
    ],
)
def test_one_query_that_is_a_whole_transaction_passes(db, query):
    session = db.session()
    session.run("""CREATE FUNCTION pg_temp.deposit() RETURNS void LANGUAGE plpgsql
        AS $$ BEGIN PERFORM redlock_enter('a', 1); UPDATE account SET balance = 1; END $$""")
    session.run(query)
    assert (db.names(), db.admin.balance()) == (["a"], 1)


@pytest.mark.only("postgres")
def test_a_pipelined_transaction_and_immediate_constraints_pass(db):
    connection = db.session().connection
    with connection.pipeline():
        for statement in ("BEGIN", "SELECT redlock_enter('a', 1)", "COMMIT"):
            connection.execute(statement)
    for statement in ("BEGIN", "SET CONSTRAINTS ALL IMMEDIATE", "SELECT redlock_enter('b', 1)", "COMMIT"):
        connection.execute(statement)
    assert db.names() == ["a", "b"]


@pytest.mark.only("mysql")
def test_a_session_with_autocommit_off_needs_no_begin(db):
    session = db.session()
    session.run("SET autocommit = 0")
    session.enter("a", 1)
    session.commit()
    assert db.names() == ["a"]


@pytest.mark.only("mysql")
def test_a_prepared_statement_and_a_users_procedure_are_judged_each_time(db):
    session = db.session()
    session.run("PREPARE entry FROM 'SELECT redlock_enter(''a'', 1)'")
    session.run("CREATE PROCEDURE deposit() BEGIN START TRANSACTION; CALL redlock_enter('b', 1); COMMIT; END")
    for _ in range(2):
        session.transact(session.run, "EXECUTE entry")
        with refused(AUTOCOMMIT):
            session.run("EXECUTE entry")
        session.run("CALL deposit()")
    assert db.names() == ["a", "b"]


@pytest.fixture
def stale(db):
    """A session in a transaction, for which fence 1 is stale on the name "a"."""
    session = db.session()
    session.visit("a", 2)
    session.begin()
    return session


@pytest.mark.only("postgres")
def test_nothing_can_be_written_after_the_error(db, stale):
    with refused(STALE):
        stale.enter("a", 1)
    with refused("25P02"):
        stale.set_balance(1)


@pytest.mark.only("mysql")
def test_a_caller_who_carries_on_after_select_is_not_stopped(db, stale):
    with refused(STALE):
        stale.enter("a", 1)
    stale.set_balance(1)
    stale.commit()
    assert db.admin.balance() == 1


@pytest.mark.only("mysql")
@pytest.mark.parametrize("call", ["CALL redlock_enter('a', %s)", "CALL redlock_enter_all(JSON_ARRAY('a', 'b'), %s)"])
def test_a_caller_who_carries_on_after_call_writes_nothing(db, stale, call):
    stale.set_balance(1)
    with refused(STALE):
        stale.run(call, 1)
    with refused(READ_ONLY):
        stale.set_balance(2)
    stale.commit()
    assert db.admin.balance() == 0

    with refused(AUTOCOMMIT):
        stale.run(call, 2)
    with refused(READ_ONLY):
        stale.set_balance(3)
    stale.rollback()

    stale.transact(lambda: stale.run(call, 2) or stale.set_balance(4))
    assert db.admin.balance() == 4


def test_a_rollback_to_a_later_savepoint_keeps_the_entry(db):
    holder, other = db.session(), db.session()
    holder.begin()
    holder.enter("a", 2)
    holder.run("SAVEPOINT later")
    holder.enter("a", 2)
    holder.run("ROLLBACK TO SAVEPOINT later")
    entry = other.start(other.visit, "a", 1)
    assert db.is_blocked(entry)
    holder.commit()
    with refused(STALE):
        entry.result()


def test_a_rollback_to_an_earlier_savepoint_undoes_the_entry_and_the_key(db):
    session = db.session()
    session.begin()
    session.run("SAVEPOINT earlier")
    session.enter("a", 2)
    assert session.once("key")
    session.run("ROLLBACK TO SAVEPOINT earlier")
    session.commit()
    assert (db.names(), db.keys()) == ([], [])


@pytest.mark.parametrize("text", [None, "", "x" * 4097, "é" * 2049, "x" * 70000], ids=lambda text: len(text or ""))
def test_a_bad_name_or_key_is_refused(db, text):
    session = db.session()
    for call in (lambda: session.enter(text, 1), lambda: session.enter_all(["a", text], 1), lambda: session.once(text)):
        with refused(BAD_INPUT, "1 to 4096 bytes"):
            session.transact(call)


@pytest.mark.parametrize("fence", [None, 0, -1, 2**53])
def test_a_bad_fence_is_refused(db, fence):
    with refused(BAD_INPUT, "fenced lease"):
        db.session().visit("a", fence)


@pytest.mark.parametrize("names", [None, [], ["a"] * 1001], ids=lambda names: len(names or ""))
def test_a_bad_list_of_names_is_refused(db, names):
    session = db.session()
    with refused(BAD_INPUT, "1 to 1000 strings"):
        session.transact(session.enter_all, names, 1)


@pytest.mark.only("mysql")
@pytest.mark.parametrize("names", ["a,b", '"a"', '{"a": 1}', '[["a"]]'])
def test_names_that_are_no_json_array_of_strings_are_refused(db, names):
    session = db.session()
    with refused(BAD_INPUT):
        session.transact(session.run, "SELECT redlock_enter_all(%s, 1)", names)


@pytest.mark.parametrize("seconds", [None, -1, 10**9 + 1])
@pytest.mark.parametrize("function", ["redlock_prune_fences", "redlock_prune_keys"])
def test_a_bad_age_is_refused(db, function, seconds):
    with refused(BAD_INPUT, "whole seconds"):
        db.session().run(f"SELECT {function}(%s)", seconds)


@pytest.mark.parametrize("seconds", [0, 86401])
def test_a_bad_pause_limit_is_refused(db, seconds):
    session = db.session()
    session.limit_pauses(seconds)
    with refused(BAD_INPUT, "pause_limit"):
        session.visit("a", 1)
