"""Renewal, and what a holder hears when it fails."""

import asyncio
import ctypes
from concurrent.futures import ThreadPoolExecutor

import libredlock
import pytest
from support import PATIENCE, eventually, is_clear, paused


def test_renewal_goes_on_while_python_holds_the_gil(client, name):
    with client.lock(name, ttl=1.5) as lease:
        ctypes.PyDLL(None).usleep(1_600_000)  # PyDLL keeps the GIL, here for longer than the ttl.
        assert lease.valid


def test_leaving_after_a_loss_raises(client, name):
    with pytest.raises(libredlock.Lost, match=name), client.lock(name, max_hold=0.3) as lease:
        assert lease.wait_lost(PATIENCE)
    assert lease.wait_lost()


def test_leaving_raises_if_only_the_nodes_knew_of_the_loss(client, other, name):
    with pytest.raises(libredlock.Lost), client.lock(name) as lease:
        other.release_token(name, lease.token)
        eventually(lambda: is_clear(other, name))


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt, asyncio.CancelledError])
def test_a_loss_hides_no_exception(client, name, kind):
    with pytest.raises(kind) as caught, client.lock(name):
        client.close()
        raise kind
    assert "was lost" in caught.value.__notes__[0]


def test_every_waiter_hears_of_the_end(client, name):
    lease = client.lock(name).acquire()
    assert not lease.wait_lost(0.01)
    assert not asyncio.run(lease.wait_lost_async(0.01))
    with ThreadPoolExecutor(4) as pool:
        waits = [pool.submit(wait) for wait in [lease.wait_lost, lambda: asyncio.run(lease.wait_lost_async())] * 2]
        assert not lease.wait_lost(0.05)
        lease.release()
        assert [wait.result(PATIENCE) for wait in waits] == [True] * 4


def test_an_outage_loses_the_lease_in_an_async_block(servers, name):
    async def hold():
        client = libredlock.Client.from_env(node_timeout=0.2)
        async with client, client.lock(name, ttl=0.6, wait=PATIENCE) as lease:
            with paused(servers[:2]):
                assert await lease.wait_lost_async(PATIENCE)

    with pytest.raises(libredlock.Lost):
        asyncio.run(hold())


def test_a_release_with_no_quorum_does_not_fail_finished_work(servers, name, caplog):
    with libredlock.Client.from_env(node_timeout=0.2) as client:
        lease = client.lock(name, wait=PATIENCE).acquire()
        with paused(servers[:2]):
            with lease:
                pass
            with pytest.raises(libredlock.Unavailable):
                client.lock(name + "next").acquire()
    assert "left to expire" in caplog.text


def test_close_leaves_the_keys_of_running_work(client, other, name):
    with pytest.raises(libredlock.Lost), client.lock(name) as lease:
        client.close()
        assert lease.wait_lost(PATIENCE)
    assert other.inspect(name).state == "held"
