"""Each kind of lock, and what a lease can do."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from math import inf

import libredlock
import pytest
from libredlock import _lease
from support import PATIENCE, eventually, has_waiter, is_clear


def test_a_block_excludes_others_until_it_ends(client, other, name):
    with client.lock(name, ttl=timedelta(seconds=10), fenced=True) as lease:
        assert (lease.name, lease.valid) == (name, True)
        assert 0 < lease.remaining < 10
        with pytest.raises(libredlock.Busy) as caught:
            other.lock(name, wait=0.01).acquire()
    assert (lease.valid, bool(lease), lease.remaining) == (False, False, 0)
    with other.lock(name, fenced=True, wait=PATIENCE) as later:
        assert later.fence > lease.fence

    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.nodes) == (libredlock.Busy, str(caught.value), caught.value.nodes)
    assert len(copy.nodes) == 3
    assert 0 < copy.retry_after <= 11


def test_an_exception_releases(client, name):
    with pytest.raises(KeyError), client.lock(name):
        raise KeyError
    eventually(lambda: is_clear(client, name))


def test_an_unfenced_lease_gives_no_fence(client, name):
    with client.lock(name) as lease, pytest.raises(libredlock.InvalidArgument, match="fenced=True"):
        _ = lease.fence


def test_a_name_is_any_bytes(client, name):
    raw = name.encode() + b"\0\xff\xc3\xa9"
    with client.lock(raw) as lease, pytest.raises(libredlock.Busy):
        assert lease.name == name + "\0\udcffé"
        client.lock(lease.name).acquire()


def test_readers_share_and_keep_writers_out(client, other, name):
    with client.lock_shared(name), other.lock_shared(name), pytest.raises(libredlock.Busy):
        other.lock(name).acquire()


def test_permits_run_out(client, name):
    with client.semaphore(name, 3, count=2), client.semaphore(name, 3), pytest.raises(libredlock.Busy):
        client.semaphore(name, 3).acquire()


def test_several_names_are_one_lease(client, name):
    with client.lock_all(name + end for end in "ba") as lease:
        assert lease.name == name + "a"
        assert [report.name for report in client.list_locks(name)] == [name + "a", name + "b"]


def test_extend_and_release(client, name):
    lease = client.lock(name, ttl=10, auto_renew=False).acquire()
    lease.extend(50)
    assert lease.remaining > 10
    lease.release()
    for call in lease.release, lambda: lease.extend(1), lease.__enter__:
        with pytest.raises(libredlock.Lost):
            call()


def test_a_handle_is_adopted_once(client, other, name):
    with client.lock(name, fenced=True) as lease:
        handle = lease.detach()
    assert 10 < other.renew(handle, ttl=50) < 50
    with other.adopt(handle) as adopted:
        assert adopted.fence == lease.fence
        with pytest.raises(libredlock.Lost):
            client.adopt(handle).acquire()


def test_a_downgrade_lets_readers_in(client, other, name):
    with client.lock(name) as writer, writer.downgrade() as reader, other.lock_shared(name, wait=PATIENCE):
        with pytest.raises(libredlock.InvalidArgument):
            reader.downgrade()
        assert (writer.valid, reader.valid) == (False, True)
    eventually(lambda: is_clear(client, name))


def test_an_election_and_its_watcher(client, other, name):
    stop = libredlock.Cancel()
    leaders = iter(other.watch_leader(name, cancel=stop))
    assert next(leaders) is None
    with client.campaign(name, payload=b"\xff:80") as term:
        leader = next(leaders)
        assert (leader.token, leader.payload) == (term.token, b"\xff:80")
        assert other.leader(name) == leader
        assert term.valid and term.fence > 0
        with pytest.raises(libredlock.Busy):
            other.campaign(name, wait=0).acquire()
    assert next(leaders) is None
    stop.fire()
    assert list(leaders) == []


def test_a_watch_of_a_lock_ends_with_its_client(client, name):
    reports = iter(client.watch_lock(name, 2))
    assert next(reports).state == "free"
    with client.semaphore(name, 2):
        assert next(reports).holders[0].kind == "permit"
    client.close()
    with pytest.raises(libredlock.Closed):
        list(reports)


def test_a_forgotten_with_is_reported(client, name):
    with pytest.warns(RuntimeWarning, match="never taken"):
        client.lock(name)
    with pytest.warns(RuntimeWarning), pytest.raises(TypeError, match="neither held nor free"):
        bool(client.lock(name))


def test_a_dropped_lease_stays_held_with_its_dropped_client(other, name):
    with pytest.warns(RuntimeWarning, match="still held"):
        cycle = [libredlock.Client.from_env().lock(name).acquire()]
        cycle.append(cycle)
        del cycle
        gc.collect()
    with pytest.raises(libredlock.Busy):
        other.lock(name, wait=0.1).acquire()


def test_dropped_leases_that_are_lost_do_not_pile_up(name):
    before = len(_lease._held)
    for turn in range(10):
        with libredlock.Client.from_env() as own, pytest.warns(RuntimeWarning, match="still held"):
            own.lock(f"{name}{turn}").acquire()
    assert len(_lease._held) <= before + 2


@pytest.mark.parametrize("error", [libredlock.Cancelled, libredlock.Closed])
def test_another_thread_ends_a_wait(client, other, name, error):
    cancel = libredlock.Cancel()
    with ThreadPoolExecutor() as pool, other.lock(name):
        waiting = pool.submit(client.lock(name, wait=inf, cancel=cancel).acquire)
        eventually(lambda: has_waiter(other, name))
        cancel.fire() if error is libredlock.Cancelled else client.close()
        assert type(waiting.exception(PATIENCE)) is error
    eventually(lambda: is_clear(other, name))
    with pytest.raises(error):
        client.lock(name, cancel=cancel).acquire()
