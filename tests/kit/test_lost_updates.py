"""A holder pauses at each step of a deposit, and its successor runs up to each of its own steps in the gap."""

import itertools

import pytest
from databases import LEVELS, RETRY, STALE, Refused

IN_ONE_TRANSACTION = ["open", "read", "write", "close"]
IN_TWO_TRANSACTIONS = ["open", "read", "close", "open", "write", "close"]


class Deposit:
    """Reads the balance, and writes back a sum that it works out itself. It uses the kit if it has a fence."""

    def __init__(self, session, steps, amount, fence):
        self.session, self.amount, self.fence = session, amount, fence
        self.steps = [part for step in steps for part in (["begin", "enter"] if step == "open" else [step])]
        self.refusal = None
        self.futures = []

    def advance(self, db, count=None):
        """Starts more steps, and returns when they are done or one of them waits for a lock."""
        for step in self.steps[len(self.futures) : count]:
            self.futures.append(self.session.start(self.take, step))
        if self.futures:
            db.is_blocked(self.futures[-1])

    def paid(self):
        for future in self.futures:
            future.result()
        return 0 if self.refusal else self.amount

    def take(self, step):
        try:
            if not self.refusal:
                getattr(self, step)()
        except Refused as error:
            self.refusal = error.code
            self.session.rollback()

    def begin(self):
        self.session.begin()

    def enter(self):
        while self.fence:
            try:
                return self.session.enter("account", self.fence)
            except Refused as error:
                if error.code != RETRY:
                    raise
            self.session.rollback()
            self.session.begin()

    def read(self):
        self.balance = self.session.balance()

    def write(self):
        self.session.set_balance(self.balance + self.amount)

    def close(self):
        self.session.commit()


def every_schedule(db, level, steps, fences):
    """Gives the lost amount and both refusals, for each point at which the holder and the successor can pause."""
    sessions = db.session(level), db.session(level)
    points = range(len(steps) + steps.count("open") + 1)
    for holder_point, successor_point in itertools.product(points, points):
        db.empty()
        holder, successor = Deposit(sessions[0], steps, 1, fences[0]), Deposit(sessions[1], steps, 10, fences[1])
        holder.advance(db, holder_point)
        successor.advance(db, successor_point)
        holder.advance(db)
        successor.advance(db)
        yield holder.paid() + successor.paid() - db.admin.balance(), holder.refusal, successor.refusal


@pytest.mark.parametrize("steps", [IN_ONE_TRANSACTION, IN_TWO_TRANSACTIONS], ids=["one", "two"])
@pytest.mark.parametrize("level", LEVELS)
def test_no_update_is_lost_and_only_the_old_holder_is_refused(db, level, steps):
    assert set(every_schedule(db, level, steps, fences=(1, 2))) == {(0, STALE, None), (0, None, None)}


@pytest.mark.parametrize(
    ("level", "steps"), [("READ COMMITTED", IN_ONE_TRANSACTION), *((level, IN_TWO_TRANSACTIONS) for level in LEVELS)]
)
def test_the_control_without_the_kit_loses_the_successors_update(db, level, steps):
    assert 10 in (lost for lost, _, _ in every_schedule(db, level, steps, fences=(None, None)))
