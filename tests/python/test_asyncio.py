"""The same objects in an event loop."""

import asyncio
import contextlib
import os
from math import inf

import libredlock
import pytest
from support import PATIENCE, eventually, has_waiter, is_clear


def test_every_call_has_a_twin(client, name):
    async def main():
        await client.wait_ready_async(inf)
        assert (await client.diagnose_async()).usable == 3
        lease = await client.lock(name, ttl=10).acquire_async()
        await lease.extend_async(50)
        assert lease.remaining > 10
        assert (await client.leader_async(name)).token == lease.token
        handle = await lease.detach_async()
        assert await client.renew_async(handle) > 0
        async with client.adopt(handle) as writer, await writer.downgrade_async():
            assert (await client.inspect_async(name)).holders[0].kind == "shared"
            assert len(await client.list_locks_async(name)) == 1
        with pytest.raises(libredlock.Lost):
            await client.release_token_async(name, "nobody's")

    asyncio.run(main())


def test_a_watcher_follows_the_leader(client, name):
    async def main():
        leaders = aiter(client.watch_leader(name))
        assert await anext(leaders) is None
        async with client.campaign(name) as term:
            assert (await anext(leaders)).token == term.token
        assert await anext(leaders) is None

    asyncio.run(main())


def test_thousands_of_tasks_share_one_descriptor(client, name):
    def resources():
        return len(os.listdir("/proc/self/fd")) + len(os.listdir("/proc/self/task"))

    fences = []

    async def take():
        async with client.lock(name, wait=inf, fenced=True) as lease:
            await asyncio.sleep(0)
            fences.append(lease.fence)

    async def main():
        async with client.lock(name):
            before = resources()
            tasks = [asyncio.create_task(take()) for _ in range(2000)]
            await asyncio.to_thread(eventually, lambda: client.stats().waiting == 2000)
            assert resources() < before + 10
            for task in tasks[200:]:
                task.cancel()
        await asyncio.wait(tasks)

    asyncio.run(main())
    assert len(fences) == 200 and fences == sorted(set(fences))
    eventually(lambda: is_clear(client, name))


def test_a_timeout_leaves_the_queue(client, other, name):
    async def main():
        async with asyncio.timeout(0.05), client.lock(name, wait=inf):
            pytest.fail("the lock was granted twice")

    with other.lock(name):
        with pytest.raises(TimeoutError):
            asyncio.run(main())
        eventually(lambda: not has_waiter(other, name))
    eventually(lambda: is_clear(other, name))


@pytest.mark.parametrize("turns", range(1, 6))
def test_cancellation_at_any_turn_of_the_loop_leaves_no_key(client, name, turns):
    async def hold():
        async with client.lock(name):
            await asyncio.Event().wait()

    async def main():
        task = asyncio.create_task(hold())
        for _ in range(turns):
            await asyncio.sleep(0)
            eventually(lambda: client.stats().held)  # This blocks the loop, so the grant comes first.
        task.cancel()
        await asyncio.wait([task])
        return task

    task = asyncio.run(main())
    assert task.cancelled()
    eventually(lambda: is_clear(client, name))


@pytest.mark.parametrize("is_granted", [False, True])
def test_a_loop_that_closes_first_leaves_no_key(client, other, name, is_granted):
    blocker = other.lock(name).acquire()
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        loop.set_exception_handler(lambda *_: None)
        task = loop.create_task(client.lock(name, wait=inf).acquire_async())
        loop.run_until_complete(asyncio.sleep(0))
        eventually(lambda: has_waiter(other, name))
        if is_granted:
            blocker.release()
            eventually(lambda: client.stats().held)
    if not is_granted:
        eventually(lambda: not has_waiter(other, name))
        blocker.release()
    eventually(lambda: is_clear(other, name))
    assert not task.done()


def test_a_grant_that_expires_before_the_task_runs_is_refused(client, name):
    async def main():
        task = asyncio.create_task(client.lock(name, max_hold=0.3, wait=PATIENCE).acquire_async())
        await asyncio.sleep(0)
        eventually(lambda: client.stats().losses)
        await task

    with pytest.raises(libredlock.Unavailable):
        asyncio.run(main())


def test_a_destroyed_coroutine_releases(client, name):
    async def hold(entered):
        async with client.lock(name):
            entered.set_result(None)
            await asyncio.Event().wait()

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        loop.set_exception_handler(lambda *_: None)
        entered = loop.create_future()
        task = loop.create_task(hold(entered))
        loop.run_until_complete(entered)
    assert client.inspect(name).state == "held"
    task.get_coro().close()
    eventually(lambda: is_clear(client, name))


def test_a_loop_that_is_run_again_after_ctrl_c_loses_no_result(client, name, monkeypatch):
    def interrupted(waker, tags):
        monkeypatch.undo()
        raise KeyboardInterrupt

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        task = loop.create_task(client.lock(name).acquire_async())
        monkeypatch.setattr("libredlock._waker.Waker._wake", interrupted)
        with pytest.raises(KeyboardInterrupt):
            loop.run_until_complete(task)
        with loop.run_until_complete(asyncio.wait_for(task, PATIENCE)) as lease:
            assert lease.valid
