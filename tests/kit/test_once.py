"""redlock_once."""

import pytest
from databases import LEVELS


def pay_once(session, key):
    if is_new := session.once(key):
        session.run("UPDATE account SET balance = balance + 1")
    return is_new


def test_a_key_is_new_once(db):
    session = db.session()
    assert session.transact(lambda: [session.once(key) for key in "aab"]) == [True, False, True]
    assert session.transact(lambda: [session.once(key) for key in "abc"]) == [False, False, True]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("ending", [["commit"], ["rollback"], ["crash"], ["commit", "crash"]], ids="-".join)
def test_a_second_caller_waits_and_works_only_if_the_first_did_not_commit(db, level, ending):
    first, second = db.session(level), db.session(level)
    first.begin()
    assert pay_once(first, "order")
    payment = second.start(second.transact, pay_once, second, "order")
    assert db.is_blocked(payment)
    for step in ending:
        getattr(first, step)()
    assert payment.result() == ("commit" not in ending)
    assert db.admin.balance() == 1


@pytest.mark.parametrize("level", LEVELS)
def test_a_crowd_that_often_rolls_back_pays_each_key_once(db, level):
    def work(session):
        paid = []
        for key in map(str, range(20)):
            session.transact(lambda key=key: pay_once(session, key) and session.rollback())
            paid += [key] * session.transact(pay_once, session, key)
        return paid

    futures = [session.start(work, session) for session in [db.session(level) for _ in range(4)]]
    assert sorted(int(key) for future in futures for key in future.result()) == list(range(20))
    assert db.admin.balance() == 20
