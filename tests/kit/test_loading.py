"""Loading the kit, and the rights that its users need."""

import subprocess
import threading

import pytest
from databases import STALE, Refused, refused
from support import DAY, blocks_of, eventually, fence_at


def test_loading_again_keeps_fences_keys_and_the_floor(db):
    session = db.session()
    session.visit("pruned", 5)
    assert session.value("SELECT redlock_prune_fences(0)") == 1
    session.transact(lambda: session.enter("a", 7) or session.once("key"))
    db.load()
    for name, fence in (("pruned", 4), ("a", 6)):
        with refused(STALE):
            session.visit(name, fence)
    assert not session.transact(session.once, "key")


def test_loading_again_does_not_disturb_running_work(db):
    session, loaded = db.session(), threading.Event()

    def work():
        count = 0
        while not loaded.is_set():
            count += 1
            session.begin()
            session.enter("a", count)
            session.set_balance(session.balance() + session.once(str(count)))
            session.commit()
        return count

    count = session.start(work)
    try:
        eventually(db.admin.balance)
        db.load()
        db.load()
    finally:
        loaded.set()
    assert count.result() == db.admin.balance()


@pytest.mark.only("postgres")
def test_loading_again_does_not_wait_for_a_holder(db):
    holder = db.session()
    holder.begin()
    holder.enter("a", 1)
    holder.once("key")
    db.load(before="SET lock_timeout = '1s';")
    holder.commit()
    assert db.names() == ["a"]


@pytest.mark.only("postgres")
def test_the_kit_stays_in_its_schema_whatever_the_callers_path(db):
    loader, session = db.session(), db.session()
    loader.run('CREATE ROLE owner; CREATE SCHEMA "My kit" AUTHORIZATION owner')
    loader.run('SET ROLE owner; SET search_path = "My kit", public')
    loader.transact(loader.run, db.kit.read_text())
    assert loader.value("SHOW search_path") == '"My kit", public'
    loader.visit("a", 2)
    session.run("CREATE TEMPORARY TABLE redlock_fences (LIKE redlock_fences INCLUDING ALL)")
    with refused(STALE):
        session.transact(session.run, """SELECT "My kit".redlock_enter('a', 1)""")
    assert db.names() == []


@pytest.mark.only("mysql")
def test_the_loaders_mode_and_character_set_do_not_matter(db):
    db.admin.run("CREATE DATABASE legacy CHARACTER SET latin1")
    db.load("legacy", before="SET NAMES latin1, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES', autocommit = 0;")
    session = db.session(database="legacy")
    session.transact(session.enter_all, ["😀", "a"], 2)
    session.visit("😁", 1)
    with refused(STALE):
        session.visit("😀", 1)


def test_the_manuals_grants_are_enough_and_are_needed(db):
    postgres_grants, mysql_grants = (block for block in blocks_of("fences.md", "sql") if "GRANT" in block)
    db.admin.run("CREATE USER app")
    db.admin.run("GRANT SELECT ON account TO app")
    with pytest.raises(Refused, match="denied"):
        db.session(user="app").visit("a", 1)

    db.admin.run(postgres_grants if db.kind == "postgres" else mysql_grants)
    app, old = db.session("REPEATABLE READ", user="app"), fence_at(-DAY)
    app.visit("a", old)
    app.transact(app.enter_all, ["a", "b"], old + 1)
    assert app.transact(app.once, "key")
    assert app.value("SELECT redlock_highest_fence()") == old + 1
    with pytest.raises(Refused, match="denied"):
        app.run("DELETE FROM redlock_fences")

    # The holder belongs to another user, whom this one has no right to end.
    holder = db.session()
    holder.limit_pauses(1)
    app.limit_waits(25)
    holder.begin()
    holder.enter("a", old + 1)
    app.visit("a", old + 2)

    if db.kind == "postgres":
        db.admin.run("GRANT DELETE ON redlock_fences, redlock_keys TO app")
    assert app.run("SELECT redlock_prune_fences(0), redlock_prune_keys(0)") == [(2, 1)]


@pytest.mark.only("mysql")
def test_the_binary_log_replays_to_the_same_rows(db):
    if not db.admin.value("SELECT @@log_bin"):
        pytest.skip("this server has no binary log")
    db.admin.run("FLUSH BINARY LOGS")
    session = db.session()
    session.visit("pruned", 5)
    session.run("SELECT redlock_prune_fences(0)")
    session.transact(lambda: session.enter_all(["a", "b"], 7) or session.once("key"))
    session.visit("a", 8)

    def rows():
        return [db.admin.run(f"SELECT * FROM redlock_{table} ORDER BY id") for table in ("fences", "keys", "floor")]

    before, log = rows(), db.admin.run("SHOW BINARY LOGS")[-1][0]
    command = [db.program("mysqlbinlog"), "--no-defaults", f"{db.folder}/data/{log}"]
    replay = subprocess.check_output(command, errors="surrogateescape")
    db.empty()
    assert db.client(replay).stderr == ""
    assert rows() == before
