"""A holder that pauses inside its transaction does not block its successor for ever."""

import pytest
from databases import Refused, refused

LARGE_RESULT = "SELECT repeat('x', 8000000)"
SOON = 25  # Seconds. Each default limit of the kit and of the servers is longer.


def between_statements(holder):
    pass


def in_half_a_request(holder):
    holder.send(holder.request("SELECT 1")[:-3])


def before_reading_a_result(holder):
    holder.send(holder.request(LARGE_RESULT))


def before_the_end_of_an_extended_request(holder):
    holder.send(holder.message(b"P", b"\0SELECT 1\0\0\0"))


def in_a_copy(holder):
    holder.send(holder.request("COPY account FROM STDIN"))


def session_with_limit(db, user=None):
    session = db.session(user=user)
    session.limit_pauses(1)
    return session


def start_entry(successor, name):
    successor.begin()
    return successor.start(successor.enter, name, 2)


@pytest.mark.parametrize(
    "pause",
    [
        between_statements,
        in_half_a_request,
        before_reading_a_result,
        pytest.param(before_the_end_of_an_extended_request, marks=pytest.mark.only("postgres")),
        pytest.param(in_a_copy, marks=pytest.mark.only("postgres")),
    ],
)
def test_a_paused_holder_is_ended_and_its_writes_are_undone(db, pause):
    holder = session_with_limit(db)
    holder.begin()
    holder.set_balance(1)
    holder.enter("a", 1)
    pause(holder)
    start_entry(session_with_limit(db), "a").result(SOON)
    with pytest.raises(Refused):
        holder.commit()
    assert db.admin.balance() == 0


def test_a_paused_holder_of_a_key_is_ended(db):
    holder, successor = session_with_limit(db), db.session()
    holder.begin()
    assert holder.once("key")
    assert successor.start(successor.transact, successor.once, "key").result(SOON)


@pytest.mark.only("postgres")
def test_with_the_manuals_rights_a_waiter_ends_another_roles_holder(db):
    db.admin.run("""CREATE USER holder; CREATE USER successor IN ROLE pg_read_all_stats, pg_signal_backend;
        GRANT ALL ON ALL TABLES IN SCHEMA public TO holder, successor""")
    holder = session_with_limit(db, user="holder")
    holder.begin()
    holder.enter("a", 1)
    before_the_end_of_an_extended_request(holder)
    start_entry(session_with_limit(db, user="successor"), "a").result(SOON)
    with pytest.raises(Refused):
        holder.commit()


def test_only_a_pause_in_a_fenced_transaction_ends_a_session(db):
    idle, unfenced, working, paused = (session_with_limit(db) for _ in range(4))
    idle.visit("idle", 1)
    unfenced.begin()
    unfenced.set_balance(1)
    work = working.start(working.transact, lambda: working.enter("a", 1) or working.set_balance(2))
    assert db.is_blocked(work)
    entry = start_entry(session_with_limit(db), "a")
    assert db.is_blocked(entry, waiters=2)

    # This holder pauses last, so the others are past the limit too when it is ended.
    paused.begin()
    paused.enter("b", 1)
    start_entry(db.session(), "b").result(SOON)

    unfenced.rollback()
    work.result()
    entry.result()
    assert idle.balance() == 2


def test_a_waiter_keeps_its_own_timeout_and_spares_a_holder_within_the_limit(db):
    holder, waiter = db.session(), db.session()
    holder.begin()
    holder.enter("a", 1)
    waiter.limit_waits(1)
    with refused(db.timed_out):
        waiter.visit("a", 2)
    holder.commit()
    assert db.admin.value("SELECT redlock_highest_fence()") == 1


@pytest.mark.only("postgres")
@pytest.mark.parametrize(("own", "inside"), [("0", "30s"), ("1h", "30s"), ("20s", "20s")])
def test_the_limit_is_30_s_or_a_stricter_one_and_ends_with_the_transaction(db, own, inside):
    session, show = db.session(), "SHOW idle_in_transaction_session_timeout"
    session.run(f"SET idle_in_transaction_session_timeout = '{own}'")
    assert session.transact(lambda: session.enter("a", 1) or session.value(show)) == inside
    assert session.value(show) == own


@pytest.mark.only("mysql")
@pytest.mark.parametrize(("own", "after"), [(60, 30), (20, 20)])
def test_the_limit_is_30_s_or_a_stricter_one(db, own, after):
    session = db.session()
    for setting in ["net_read_timeout", "net_write_timeout", *([] if db.mysqld else ["idle_transaction_timeout"])]:
        session.run(f"SET {setting} = %s", own)
        session.visit("a", 1)
        assert session.value(f"SELECT @@{setting}") == after
