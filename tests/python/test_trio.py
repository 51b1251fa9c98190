"""The same objects under Trio."""

from math import inf

import libredlock
import pytest
import trio
from support import PATIENCE, eventually, has_waiter, is_clear


def test_tasks_take_turns_and_no_waiter_blocks_the_holder(client, name):
    fences = []

    async def take():
        async with client.lock(name, wait=inf, fenced=True) as lease:
            await trio.sleep(0)
            fences.append(lease.fence)

    async def main():
        with trio.fail_after(PATIENCE):
            async with trio.open_nursery() as nursery, client.lock(name):
                for _ in range(100):
                    nursery.start_soon(take)
                while client.stats().waiting < 100:
                    await trio.sleep(0.005)

    for _ in range(2):
        trio.run(main)
    assert len(fences) == 200 and fences == sorted(set(fences))


def test_a_cancelled_wait_leaves_the_queue(client, other, name):
    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(client.lock(name, wait=inf).acquire_async)
            await trio.to_thread.run_sync(eventually, lambda: has_waiter(other, name))
            nursery.cancel_scope.cancel()

    with other.lock(name):
        trio.run(main)
        eventually(lambda: not has_waiter(other, name))
    eventually(lambda: is_clear(other, name))


def test_a_cancelled_block_releases_and_a_cancelled_client_closes(other, name):
    own = libredlock.Client.from_env()

    async def main():
        with trio.CancelScope() as scope:
            async with own, own.lock(name, wait=PATIENCE):
                scope.cancel()
                await trio.sleep(inf)

    trio.run(main)
    eventually(lambda: is_clear(other, name))
    with pytest.raises(libredlock.Closed):
        eventually(lambda: own.wait_ready(PATIENCE))


def test_watches_partitions_and_waits_for_a_loss(client, name):
    async def main():
        async with client.campaign(name) as term:
            assert not await term.wait_lost_async(0.01)
            async for leader in client.watch_leader(name):
                assert leader.token == term.token
                break
        async for partition in client.partitions(name, 1).run():
            assert partition.valid
            break
        async with partition:
            assert await partition.wait_ended_async(PATIENCE)

    trio.run(main)


def test_an_await_outside_a_task_says_so(client, name):
    with pytest.raises(RuntimeError, match="asyncio or Trio"):
        client.lock(name).acquire_async().send(None)
    eventually(lambda: is_clear(client, name))
