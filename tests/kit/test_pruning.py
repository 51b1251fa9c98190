"""Pruning forgets old rows, and lets no stale holder in."""

import pytest
from databases import LEVELS, RETRY, STALE, refused
from support import DAY, fence_at

OLD, NOW = fence_at(-30 * DAY), fence_at(0)


def prune(session, what="fences", days=7):
    return session.value(f"SELECT redlock_prune_{what}(%s)", days * DAY)


def grow_old(db, fences):
    """Enters these names 30 days ago, and the name "today" now."""
    session = db.session()
    for name, fence in fences.items():
        session.visit(name, fence)
    db.backdate(30)
    session.visit("today", NOW)
    return session


def test_a_pruned_name_still_refuses_its_stale_holder(db):
    session = grow_old(db, {"a": OLD, "b": OLD + 5})
    assert (prune(session), prune(session), db.names()) == (2, 0, ["today"])
    for name in ("a", "b", "never seen"):
        with refused(STALE, f"raise-fences {OLD + 5}"):
            session.visit(name, OLD + 4)
        session.visit(name, OLD + 5)


def test_the_floor_never_falls_and_counts_as_the_highest_fence(db):
    session = grow_old(db, {"leader": OLD, "b": OLD + 5})
    session.visit("leader", OLD)
    assert prune(session) == 1
    db.admin.run("DELETE FROM redlock_fences WHERE fence = %s", NOW)
    assert prune(session, days=0) == 1
    assert (db.names(), session.value("SELECT redlock_highest_fence()")) == ([], OLD + 5)


def test_a_leader_with_an_old_fence_keeps_only_the_names_that_it_still_enters(db):
    session = grow_old(db, {"in use": OLD, "idle": OLD, "other": OLD + 1})
    session.visit("in use", OLD)
    assert prune(session) == 2
    session.visit("in use", OLD)
    for name in ("idle", "new"):
        with refused(STALE):
            session.visit(name, OLD)


@pytest.mark.parametrize("raised_to", [OLD + 1, fence_at(365 * DAY)], ids=["slow-nodes", "far-ahead"])
def test_fences_that_count_up_after_a_raise_do_not_shut_out_new_names(db, raised_to):
    session = db.session()
    for name, fence in {"before": OLD - 8 * DAY * 10**6, "busy": raised_to + 500, "quiet": raised_to + 2}.items():
        session.visit(name, fence)
    db.backdate(30)
    assert (prune(session), db.names()) == (1, ["busy", "quiet"])
    session.visit("new", raised_to + 1)


def test_fences_from_the_future_do_not_shut_out_other_names(db):
    session = grow_old(db, {"far": fence_at(100 * DAY), "farther": fence_at(200 * DAY)})
    assert prune(session) == 0
    session.visit("new", NOW)


@pytest.mark.parametrize("level", LEVELS)
def test_a_stale_holder_that_waits_for_a_pruning_is_refused(db, level):
    pruner, stale = grow_old(db, {"a": OLD}), db.session(level)
    pruner.begin()
    assert prune(pruner) == 1
    entry = stale.start(stale.visit, "a", OLD - 1)
    assert db.is_blocked(entry)
    pruner.commit()
    with refused(STALE):
        entry.result()


@pytest.mark.parametrize("fence", [OLD - 1, OLD + 1], ids=["stale", "later"])
@pytest.mark.parametrize("is_in_snapshot", [False, True])
def test_a_snapshot_from_before_a_pruning_is_refused(db, is_in_snapshot, fence):
    late = db.session("REPEATABLE READ")
    if is_in_snapshot:
        late.visit("a", OLD - 1)
    late.begin()
    late.balance()
    assert prune(grow_old(db, {"a": OLD})) == 1
    with refused(RETRY):
        late.enter("a", fence)


def test_pruning_keeps_a_name_that_is_being_entered(db):
    holder, pruner = grow_old(db, {"a": OLD, "b": OLD}), db.session()
    holder.begin()
    holder.enter("a", OLD)
    pruning = pruner.start(pruner.transact, prune, pruner)
    assert db.is_blocked(pruning) == (db.kind == "mysql")
    holder.enter("new", NOW)
    holder.commit()
    assert (pruning.result(), db.names()) == (1, ["a", "new", "today"])


def test_pruning_does_not_wait_for_the_holder_of_a_name_in_use(db):
    holder, pruner = grow_old(db, {"a": OLD}), db.session()
    holder.transact(holder.once, "old")
    db.admin.run("UPDATE redlock_keys SET done_at = '2001-01-01'")
    holder.begin()
    holder.enter("today", NOW)
    holder.once("new")
    pruning = pruner.start(lambda: (prune(pruner), prune(pruner, "keys")))
    assert not db.is_blocked(pruning)
    assert pruning.result() == (1, 1)


@pytest.mark.only("mysql")
def test_pruning_gives_up_behind_the_paused_holder_of_a_new_name(db):
    holder, pruner = grow_old(db, {"a": OLD}), db.session()
    holder.begin()
    holder.enter("new", NOW)
    pruner.limit_waits(1 if db.mysqld else 1000)  # Only MariaDB lets the kit shorten the wait.
    with refused(db.timed_out):
        prune(pruner)
    holder.commit()
    assert db.names() == ["a", "new", "today"]
    assert prune(pruner) == 1


def test_a_pruned_key_is_new_again(db):
    session = db.session()
    session.transact(session.once, "old")
    db.backdate(30)
    session.transact(session.once, "recent")
    assert (prune(session, "keys"), db.keys()) == (1, ["recent"])
    assert [session.transact(session.once, key) for key in ("old", "recent")] == [True, False]


def test_a_call_prunes_at_most_a_thousand_rows(db):
    session, names = db.session(), list(map(str, range(1000)))
    session.transact(session.enter_all, names, OLD)
    session.transact(lambda: [session.once(key) for key in [*names, "last"]])
    grow_old(db, {"last": OLD})
    for what in ("fences", "keys"):
        assert [prune(session, what) for _ in range(3)] == [1000, 1, 0]
