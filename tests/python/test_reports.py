"""Reports, events and log lines."""

import contextlib
import dataclasses
import os
import pickle
import re
import threading
import weakref
from datetime import UTC, datetime

import libredlock
import pytest
from libredlock import _hooks
from support import PATIENCE, ROOT, eventually


def test_the_version_is_the_projects():
    assert libredlock.__version__ == re.search(r"redlock\s+VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


def test_inspect_and_stats(client, name):
    with client.lock(name, payload="build 17") as lease:
        report, stats = client.inspect(name), client.stats()
    (holder,) = report.holders
    assert (report.name, report.state, report.quorum, len(report.nodes)) == (name, "held", 2, 3)
    assert (holder.kind, holder.token, holder.pid) == ("exclusive", lease.token, os.getpid())
    assert holder.payload == b"build 17"
    assert abs((datetime.now(UTC) - holder.since).total_seconds()) < PATIENCE
    assert (stats.acquired, stats.held, stats.released) == (1, 1, 0)
    assert [node.state for node in stats.nodes] == ["voting"] * 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.state = "free"


def test_busy_names_the_holder_and_a_lease_its_permits(client, name):
    with client.semaphore(name, 1, payload="build 17") as lease:
        assert lease.permits == (0,)
        with pytest.raises(libredlock.Busy) as refusal:
            client.semaphore(name, 1).acquire()
        holder = pickle.loads(pickle.dumps(refusal.value)).holder
        assert (holder.token, holder.pid, holder.payload) == (lease.token, os.getpid(), b"build 17")
        assert 0 < holder.time_left <= 30


def test_inspect_shows_who_waits(client, name):
    with client.lock(name) as lease:
        assert lease.permits == ()
        thread = threading.Thread(target=lambda: client.lock(name, wait=PATIENCE).acquire().release())
        thread.start()
        eventually(lambda: client.inspect(name).waiters)
        (waiter,) = client.inspect(name).waiters
    thread.join()
    assert (waiter.kind, waiter.count, waiter.callers, waiter.pid) == ("exclusive", 1, 1, os.getpid())


def test_diagnose_finds_the_guard_off(client):
    diagnosis = client.diagnose()
    assert (diagnosis.quorum, diagnosis.usable, diagnosis.nodes[0].role) == (2, 3, "master")
    assert "unsafe" in {finding.severity for finding in diagnosis.nodes[0].findings}
    assert diagnosis.nodes[0].latency > 0 and diagnosis.checked


def test_events_reach_the_hook_after_their_client_is_gone(name):
    events, name = [], name + '"\\\0\udcffé'
    own = libredlock.Client.from_env(on_event=events.append)
    with own.semaphore(name, 1, context="trace") as lease:
        token = lease.token
        with pytest.raises(libredlock.Busy):
            own.semaphore(name, 1).acquire()
    del own, lease
    eventually(lambda: "released" in [event.kind for event in events])
    acquired, refused, _ = [event for event in events if event.names == (name,)]
    assert (acquired.kind, acquired.name, acquired.token, acquired.context) == ("acquired", name, token, "trace")
    assert (acquired.lock_kind, acquired.permits, acquired.fence, acquired.error) == ("permit", (0,), None, None)
    assert (type(refused.error), len(refused.error.nodes)) == (libredlock.Busy, 3)


def test_a_closed_client_is_not_kept_by_its_hook():
    owner = []
    owner.append(libredlock.Client.from_env(on_event=owner.count))
    owner[0].close()
    closed = weakref.ref(owner[0])
    del owner
    eventually(lambda: closed() is None)


def test_a_loss_is_logged_although_a_hook_raises(name, caplog):
    with libredlock.Client.from_env(on_event=lambda _: 1 / 0) as own, pytest.raises(libredlock.Lost), own.lock(name):
        own.close()
    eventually(lambda: any(record.name == "libredlock" and name in record.getMessage() for record in caplog.records))
    assert "ZeroDivisionError" in caplog.text


def test_a_slow_hook_costs_its_clients_oldest_events_and_no_other_clients(name, caplog, monkeypatch):
    is_blocked, go_on, busy_events, quiet_events = threading.Event(), threading.Event(), [], []

    def slow(event):
        is_blocked.set()
        go_on.wait(PATIENCE)
        busy_events.append((event.kind, event.name))

    monkeypatch.setattr(_hooks, "_BACKLOG", 20)
    with libredlock.Client.from_env(on_event=slow) as busy:
        busy.lock(name).acquire().release()
        assert is_blocked.wait(PATIENCE)
        with libredlock.Client.from_env(on_event=quiet_events.append) as quiet:
            quiet.lock(name + "quiet").acquire().release()
        for turn in range(30):
            busy.lock(f"{name}{turn}").acquire().release()
    go_on.set()
    eventually(lambda: ("released", f"{name}29") in busy_events)
    eventually(lambda: [event.kind for event in quiet_events if event.names] == ["acquired", "released"])
    assert ("acquired", f"{name}0") not in busy_events
    assert "were dropped" in caplog.text


def test_a_backlog_longer_than_one_turn_is_passed_on_in_order(name):
    go_on, events = threading.Event(), []
    names = [f"{name}{turn}" for turn in range(_hooks._TURN * 2)]
    with libredlock.Client.from_env(on_event=lambda event: (go_on.wait(PATIENCE), events.append(event))) as own:
        for each in names:
            own.lock(each).acquire().release()
    go_on.set()
    assert eventually(lambda: [event.name for event in events if event.kind == "acquired"] == names)


@pytest.mark.parametrize("opens", [True, False])
def test_the_hook_of_a_client_that_is_dropped_or_fails_to_open_is_freed(opens):
    def hook(_event):
        pass

    with contextlib.suppress(libredlock.InvalidArgument):
        libredlock.Client.from_env(on_event=hook, max_ttl=60 if opens else 0)
    freed = weakref.ref(hook)
    del hook
    assert eventually(lambda: freed() is None)
