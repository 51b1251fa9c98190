"""Partitions, on threads and in asyncio."""

import asyncio
import contextlib
import threading

import libredlock
import pytest
from support import PATIENCE, eventually, is_clear


@contextlib.contextmanager
def worker(client, name, count):
    """Runs with a thread for each partition, and gives the fences of those that it has, by their index."""
    fences, threads, cancel = {}, [], libredlock.Cancel()

    def serve(partition):
        with partition:
            fences[partition.index] = partition.fence
            partition.wait_ended()
            del fences[partition.index]

    def run():
        for partition in client.partitions(name, count, cancel=cancel, payload="here:9000").run():
            threads.append(threading.Thread(target=serve, args=[partition]))
            threads[-1].start()

    runner = threading.Thread(target=run)
    runner.start()
    try:
        yield fences
    finally:
        cancel.fire()
        runner.join()
        for thread in threads:
            thread.join()


def test_two_workers_share_and_one_takes_over_with_higher_fences(client, other, name):
    with worker(client, name, 6) as first:
        eventually(lambda: len(first) == 6)
        with worker(other, name, 6) as second:
            eventually(lambda: len(first) == len(second) == 3)
            assert {*first, *second} == {*range(6)}
            before = dict(second)
        eventually(lambda: len(first) == 6)
        assert all(first[index] > fence for index, fence in before.items())
    eventually(lambda: is_clear(client, name))


def test_leaving_the_loop_ends_the_partition_but_it_is_held_until_its_release(client, name):
    symbols = client.partitions(name, 1)
    for partition in symbols.run():
        assert partition.valid and not partition.wait_ended(0)
        break
    assert partition.wait_ended(PATIENCE)
    assert not partition and not partition.wait_lost(0)
    assert symbols.owners()[0].token == partition.token
    partition.release()
    assert partition.wait_lost(0)
    eventually(lambda: symbols.owners() == (None,))


def test_a_gain_that_ends_before_it_is_read_is_handed_on_and_not_given(client, name):
    cancel = libredlock.Cancel()
    symbols = client.partitions(name, 3, cancel=cancel)
    given = []
    for partition in symbols.run():
        eventually(lambda: all(symbols.owners()))
        given.append(partition)
        cancel.fire()
    assert len(given) == 1
    given[0].release()
    eventually(lambda: is_clear(client, name))


def test_tasks_serve_partitions_while_another_watches_the_owners(client, other, name):
    served = asyncio.Queue()

    async def serve(partition):
        async with partition:
            served.put_nowait(partition.index)
            return await partition.wait_ended_async(), await partition.wait_lost_async(0)

    async def run(cancel):
        symbols = client.partitions(name, 4, cancel=cancel, payload="here:9000")
        return await asyncio.gather(*[asyncio.create_task(serve(partition)) async for partition in symbols.run()])

    async def main():
        cancel = libredlock.Cancel()
        running = asyncio.create_task(run(cancel))
        async for owners in other.partitions(name, 4).watch():
            if all(owners):
                break
        assert {owner.payload for owner in owners} == {b"here:9000"}
        assert await other.partitions(name, 4).owners_async() == owners
        # The nodes show an owner before its loop has the partition, and one that ends before then is never given.
        assert {await asyncio.wait_for(served.get(), PATIENCE) for _ in range(4)} == {*range(4)}
        cancel.fire()
        assert await running == [(True, False)] * 4

    asyncio.run(main())


def test_another_count_and_bad_arguments_raise(client, other, name):
    with worker(client, name, 2) as fences:
        eventually(lambda: fences)
        with pytest.raises(libredlock.Misconfigured, match="count of 3 partitions"):
            next(iter(other.partitions(name, 3).run()))
    with pytest.raises(libredlock.InvalidArgument, match="count is 0"):
        next(iter(client.partitions(name, 0).run()))
    with pytest.raises(TypeError, match="fenced"):
        client.partitions(name, 2, fenced=False)


def test_closing_the_client_loses_the_partition_and_ends_the_loop(client, name):
    gains = iter(client.partitions(name, 1).run())
    with pytest.raises(libredlock.Lost), next(gains) as partition:
        client.close()
        assert partition.wait_ended(PATIENCE) and partition.wait_lost(0)
    with pytest.raises(libredlock.Closed):
        next(gains)
