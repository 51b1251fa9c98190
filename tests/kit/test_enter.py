"""redlock_enter and redlock_enter_all."""

import itertools
import random

import pytest
from databases import LEVELS, RETRY, STALE, refused
from support import fence_at


def test_an_equal_or_larger_fence_passes_and_a_smaller_one_does_not(db):
    session = db.session()
    for fence in (5, 5, 2**53 - 2, 2**53 - 1):
        session.visit("a", fence)
        with refused(STALE):
            session.visit("a", fence - 1)
    session.visit("b", 1)
    assert db.admin.value("SELECT redlock_highest_fence()") == 2**53 - 1


def test_the_stale_error_has_its_sqlstate_and_leads_to_raise_fences(db):
    name, fence = "symbols/17" + "é" * 200, fence_at(0)
    db.session().visit(name, fence)
    with refused(STALE, rf'stale fence {fence - 1} for "symbols/17\?+".* redlock raise-fences {fence}\b'):
        db.session().visit(name, fence - 1)
    db.session().visit("a", 2)
    verbose = "\\set VERBOSITY verbose\n" if db.kind == "postgres" else ""
    assert STALE in db.client(verbose + "BEGIN; SELECT redlock_enter('a', 1);").stderr


def test_a_rollback_forgets_the_fence(db):
    session = db.session()
    session.begin()
    session.enter("a", 2)
    session.rollback()
    session.visit("a", 1)
    assert db.admin.value("SELECT redlock_highest_fence()") == 1


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("is_known", [False, True])
def test_no_holder_enters_until_the_transaction_ends(db, level, is_known):
    holder, other = db.session(level), db.session(level)

    def enter_and_read(fence):
        other.enter("a", fence)
        return other.balance()

    for fence, commits in itertools.product([4, 5, 6], [True, False]):
        db.empty()
        if is_known:
            holder.visit("a", 1)
        holder.begin()
        holder.enter("a", 5)
        holder.set_balance(7)
        entry = other.start(other.transact, enter_and_read, fence)
        assert db.is_blocked(entry)
        holder.run("COMMIT" if commits else "ROLLBACK")
        if commits and fence < 5:
            with refused(STALE):
                entry.result()
        else:
            assert entry.result() == (7 if commits else 0)


@pytest.mark.parametrize("level", LEVELS)
def test_other_names_do_not_wait(db, level):
    holder, other = db.session(level), db.session(level)
    holder.begin()
    holder.enter("a", 5)
    for name in ["b", "b", *map(str, range(20))]:
        entry = other.start(other.visit, name, 1)
        assert not db.is_blocked(entry)
        entry.result()


@pytest.mark.parametrize("is_known", [False, True])
@pytest.mark.parametrize("fence", [4, 5, 6])
def test_a_snapshot_from_before_the_last_holders_commit_is_refused(db, is_known, fence):
    late = db.session("REPEATABLE READ")
    if is_known:
        late.visit("a", 5)
    late.begin()
    late.balance()
    db.session().visit("a", 5)
    with refused(f"({RETRY}|{STALE})" if fence < 5 else RETRY):
        late.enter("a", fence)


def test_several_names_are_entered_all_or_none(db):
    session = db.session()
    session.visit("m", 5)
    session.begin()
    with refused(STALE, '"m"'):
        session.enter_all([*"abcdefgh", "m", *"stuvwxyz"], 4)
    session.commit()
    assert db.names() == ["m"]

    session.transact(session.enter_all, ["z", "m", "a", "m"], 6)
    for name in "amz":
        with refused(STALE):
            session.visit(name, 5)


def test_a_thousand_names_can_be_entered(db):
    session, names = db.session(), sorted(f"symbols/{index}" for index in range(1000))
    session.transact(session.enter_all, names, 1)
    assert db.names() == names


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("held", "ab")
def test_several_names_read_what_the_holder_of_any_of_them_wrote(db, level, held):
    holder, other = db.session(level), db.session(level)
    holder.transact(holder.enter_all, ["a", "b"], 1)
    holder.begin()
    holder.enter(held, 1)
    holder.set_balance(7)
    entry = other.start(other.transact, lambda: other.enter_all(["a", "b"], 2) or other.balance())
    assert db.is_blocked(entry)
    holder.commit()
    assert entry.result() == 7


def meet_in_opposite_orders(db, enter_names):
    """Two sessions wait for "m", each after its first name if it takes them in the given order. Gives their errors."""
    gate = db.session("READ COMMITTED")
    gate.transact(gate.enter_all, ["a", "m", "z"], 1)
    gate.begin()
    gate.enter("m", 1)

    def work(session, names):
        session.begin()
        try:
            enter_names(session, names)
        finally:
            session.rollback()

    entries = []
    for names in (["a", "m", "z"], ["z", "m", "a"]):
        session = db.session("READ COMMITTED")
        entries.append(session.start(work, session, names))
        assert db.is_blocked(entries[-1], waiters=len(entries))
    gate.commit()
    return [str(entry.exception()).lower() for entry in entries if entry.exception()]


def test_several_names_in_opposite_orders_do_not_deadlock(db):
    assert meet_in_opposite_orders(db, lambda session, names: session.enter_all(names, 1)) == []


def test_the_control_that_enters_them_one_by_one_deadlocks(db):
    [error] = meet_in_opposite_orders(db, lambda session, names: [session.enter(name, 1) for name in names])
    assert "deadlock" in error


def test_a_crowd_on_overlapping_names_never_deadlocks_or_loses_an_update(db):
    def work(session, draw):
        for _ in range(25):
            session.begin()
            session.enter_all(draw.sample(["account", *draw.sample(list("abcdefghijklmnop"), 3)], 4), 1)
            session.set_balance(session.balance() + 1)
            session.commit()

    sessions = [db.session("READ COMMITTED") for _ in range(4)]
    for future in [session.start(work, session, random.Random(seed)) for seed, session in enumerate(sessions)]:
        future.result()
    assert db.admin.balance() == 100
