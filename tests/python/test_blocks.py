"""One `Lock` for many blocks, and as a decorator."""

import asyncio
import contextlib
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor
from math import inf

import libredlock
import pytest
from support import PATIENCE, eventually, is_clear


def test_a_lock_serves_one_block_after_another(client, name):
    lock, fences = client.lock(name, fenced=True, wait=PATIENCE), []

    async def enter():
        async with lock as lease:
            fences.append(lease.fence)

    for _ in range(2):
        with lock as lease:
            fences.append(lease.fence)
        asyncio.run(enter())
    assert len(fences) == 4 and fences == sorted(set(fences))
    eventually(lambda: is_clear(client, name))


def test_a_lock_serves_a_block_after_one_that_failed(fake_nodes):
    lock = fake_nodes.open().lock("job")
    with pytest.raises(libredlock.Lost), lock:
        fake_nodes.hold("job")
    with pytest.raises(libredlock.Busy), lock:
        pytest.fail("the lock was granted twice")
    fake_nodes.release("job")
    with lock as lease, pytest.raises(libredlock.Busy):
        assert lease.valid
        lock.__enter__()
    assert not fake_nodes.is_held("job")


def test_generators_that_change_threads_each_release_their_own_lease(fake_nodes):
    """FastAPI runs the two halves of a dependency on whichever threads are free."""
    lock = fake_nodes.open().lock("job")

    def dependency():
        with lock as lease:
            yield lease

    lost, live = dependency(), dependency()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(next, lost).result()
    fake_nodes.force_loss("job")
    lease = next(live)
    with pytest.raises(libredlock.Lost):
        next(lost)
    assert lease.valid
    assert next(live, None) is None
    assert not fake_nodes.is_held("job")


def test_async_generators_of_one_task_each_release_their_own_lease(fake_nodes):
    lock = fake_nodes.open().lock_shared("job")

    async def reader():
        async with lock as lease:
            yield lease

    async def main():
        readers = reader(), reader()
        leases = [await anext(each) for each in readers]
        await anext(readers[0], None)
        assert [lease.valid for lease in leases] == [False, True]
        await anext(readers[1], None)

    asyncio.run(main())


def test_exit_stacks_are_told_apart_by_their_threads(fake_nodes):
    lock = fake_nodes.open().semaphore("pool", 3)
    own, other = contextlib.ExitStack(), contextlib.ExitStack()
    with ThreadPoolExecutor(1) as pool, ThreadPoolExecutor(1) as stranger:
        leases = own.enter_context(lock), pool.submit(other.enter_context, lock).result()
        with pytest.raises(RuntimeError, match="where it began"):
            stranger.submit(lock.__exit__, None, None, None).result()
        own.close()
        assert [lease.valid for lease in leases] == [False, True]
        stranger.submit(other.close).result()  # With one block open, there is no doubt.
    assert not leases[1].valid


def test_threads_call_a_decorated_function_one_at_a_time(client, name):
    lock, log = client.lock(name, wait=inf, fenced=True), []

    @lock
    def work(number, *, double):
        """Has a docstring."""
        log.append(lock.lease.fence)
        client.inspect(name)  # Another thread may run meanwhile.
        log.append(lock.lease.fence)
        return number * double

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda number: work(number, double=2), range(24))) == list(range(0, 48, 2))
    assert log == sorted(log) and len(set(log)) == 24
    assert (work.__name__, work.__doc__) == ("work", "Has a docstring.")
    assert str(inspect.signature(work)) == "(number, *, double)"
    with pytest.raises(RuntimeError, match="in no block"):
        _ = lock.lease


def test_tasks_share_a_decorated_semaphore(client, name):
    lock, inside = client.semaphore(name, 3, wait=inf), set()

    @lock
    async def work(all_in):
        assert lock.lease.permits not in inside
        inside.add(lock.lease.permits)
        await all_in.wait()
        inside.remove(lock.lease.permits)
        return lock.lease.valid

    async def main():
        all_in = asyncio.Barrier(3)
        return await asyncio.wait_for(asyncio.gather(*[work(all_in) for _ in range(12)]), PATIENCE)

    assert inspect.iscoroutinefunction(work)
    assert asyncio.run(main()) == [True] * 12


def test_a_decorated_method_passes_on_errors_and_does_not_run_when_busy(fake_nodes):
    class Job:
        @fake_nodes.open().lock("job", wait=2)
        def run(self):
            raise KeyError(self)

    with pytest.raises(KeyError):
        Job().run()
    assert not fake_nodes.is_held("job")
    fake_nodes.hold("job")
    with pytest.raises(libredlock.Busy):
        Job().run()
    assert fake_nodes.elapsed() == 2


def test_work_that_would_run_after_the_release_is_refused(fake_nodes):
    lock, has_run = fake_nodes.open().lock("job"), threading.Event()

    def generator():
        yield

    async def async_generator():
        yield

    async def coroutine():
        has_run.set()

    for function in generator, async_generator:
        with pytest.raises(TypeError, match="inside it"):
            lock(function)
    with pytest.raises(TypeError, match="async def"):
        lock(lambda: coroutine())()
    with pytest.raises(TypeError, match="Give a function"):
        lock("job")
    assert not has_run.is_set()
