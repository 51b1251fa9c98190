"""One `Lock` for many blocks, and as a decorator."""

import asyncio
import contextlib
import gc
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


def test_each_exit_stack_releases_its_own_lease_from_any_thread(fake_nodes):
    lock = fake_nodes.open().semaphore("pool", 3)
    stacks = contextlib.ExitStack(), contextlib.ExitStack()
    leases = [stack.enter_context(lock) for stack in stacks]
    with lock as own, ThreadPoolExecutor(1) as pool:
        stacks[0].close()
        assert [lease.valid for lease in (*leases, own)] == [False, True, True]
        pool.submit(stacks[1].close).result()
        assert [lease.valid for lease in (*leases, own)] == [False, False, True]


def test_so_does_each_async_exit_stack(fake_nodes):
    lock = fake_nodes.open().lock_shared("job")

    async def main():
        stacks = contextlib.AsyncExitStack(), contextlib.AsyncExitStack()
        leases = await asyncio.gather(*[stack.enter_async_context(lock) for stack in stacks])
        await stacks[0].aclose()
        assert [lease.valid for lease in leases] == [False, True]
        await stacks[1].aclose()

    asyncio.run(main())


def test_a_block_that_is_entered_by_hand_is_never_mistaken_for_another(fake_nodes):
    client = fake_nodes.open()
    lock, other = client.semaphore("pool", 3), client.lock("other")
    with contextlib.ExitStack() as stack:
        by_hand = lock.__enter__()
        stack.push(lock)
        unrelated = other.__enter__()
        with pytest.raises(RuntimeError, match="by hand for two leases"):
            lock.__enter__()
        with lock as own:
            assert client.stats().held == 3
            stack.close()
            assert (by_hand.valid, unrelated.valid, own.valid) == (False, True, True)
    other.__exit__(None, None, None)
    with pytest.raises(RuntimeError, match="once for each"):
        other.__exit__(None, None, None)


@pytest.mark.parametrize("kind", ["lock", "lock_reentrant"])
def test_a_lock_does_not_keep_an_abandoned_task_and_its_lease(fake_nodes, kind):
    @getattr(fake_nodes.open(), kind)("job")
    async def work(entered):
        entered.set()
        await asyncio.Event().wait()

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        asyncio.create_task(work(entered := asyncio.Event()))
        await entered.wait()
        with pytest.warns(RuntimeWarning, match="dropped"):
            gc.collect()
        assert not fake_nodes.is_held("job")

    asyncio.run(main())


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
    with lock, pytest.raises(RuntimeError, match="in no call"):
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

    for function in generator, async_generator, contextlib.contextmanager(generator):
        with pytest.raises(TypeError, match="inside it"):
            lock(function)
    with pytest.raises(TypeError, match="async def"):
        lock(lambda: coroutine())()
    with pytest.raises(TypeError, match="Give a function"):
        lock("job")
    assert not has_run.is_set()
