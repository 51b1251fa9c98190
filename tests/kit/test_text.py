"""Names and keys stay text, byte for byte."""

from databases import STALE, refused
from support import AWKWARD_TEXTS


def test_each_name_has_its_own_fence_in_both_forms(db):
    session = db.session()
    fences = dict(zip(AWKWARD_TEXTS, range(100, 0, -1), strict=False))
    for name, fence in fences.items():
        session.visit(name, fence)
    for name, fence in fences.items():
        session.transact(session.enter_all, [name], fence)
        with refused(STALE):
            session.transact(session.enter_all, [name], fence - 1)
    assert db.names() == sorted(AWKWARD_TEXTS)


def test_all_the_names_can_be_entered_together(db):
    session = db.session()
    session.transact(session.enter_all, AWKWARD_TEXTS, 1)
    assert db.names() == sorted(AWKWARD_TEXTS)


def test_each_key_is_its_own(db):
    session = db.session()
    for is_new in (True, False):
        assert {session.transact(session.once, key) for key in AWKWARD_TEXTS} == {is_new}
    assert db.keys() == sorted(AWKWARD_TEXTS)
