"""Blocks that ask to be cancelled when their lease is lost."""

import asyncio
import contextlib
from math import inf

import libredlock
import pytest
import trio
from support import PATIENCE


@pytest.fixture(params=[asyncio, trio], ids=["asyncio", "trio"])
def library(request):
    return request.param


def run(library, main):
    return trio.run(main) if library is trio else asyncio.run(main())


def test_a_loss_on_real_nodes_ends_the_block_and_not_the_task(library, client, name):
    async def main():
        with pytest.raises(libredlock.Lost, match=name):
            async with client.lock(name, max_hold=0.3, wait=PATIENCE, cancel_on_loss=True):
                await library.sleep(inf)
        await library.sleep(0.001)
        return "went on"

    assert run(library, main) == "went on"


async def by_decorator(client, body):
    await client.lock("job", cancel_on_loss=True)(body)()


async def by_acquire(client, body):
    async with await client.campaign("job", cancel_on_loss=True).acquire_async():
        await body()


async def by_downgrade(client, body):
    async with client.lock("job", cancel_on_loss=True) as writer, await writer.downgrade_async():
        await body()


async def by_partition(client, body):
    async for partition in client.partitions("job", 1, cancel_on_loss=True).run():
        async with partition:
            await body()


async def by_inner_block(client, body):
    async with client.lock_reentrant("job"), client.lock_reentrant("job", cancel_on_loss=True):
        await body()


async def by_both_blocks(client, body):
    lock = client.lock_reentrant("job", cancel_on_loss=True)
    async with lock, lock:
        await body()


async def by_outer_lock(client, body):
    async with client.lock("job", cancel_on_loss=True), client.lock("other", cancel_on_loss=True):
        await body()


@pytest.mark.parametrize(
    "enter", [by_decorator, by_acquire, by_downgrade, by_partition, by_inner_block, by_both_blocks, by_outer_lock]
)
def test_every_kind_of_block_is_cancelled(library, fake_nodes, enter):
    async def body():
        fake_nodes.force_loss("job")
        await library.sleep(inf)

    async def main():
        with pytest.raises(libredlock.Lost, match="'job'"):
            await enter(fake_nodes.open(), body)
        await library.sleep(0.001)

    run(library, main)
    assert not fake_nodes.is_held("other")


def test_nothing_is_cancelled_after_the_block_or_by_a_release(library, fake_nodes):
    lock = fake_nodes.open().lock("job", cancel_on_loss=True)

    async def main():
        with pytest.raises(libredlock.Lost):
            async with lock:
                fake_nodes.force_loss("job")  # The block ends before the loop hears of it.
        await library.sleep(0.001)
        async with lock as lease:
            await lease.release_async()
            await library.sleep(0.001)

    run(library, main)


def test_an_error_from_the_clean_up_is_kept(library, fake_nodes):
    async def main():
        async with fake_nodes.open().lock("job", cancel_on_loss=True):
            fake_nodes.force_loss("job")
            try:
                await library.sleep(inf)
            finally:
                raise KeyError

    with pytest.raises(KeyError) as caught:
        run(library, main)
    assert "was lost" in caught.value.__notes__[0]


def test_a_block_that_swallows_its_cancellation_still_raises(fake_nodes):
    async def main():
        with pytest.raises(libredlock.Lost):
            async with fake_nodes.open().lock("job", cancel_on_loss=True):
                fake_nodes.force_loss("job")
                with contextlib.suppress(asyncio.CancelledError):
                    await asyncio.sleep(inf)
        return asyncio.current_task().cancelling()

    assert asyncio.run(main()) == 0


def test_a_cancellation_that_is_swallowed_comes_again(fake_nodes, monkeypatch):
    async def main():
        with pytest.raises(libredlock.Lost):
            async with fake_nodes.open().lock("job", cancel_on_loss=True):
                fake_nodes.force_loss("job")
                for _ in range(2):
                    with contextlib.suppress(asyncio.CancelledError):
                        await asyncio.sleep(inf)
                await asyncio.sleep(inf)
        await asyncio.sleep(0.03)
        return asyncio.current_task().cancelling()

    monkeypatch.setattr("libredlock._on_asyncio._REPEAT_AFTER", 0.01)
    assert asyncio.run(main()) == 0


@pytest.mark.parametrize("is_lost_too", [False, True])
def test_asyncios_own_cancellation_is_left_alone(fake_nodes, is_lost_too):
    async def main():
        async with asyncio.timeout(None) as timeout, fake_nodes.open().lock("job", cancel_on_loss=True):
            if is_lost_too:
                fake_nodes.force_loss("job")
            timeout.reschedule(0)
            await asyncio.sleep(inf)

    with pytest.raises(TimeoutError):
        asyncio.run(main())
    assert not fake_nodes.is_held("job")


@pytest.mark.parametrize("is_lost_too", [False, True])
def test_trios_own_cancellation_is_left_alone(fake_nodes, is_lost_too):
    async def main():
        with trio.CancelScope() as scope:
            async with fake_nodes.open().lock("job", cancel_on_loss=True):
                if is_lost_too:
                    fake_nodes.force_loss("job")
                scope.cancel()
                await trio.sleep(inf)
        return scope.cancelled_caught

    assert trio.run(main)
    assert not fake_nodes.is_held("job")


def test_code_that_cannot_be_cancelled_is_refused(fake_nodes):
    lock = fake_nodes.open().lock("job", cancel_on_loss=True)
    for use in lock.__enter__, lambda: lock(print):
        with pytest.raises(TypeError, match="async with"):
            use()
    lease = lock.acquire()
    with pytest.raises(TypeError, match="async with"):
        lease.__enter__()
    lease.release()
