"""The lock that its holder may take again."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import libredlock
import pytest
import trio
from support import eventually, is_clear


def enter(lock):
    with lock as lease:
        return lease


def test_nested_blocks_share_one_lease_until_the_last_ends(client, other, name):
    with client.lock_reentrant(name, fenced=True) as outer:
        assert enter(client.lock_reentrant(name.encode())) is outer
        assert outer.valid and client.stats().acquired == 1
        assert enter(client.lock_reentrant(name + "other")) is not outer
        for stranger in other.lock_reentrant(name), client.lock(name):
            with pytest.raises(libredlock.Busy):
                enter(stranger)
        with ThreadPoolExecutor() as pool, pytest.raises(libredlock.Busy):
            pool.submit(enter, client.lock_reentrant(name)).result()
    eventually(lambda: is_clear(client, name))


def test_a_decorated_function_may_call_itself(fake_nodes):
    @fake_nodes.open().lock_reentrant("job")
    def descend(depth):
        return [*(descend(depth - 1) if depth else []), fake_nodes.is_held("job")]

    assert descend(2) == descend(2) == [True] * 3
    assert not fake_nodes.is_held("job")


def test_after_a_loss_no_block_nests_and_each_open_one_raises(fake_nodes):
    lock = fake_nodes.open().lock_reentrant("job")
    with pytest.raises(libredlock.Lost, match="before its block ended"), lock:
        with pytest.raises(libredlock.Lost, match="before its block ended"), lock:
            fake_nodes.force_loss("job")
        with pytest.raises(libredlock.Lost, match="take the lock again"):
            enter(lock)
        assert not fake_nodes.is_held("job")
    enter(lock)


def test_the_lease_outlasts_a_first_block_that_ends_early(fake_nodes):
    lock = fake_nodes.open().lock_reentrant("job")

    def first():
        with lock:
            yield

    next(suspended := first())
    with lock as lease:
        suspended.close()
        assert lease.valid
    assert not fake_nodes.is_held("job")


def test_a_later_thread_does_not_inherit_from_one_that_ended(fake_nodes):
    lock = fake_nodes.open().lock_reentrant("job")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lock.__enter__).result()
    with ThreadPoolExecutor(1) as pool, pytest.raises(libredlock.Busy):
        pool.submit(enter, lock).result()
    lock.__exit__(None, None, None)


def test_a_block_whose_end_an_interrupt_skipped_does_not_bar_the_name_for_good(fake_nodes):
    lock = fake_nodes.open().lock_reentrant("job", max_hold=5)
    with pytest.warns(RuntimeWarning, match="still held"):
        skipped = lock.__exit__  # This is what a `with` statement does first.
        lock.__enter__()
        del skipped
    fake_nodes.advance(60)
    enter(lock)


async def in_an_asyncio_task(function):
    await asyncio.create_task(function())


async def in_a_trio_task(function):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(function)


@pytest.mark.parametrize(
    ("run", "in_a_task"), [(lambda main: asyncio.run(main()), in_an_asyncio_task), (trio.run, in_a_trio_task)]
)
def test_each_task_is_a_caller_of_its_own(client, name, run, in_a_task):
    lock, refusals = client.lock_reentrant(name), []

    async def child():
        with pytest.raises(libredlock.Busy) as refusal:
            async with lock:
                pass
        refusals.append(refusal)

    async def main():
        async with lock as outer:
            async with lock as inner:
                assert inner is outer is enter(lock)
            await in_a_task(child)
            assert outer.valid

    run(main)
    assert len(refusals) == 1
    eventually(lambda: is_clear(client, name))
